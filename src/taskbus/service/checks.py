from taskbus.engine.records import ROLE_SEPARATOR
from taskbus.engine.routing import stored_branch, stored_roles
from taskbus.engine.verbs import quality as verbs
from taskbus.model import limits, user_json
from taskbus.model.base import Page
from taskbus.model.checks import Check, CheckDraft, CheckQuery
from taskbus.model.cursors import read_cursor, write_cursor
from taskbus.model.errors import invalid
from taskbus.model.names import checked_id, name_key
from taskbus.service.context import Call


def _shown(record: verbs.CheckRecord, payloads: dict[str, str] | None = None) -> Check:
    roles = list(record.roles or record.role_key.split(ROLE_SEPARATOR))
    check = Check(
        record.id,
        record.queue_name or record.queue,
        roles,
        record.branch or record.branch_key,
        user_json.as_sent(record.summary),
    )
    if payloads:
        check.work_package, check.expected = (
            user_json.as_sent(payloads["workPackage"]),
            user_json.as_sent(payloads["expected"]),
        )
    return check


async def put_check(call: Call, check_id: str, body: CheckDraft) -> Check:
    package = user_json.optional(body.work_package, "workPackage") or user_json.NOTHING
    summary = user_json.optional(body.summary, "summary", limits.SUMMARY_BYTES)
    expected = user_json.optional(body.expected, "expected")
    if expected is None:
        raise invalid("expected", "must not be null")
    record = verbs.CheckRecord(
        checked_id(check_id, "checkId"),
        name_key(body.queue, "queue"),
        *stored_roles(tuple(body.roles), "roles"),
        *stored_branch(body.branch),
        summary.text if summary else None,
    )
    return _shown(
        *await call.run(verbs.SaveCheck(record, {"workPackage": package.text, "expected": expected.text}))
    )


async def get_check(call: Call, check_id: str) -> Check:
    return _shown(*await call.run(verbs.ReadCheck(check_id)))


async def delete_check(call: Call, check_id: str) -> None:
    await call.run(verbs.DeleteCheck(check_id))


async def list_checks(call: Call, query: CheckQuery) -> Page[Check]:
    after = read_cursor(query.cursor, str) or ""
    pool = await call.run(verbs.ListChecks(name_key(query.queue, "queue")))
    later = sorted((record for record in pool if record.id > after), key=lambda record: record.id)
    page = later[: query.limit]
    return Page([*map(_shown, page)], write_cursor(page[-1].id if page != later else None))
