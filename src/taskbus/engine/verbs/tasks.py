from taskbus.engine.calls import Change, Refusal, Verb
from taskbus.engine.edits import Edit
from taskbus.engine.plans import TaskPlan
from taskbus.engine.records import Row
from taskbus.engine.replies import RetiredTask, TaskView


class Creation(Row):
    task_id: str
    is_new: bool
    refusal: Refusal | None
    view: TaskView | RetiredTask | None


class Create(Verb[list[Creation]]):
    """With `show`, each task comes back whole and a refusal is raised."""

    file, answer = "create", list[Creation]
    plans: list[TaskPlan]
    show: bool
    most_journal_bytes: int
    dry_run: bool = False


class ReadTask(Verb[TaskView | RetiredTask]):
    file, answer = "read_task", TaskView | RetiredTask
    task_id: str


class EditTask(Verb[None]):
    file, answer = "edit_task", None
    task_id: str
    queue: str | None
    change: Change
    edit: Edit


class Cancel(Verb[TaskView]):
    file, answer = "cancel", TaskView
    task_id: str


class Delete(Verb[None]):
    file, answer = "delete", None
    task_id: str
