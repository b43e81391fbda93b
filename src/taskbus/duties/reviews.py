"""Finishes the reviews whose own request died between the completion and the verdict."""

from taskbus.engine.verbs.quality import ListReviews
from taskbus.service.context import Backends, Call
from taskbus.service.reviews import review_family

_PRESUMED_DEAD_MILLIS = 500


async def finish_reviews(
    backends: Backends, workspace: str, older_millis: int = _PRESUMED_DEAD_MILLIS
) -> bool:
    call = Call.by_system(backends, workspace)
    family_ids = await call.run_aside(ListReviews(older_millis))
    for family_id in family_ids:
        await review_family(call, family_id)
    return bool(family_ids)
