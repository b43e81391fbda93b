"""One action on all the unfinished tasks of a queue or batch."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from taskbus.model.base import Priority, Reply, Request
from taskbus.model.names import Id, Name

Action = Literal["cancel", "move", "reprioritize", "retry"]
OperationStatus = Literal["running", "done", "stopped"]


class OperationDraft(Request):
    """Name a `queue`, a `batchId`, or both. `move` needs `toQueue`, and `reprioritize` needs `priority`."""

    action: Action
    queue: Name | None = None
    batch_id: Id | None = None
    to_queue: Name | None = None
    priority: Priority | None = None


class Operation(Reply):
    operation_id: str
    action: Action
    queue: str | None
    batch_id: str | None
    to_queue: str | None
    priority: int | None
    status: OperationStatus
    total: Annotated[int, Meta(description="The unfinished tasks that the batch or queue had at the start.")]
    examined: int
    changed: int
    started_at: datetime
    finished_at: datetime | None
