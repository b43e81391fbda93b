"""Turns a family's answers into one final result, and into marks for those who gave them."""

from taskbus.engine.replies import FamilyContents
from taskbus.engine.verbs.quality import Ballot, Decide, ReadBallot, Resolve
from taskbus.model import user_json
from taskbus.model.agreement import Answer, comparable, compare, matches_expected, matches_final
from taskbus.model.drafts import Resolution
from taskbus.model.errors import TaskbusError
from taskbus.model.schemas import schema_fault
from taskbus.model.tasks import Segment
from taskbus.service.context import Call
from taskbus.service.task_views import fetch_shed, shown_segment


async def _contents(call: Call, ballot: Ballot) -> FamilyContents:
    await fetch_shed(call, ballot.view)
    assert ballot.view.contents
    return ballot.view.contents[0]


def _marks(
    answers: dict[str, Answer], expected: str | None, final: str | None, fields: list[str] | None
) -> dict[str, bool]:
    """A known answer outranks the family's own."""
    if expected not in (None, "null"):
        truth = Answer(expected or "")
        return {segment_id: matches_expected(answer, truth, fields) for segment_id, answer in answers.items()}
    if final is None or fields == []:
        return {}
    truth = Answer(final)
    return {segment_id: matches_final(answer, truth, fields) for segment_id, answer in answers.items()}


async def review_family(call: Call, family_id: str) -> None:
    """Returns once no review is owed. Any number of processes may try at once; one verdict is applied."""
    while True:
        try:
            ballot = await call.run_aside(ReadBallot(family_id))
        except TaskbusError as error:
            if error.code in ("not_found", "wrong_status"):
                return
            raise
        family = ballot.view.families[0][1].shared
        if family.review is None:
            return
        contents = await _contents(call, ballot)
        answers = {segment_id: Answer(result) for segment_id, result in contents.results}
        final, agreement = (
            compare([*answers.values()], ballot.compare_fields)
            if family.decision == "pending"
            else (None, None)
        )
        marks = _marks(answers, contents.expected, final, ballot.compare_fields)
        if not await call.run_aside(Decide(family_id, family.review, marks, final, agreement)):
            return


async def resolve_dispute(call: Call, segment_id: str, body: Resolution) -> Segment:
    result = user_json.checked(body.result, "result")
    ballot = await call.run_aside(ReadBallot(segment_id))
    if ballot.schema and (fault := schema_fault(ballot.schema, result.text)):
        raise TaskbusError("invalid", fault)
    contents = await _contents(call, ballot)
    answers = {member_id: Answer(text) for member_id, text in contents.results}
    is_repeat = comparable(contents.final_result or "null") == comparable(result.text)
    marks = _marks(answers, contents.expected, result.text, ballot.compare_fields)
    return await shown_segment(
        call, await call.run(Resolve(segment_id, result.text, is_repeat, marks)), segment_id
    )
