from taskbus.api.route import BY_BOTH, PRODUCERS, SUPERVISORS, Route
from taskbus.service import segments

ONE = "/v1/segments/{segmentId}"

ROUTES = [
    Route("GET", ONE, segments.get_segment, PRODUCERS, "Read a segment", narrows=BY_BOTH),
    Route(
        "PATCH",
        ONE,
        segments.patch_segment,
        SUPERVISORS,
        "Edit a segment",
        refusals=["wrong_status"],
        narrows=BY_BOTH,
    ),
    Route(
        "POST",
        f"{ONE}/preassign",
        segments.preassign_segment,
        SUPERVISORS,
        "Reserve a segment for one worker",
        "Takes it from whoever has it. Overrides role, branch, score and the queue's state.",
        ["not_eligible", "wrong_status"],
        narrows=BY_BOTH,
    ),
    Route(
        "POST",
        f"{ONE}/unassign",
        segments.unassign_segment,
        SUPERVISORS,
        "Put back a held or preassigned segment",
        refusals=["wrong_status"],
        narrows=BY_BOTH,
    ),
    Route(
        "POST",
        f"{ONE}/retry",
        segments.retry_segment,
        SUPERVISORS,
        "Queue a failed segment again",
        refusals=["wrong_status"],
        narrows=BY_BOTH,
    ),
    Route(
        "POST",
        f"{ONE}/clones",
        segments.clone_segment,
        SUPERVISORS,
        "Add clones to a family",
        "Works after completion too, as when finished work needs a senior's check.",
        ["wrong_status"],
        narrows=BY_BOTH,
    ),
]
