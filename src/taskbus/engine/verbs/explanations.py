from taskbus.engine import keys
from taskbus.engine.calls import Verb
from taskbus.engine.engine import Engine
from taskbus.engine.records import Record
from taskbus.engine.replies import ItemView
from taskbus.model.assignments import Scheme
from taskbus.model.explanations import Ineligibility


class Explain(Verb[list[Ineligibility]]):
    file, answer = "explain", list[Ineligibility]
    worker_id: str
    segment_id: str
    scheme: Scheme


class SurveyPart(Record):
    counts: dict[str, int]
    is_active: bool
    is_full: bool
    next_offset: int | None = None


class Survey(Verb[SurveyPart]):
    file, answer = "survey", SurveyPart
    worker_id: str
    scheme: Scheme
    offset: int


class Stranded(Record):
    item: ItemView
    reason: Ineligibility
    roles: list[str]
    score_above: float | None = None


class StrandedPart(Record):
    items: list[Stranded]
    finished_lanes: int
    after: int | None = None


class FindUnassignable(Verb[StrandedPart]):
    file, answer = "find_unassignable", StrandedPart
    lanes: list[str]
    after: int | None
    limit: int


async def lane_names(engine: Engine, workspace: str) -> list[str]:
    return [name.decode() for name in await engine.command(("ZRANGE", keys.key(workspace, "heads"), 0, -1))]
