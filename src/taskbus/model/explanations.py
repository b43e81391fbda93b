"""Why work and workers do not meet."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from taskbus.model.assignments import Scheme, WorkItem
from taskbus.model.base import Reply, Request

Ineligibility = Literal[
    "not_queued",
    "inactive",
    "banned",
    "clone_family",
    "role",
    "branch",
    "score",
    "queue_paused",
    "queue_mode",
    "accuracy",
]
Shortage = Literal["empty", "held_by_others", "scheduled", "at_capacity"]


class ExplainQuery(Request):
    segment_id: (
        Annotated[str, Meta(description="Leave it out to ask why the worker gets nothing.")] | None
    ) = None
    scheme: Scheme = "push"


class Explanation(Reply):
    """`available` and `counts` come when no segment was named. They count each family once per routing."""

    eligible: bool
    reasons: list[Ineligibility | Shortage]
    available: Annotated[int | UnsetType, Meta(description="How much the worker may take.")] = UNSET
    counts: Annotated[
        dict[str, int] | UnsetType, Meta(description="How much each reason keeps from them.")
    ] = UNSET


class Unassignable(WorkItem, kw_only=True):
    """A queued segment that no active worker may take."""

    reason: Annotated[Ineligibility, Meta(description="The check that stops the workers who come closest.")]
    roles: list[str]
    score_above: float | None
