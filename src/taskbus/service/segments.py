from msgspec import UNSET

from taskbus.engine import edits
from taskbus.engine.verbs import segments as verbs
from taskbus.model.drafts import Clones, Preassignment, SegmentPatch, Unassignment
from taskbus.model.names import checked_id, optional_id
from taskbus.model.tasks import Segment, Task
from taskbus.service.context import Call


async def _run(call: Call, verb: verbs.SegmentVerb) -> Segment:
    return (await call.run(verb)).segment(verb.segment_id)


async def get_segment(call: Call, segment_id: str) -> Segment:
    return await _run(call, verbs.ReadSegment(segment_id))


async def patch_segment(call: Call, segment_id: str, body: SegmentPatch) -> Segment:
    return await _run(call, verbs.EditSegment(segment_id, edits.segment_edit(body)))


async def preassign_segment(call: Call, segment_id: str, body: Preassignment) -> Segment:
    worker_id = checked_id(body.worker_id, "workerId")
    return await _run(call, verbs.Preassign(segment_id, worker_id, body.preempt, body.fallback_seconds))


async def unassign_segment(call: Call, segment_id: str, body: Unassignment) -> Segment:
    worker_id = optional_id(body.worker_id, "workerId")
    return await _run(call, verbs.Unassign(segment_id, worker_id, body.ban, body.reason))


async def retry_segment(call: Call, segment_id: str) -> Segment:
    return await _run(call, verbs.Retry(segment_id))


async def clone_segment(call: Call, segment_id: str, body: Clones) -> Task:
    roles = edits.roles_change(body.roles) if body.roles else None
    score = None if body.score_above is UNSET else edits.score_change(body.score_above)
    return (await call.run(verbs.Clone(segment_id, body.count, roles, score))).shown()
