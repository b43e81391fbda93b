from taskbus.engine.calls import Change, Verb
from taskbus.engine.edits import Edit
from taskbus.engine.replies import FamilyContents, RetiredTask, TaskView


class SegmentVerb(Verb[TaskView]):
    answer = TaskView
    segment_id: str


class ReadSegment(Verb[TaskView | RetiredTask]):
    """With `whole_family`, the answer has every member's result."""

    file, answer = "read_segment", TaskView | RetiredTask
    segment_id: str
    whole_family: bool = False


class EditSegment(SegmentVerb):
    file = "edit_segment"
    edit: Edit


class Preassign(SegmentVerb):
    file = "preassign"
    worker_id: str
    preempt: bool
    fallback_seconds: int | None


class Unassign(SegmentVerb):
    file = "unassign"
    worker_id: str | None
    ban: bool
    reason: str | None


class Retry(SegmentVerb):
    file = "retry"


class Clone(SegmentVerb):
    file = "clone"
    count: int
    tie_breakers: int
    roles: Change | None
    score: Change | None
    contents: FamilyContents | None  # to put back, if they have left Redis
