"""Verbs about agreement, grades and checks."""

from taskbus.engine.calls import Verb
from taskbus.engine.records import Record, Row
from taskbus.engine.replies import TaskView, WorkerView
from taskbus.model.settings import ScoreSource, WorkspaceSettings


class Ballot(Row):
    view: TaskView
    compare_fields: list[str] | None
    schema: str | None


class ReadBallot(Verb[Ballot]):
    file, answer = "read_ballot", Ballot
    segment_id: str


class Decide(Verb[bool]):
    """Answers whether a review is still owed, because this one was stale."""

    file, answer = "decide", bool
    segment_id: str
    review: int
    marks: dict[str, bool]
    final_result: str | None = None
    agreement: str | None = None


class Resolve(Verb[TaskView]):
    file, answer = "resolve", TaskView
    segment_id: str
    result: str
    is_repeat: bool
    marks: dict[str, bool]


class ListReviews(Verb[list[str]]):
    file, answer = "list_reviews", list[str]
    older_millis: int


class ResetAccuracy(Verb[WorkerView]):
    file, answer = "reset_accuracy", WorkerView
    worker_id: str


class ReadSettings(Verb[WorkspaceSettings]):
    file, answer = "read_settings", WorkspaceSettings


class SaveSettings(Verb[str | None]):
    file, answer = "save_settings", str | None
    score_source: ScoreSource


class CheckRecord(Record):
    id: str
    queue: str
    role_key: str
    roles: tuple[str, ...] | None = None
    branch_key: str | None = None
    branch: str | None = None
    summary: str | None = None
    queue_name: str | None = None


CheckView = tuple[CheckRecord, dict[str, str]]


class SaveCheck(Verb[CheckView]):
    file, answer = "save_check", CheckView
    check: CheckRecord
    payloads: dict[str, str]


class ReadCheck(Verb[CheckView]):
    file, answer = "read_check", CheckView
    id: str


class DeleteCheck(Verb[None]):
    file, answer = "delete_check", None
    id: str


class ListChecks(Verb[list[CheckRecord]]):
    file, answer = "list_checks", list[CheckRecord]
    queue: str
