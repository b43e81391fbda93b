from taskbus.engine.calls import Verb
from taskbus.engine.records import Record
from taskbus.model.operations import Action, OperationStatus


class OperationRecord(Record):
    id: str
    action: Action
    status: OperationStatus
    total: int
    examined: int
    changed: int
    started_micros: int
    finished_at: int | None = None
    queue: str | None = None
    batch_id: str | None = None
    to_queue: str | None = None
    priority: int | None = None


class OperationVerb(Verb[OperationRecord]):
    answer = OperationRecord
    id: str


class StartOperation(OperationVerb):
    file = "start_operation"
    action: Action
    queue: str | None
    batch_id: str | None
    to_queue: str | None
    priority: int | None


class ReadOperation(OperationVerb):
    file = "read_operation"


class StopOperation(OperationVerb):
    file = "stop_operation"


class ListOperations(Verb[list[OperationRecord]]):
    file, answer = "list_operations", list[OperationRecord]
