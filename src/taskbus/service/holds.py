"""A hold as users see it, with its signed assignment id."""

from msgspec.structs import replace

from taskbus.access.tickets import write_ticket
from taskbus.engine.replies import HoldView
from taskbus.model.assignments import Assignment, HeldSegment
from taskbus.model.times import from_millis
from taskbus.model.user_json import as_sent
from taskbus.service.context import Call

_HEADING = HeldSegment.__struct_fields__


def assignment(call: Call, view: HoldView) -> Assignment:
    if disguise := view.check:
        view = replace(view, uid=disguise.uid, task_id=disguise.task_id, segment_id=disguise.segment_id)
    return Assignment(
        assignment_id=write_ticket(view, call.principal.secret),
        task_id=view.task_id,
        segment_id=view.segment_id,
        worker_id=view.worker_id,
        queue=view.queue,
        summary=as_sent(view.summary),
        assigned_at=from_millis(view.assigned_at),
        expires_at=from_millis(view.expires_at),
        work_package=as_sent(view.work_package),
        resumed=view.resumed,
    )


def held_segment(call: Call, view: HoldView) -> HeldSegment:
    """Supervisors see a check under its real ids, by which they can read it or take it back."""
    whole = assignment(call, view)
    if call.principal.scope != "worker":
        whole.task_id, whole.segment_id = view.task_id, view.segment_id
    return HeldSegment(**{field: getattr(whole, field) for field in _HEADING})
