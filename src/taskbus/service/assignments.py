"""What the holder of an assignment can do with it."""

from taskbus.access.tickets import read_ticket
from taskbus.engine.verbs import assignments as verbs
from taskbus.model import user_json
from taskbus.model.assignments import Completed, Completion, Ended, Failure, Lease, Release
from taskbus.model.errors import TaskbusError
from taskbus.model.times import from_millis
from taskbus.service.context import Call
from taskbus.service.holds import assignment
from taskbus.service.profiles import ensure_profile


def _ticket(call: Call, assignment_id: str) -> verbs.Ticket:
    ticket = read_ticket(assignment_id, call.principal.secret)
    if call.principal.credential.worker_id not in (None, ticket.worker_id):
        raise TaskbusError("forbidden", "The assignment is another worker's")
    return ticket


async def _profile_is_current(call: Call, worker_id: str) -> bool:
    """A result is stored whatever Core says; only new work depends on it."""
    try:
        await ensure_profile(call, worker_id)
    except TaskbusError:
        return False
    return True


async def complete_assignment(call: Call, assignment_id: str, body: Completion) -> Completed:
    ticket = _ticket(call, assignment_id)
    result = user_json.optional(body.result, "result") or user_json.NOTHING
    wants_next = body.next and await _profile_is_current(call, ticket.worker_id)
    given = await call.run(verbs.Complete(ticket, result.text, result.digest, wants_next))
    return Completed(ticket.segment_id, "completed", next=None if given is None else assignment(call, given))


async def release_assignment(call: Call, assignment_id: str, body: Release) -> Ended:
    ticket = _ticket(call, assignment_id)
    return Ended(ticket.segment_id, await call.run(verbs.Release(ticket, body.ban, body.reason)))


async def fail_assignment(call: Call, assignment_id: str, body: Failure) -> Ended:
    ticket = _ticket(call, assignment_id)
    return Ended(ticket.segment_id, await call.run(verbs.Fail(ticket, body.reason)))


async def renew_lease(call: Call, assignment_id: str) -> Lease:
    renewal = await call.run(verbs.Heartbeat(_ticket(call, assignment_id)))
    return Lease(from_millis(renewal.expires_at), renewal.preassigned_waiting)
