from taskbus.engine.calls import Change, Verb
from taskbus.engine.records import Record
from taskbus.engine.replies import QueueView
from taskbus.model.base import settled_fields
from taskbus.model.queues import QueuePatch, QueueSettings


def queue_change(settings: QueueSettings | QueuePatch) -> Change:
    return Change.of(settled_fields(settings, QueueSettings()).items())


class SaveQueue(Verb[QueueView]):
    file, answer = "save_queue", QueueView
    key: str
    name: str
    change: Change
    create: bool


class ReadQueue(Verb[QueueView]):
    file, answer = "read_queue", QueueView
    key: str


class QueuePage(Record):
    queues: list[QueueView]
    after: str | None = None


class ListQueues(Verb[QueuePage]):
    file, answer = "list_queues", QueuePage
    after: str | None
    limit: int


class DeleteQueue(Verb[str | None]):
    file, answer = "delete_queue", str | None
    key: str
    cancel_tasks: bool
