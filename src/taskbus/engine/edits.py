"""Turns a patch into the changes that lua/lib/edits.lua applies."""

from msgspec import UNSET

from taskbus.engine.calls import Change
from taskbus.engine.plans import sent_payloads
from taskbus.engine.records import Record
from taskbus.engine.routing import stored_branch, stored_roles
from taskbus.model.drafts import SegmentPatch, TaskPatch
from taskbus.model.names import checked_ids, optional_id
from taskbus.model.times import to_millis

_REROUTING_FIELDS = {"queue", "roles", "branch", "scoreAbove"}


class Edit(Record):
    fields: list[str]
    reroutes: bool
    family: Change
    payloads: Change
    roles: Change | None
    score: Change | None
    ban: list[str] | None
    unban: list[str] | None
    same_package: list[str] | None = None  # shed families whose package equals the one sent


def roles_change(roles: list[str]) -> Change:
    return Change.of(zip(("roleKey", "roles"), stored_roles(tuple(roles), "roles"), strict=True))


def score_change(score_above: float | None) -> Change:
    return Change.of([("scoreAbove", score_above)])


def segment_edit(patch: SegmentPatch) -> Edit:
    names = zip(patch.__struct_fields__, patch.__struct_encode_fields__, strict=True)
    fields = [public for name, public in names if getattr(patch, name) is not UNSET]
    family: dict[str, object] = {}
    if patch.branch is not UNSET:
        family["branchKey"], family["branch"] = stored_branch(patch.branch)
    if patch.worker_ban_list is not UNSET:
        family["bans"] = checked_ids(patch.worker_ban_list or (), "workerBanList") or None
    return Edit(
        fields=fields,
        reroutes=not _REROUTING_FIELDS.isdisjoint(fields),
        family=Change.of(family.items()),
        payloads=Change.of((field, sent and sent.text) for field, sent in sent_payloads(patch).items()),
        roles=None if patch.roles is UNSET else roles_change(patch.roles),
        score=None if patch.score_above is UNSET else score_change(patch.score_above),
        ban=None if patch.ban is UNSET else checked_ids(patch.ban, "ban"),
        unban=None if patch.unban is UNSET else checked_ids(patch.unban, "unban"),
    )


def task_change(patch: TaskPatch) -> Change:
    fields: dict[str, object] = {}
    if patch.priority is not UNSET:
        fields["priority"] = patch.priority or 0
    if patch.batch_id is not UNSET:
        fields["batchId"] = optional_id(patch.batch_id, "batchId")
    if patch.reference is not UNSET:
        fields["reference"] = patch.reference
    if patch.not_before is not UNSET:
        fields["notBefore"] = to_millis(patch.not_before, "notBefore")
    if patch.due_at is not UNSET:
        fields["dueAt"] = to_millis(patch.due_at, "dueAt")
    return Change.of(fields.items())
