from collections.abc import Iterator

import msgspec

from taskbus.engine import edits
from taskbus.engine.plans import TaskPlan, plan_task
from taskbus.engine.verbs import tasks as verbs
from taskbus.model.base import Created
from taskbus.model.drafts import BulkTasks, TaskDraft, TaskPatch
from taskbus.model.errors import TaskbusError
from taskbus.model.names import name_key
from taskbus.model.queues import DEFAULT_QUEUE
from taskbus.model.tasks import Task, TaskOutcome, TaskOutcomes
from taskbus.model.user_json import decode_body
from taskbus.service import bulk
from taskbus.service.context import Call
from taskbus.service.profiles import ensure_profile
from taskbus.service.task_views import note_same_package, shown_task

_DRAFT = msgspec.json.Decoder(TaskDraft)
# A few milliseconds of Redis's time, so that assignments get through during an import.
_SLICE_COST = 125


async def _create(call: Call, plans: list[TaskPlan], *, show: bool, part: int = 0) -> list[verbs.Creation]:
    named = {family.members[0].preassign_to for plan in plans for family in plan.families}
    for worker_id in filter(None, named):
        try:
            await ensure_profile(call, worker_id)
        except TaskbusError as error:
            # Redis refuses just the tasks that name an unknown worker.
            if error.code != "not_found":
                raise
    return await call.run(verbs.Create(plans, show, call.backends.policy.most_journal_bytes), part)


async def create_task(call: Call, body: TaskDraft) -> Task | Created[Task]:
    (creation,) = await _create(call, [plan_task(body)], show=True)
    assert creation.view
    task = await shown_task(call, creation.view)
    return Created(task) if creation.is_new else task


def _refused(task_id: str | None, error: TaskbusError, index: int) -> TaskOutcome:
    problem = bulk.entry_problem(error, "tasks", index)
    return TaskOutcome(task_id, problem.status, problem)


def _slices(entries: list[msgspec.Raw], outcomes: dict[int, TaskOutcome]) -> Iterator[dict[int, TaskPlan]]:
    """Plans by their index, in groups. An entry that cannot be planned goes straight to `outcomes`."""
    plans: dict[int, TaskPlan] = {}
    cost = 0
    for index, entry in enumerate(entries):
        try:
            plan = plan_task(decode_body(_DRAFT, entry))
        except TaskbusError as error:
            outcomes[index] = _refused(bulk.claimed_id(entry, "taskId"), error, index)
            continue
        plan_cost = plan.cost()
        if plans and cost + plan_cost > _SLICE_COST:
            yield plans
            plans, cost = {}, 0
        plans[index] = plan
        cost += plan_cost
    yield plans


async def create_tasks(call: Call, body: BulkTasks) -> TaskOutcomes:
    outcomes: dict[int, TaskOutcome] = {}
    for part, plans in enumerate(_slices(body.tasks, outcomes)):
        creations = await _create(call, list(plans.values()), show=False, part=part)
        for index, creation in zip(plans, creations, strict=True):
            if creation.refusal:
                outcomes[index] = _refused(creation.task_id, creation.refusal.error(), index)
            else:
                outcomes[index] = TaskOutcome(creation.task_id, 201 if creation.is_new else 200)
    return TaskOutcomes([outcomes[index] for index in range(len(body.tasks))])


async def get_task(call: Call, task_id: str) -> Task:
    return await shown_task(call, await call.run(verbs.ReadTask(task_id)), was_written=False)


async def patch_task(call: Call, task_id: str, body: TaskPatch) -> Task:
    queue = None
    if body.queue is not msgspec.UNSET:
        queue = DEFAULT_QUEUE if body.queue is None else name_key(body.queue, "queue")
    edit = await note_same_package(call, edits.segment_edit(body), verbs.ReadTask(task_id))
    verb = verbs.EditTask(task_id, queue, edits.task_change(body), edit)
    return await shown_task(call, await call.run(verb))


async def cancel_task(call: Call, task_id: str) -> Task:
    return await shown_task(call, await call.run(verbs.Cancel(task_id)))


async def delete_task(call: Call, task_id: str) -> None:
    await call.run(verbs.Delete(task_id))
