from typing import Annotated

from msgspec import Meta

from taskbus.engine.calls import Verb
from taskbus.engine.records import Record, Row
from taskbus.engine.replies import HoldView, ItemView
from taskbus.model.statuses import SegmentStatus
from taskbus.model.user_json import UserJson


class Ticket(Record):
    """What an assignment id says."""

    uid: int
    task_id: str
    segment_id: str
    worker_id: str
    hold: str


class Next(Verb[HoldView | None]):
    file, answer = "next", HoldView | None
    shares_steps = True
    worker_id: str


class WorklistPosition(Record):
    after_reserved: Annotated[float, Meta(ge=0, le=2**53)] | None = None
    after: Annotated[float, Meta(gt=0)] | None = None


class WorklistPage(Record):
    items: list[ItemView]
    position: WorklistPosition | None = None


class Worklist(Verb[WorklistPage]):
    file, answer = "worklist", WorklistPage
    worker_id: str
    limit: int
    queue: str | None
    branch: str | None
    after_reserved: float | None
    after: float | None


class Claim(Verb[HoldView]):
    file, answer = "claim", HoldView
    shares_steps = True
    worker_id: str
    segment_id: str


class CompletionView(Row):
    given: HoldView | None
    family_to_review: str | None
    schema_to_apply: UserJson | None = None


class Complete(Verb[CompletionView]):
    file, answer = "complete", CompletionView
    shares_steps = True
    ticket: Ticket
    result: str
    result_digest: str
    next: bool
    schema_digest: str | None = None
    schema_fault: str | None = None
    was_next_put_off: bool = False


class ReadForm(Verb[str | None]):
    file, answer = "read_form", str | None
    ticket: Ticket


class Release(Verb[SegmentStatus]):
    file, answer = "release", SegmentStatus
    ticket: Ticket
    ban: bool
    reason: str | None


class Fail(Verb[None]):
    file, answer = "fail", None
    ticket: Ticket
    reason: str | None


class Renewal(Record):
    expires_at: int
    preassigned_waiting: bool


class Heartbeat(Verb[Renewal]):
    file, answer = "heartbeat", Renewal
    shares_steps = True
    ticket: Ticket
