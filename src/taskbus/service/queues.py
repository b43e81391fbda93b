from taskbus.engine.verbs.queues import DeleteQueue, ListQueues, ReadQueue, SaveQueue, queue_change
from taskbus.model.base import Page, PageQuery
from taskbus.model.cursors import read_cursor, write_cursor
from taskbus.model.errors import TaskbusError
from taskbus.model.names import checked_id, name_key
from taskbus.model.queues import DEFAULT_QUEUE, Queue, QueueDeletion, QueuePatch, QueueSettings
from taskbus.service.context import Call
from taskbus.service.schemas import checked_schema


async def _save(call: Call, key: str, name: str, body: QueueSettings | QueuePatch) -> Queue:
    schema = await checked_schema(body.result_schema)
    verb = SaveQueue(
        key,
        name,
        queue_change(body, schema),
        isinstance(body, QueueSettings),
        schema.text if schema else None,
    )
    return (await call.run(verb)).shown()


async def put_queue(call: Call, queue: str, body: QueueSettings) -> Queue:
    return await _save(call, name_key(queue, "queue"), checked_id(queue.strip(), "queue"), body)


async def patch_queue(call: Call, queue: str, body: QueuePatch) -> Queue:
    return await _save(call, name_key(queue, "queue"), queue, body)


async def get_queue(call: Call, queue: str) -> Queue:
    return (await call.run(ReadQueue(name_key(queue, "queue")))).shown()


async def list_queues(call: Call, query: PageQuery) -> Page[Queue]:
    page = await call.run(ListQueues(read_cursor(query.cursor, str), query.limit))
    return Page([view.shown() for view in page.queues], write_cursor(page.after))


async def delete_queue(call: Call, queue: str, query: QueueDeletion) -> None:
    key = name_key(queue, "queue")
    if key == DEFAULT_QUEUE:
        raise TaskbusError("wrong_status", "The queue 'default' always exists and cannot be deleted")
    await call.finish(await call.run(DeleteQueue(key, query.cancel_tasks)))
