"""Known-answer checks."""

from msgspec import UNSET, Raw, UnsetType, field

from taskbus.model.base import PageQuery, Reply, Request
from taskbus.model.drafts import Roles
from taskbus.model.names import Name
from taskbus.model.queues import DEFAULT_QUEUE


class CheckDraft(Request, kw_only=True):
    """Workers see the check's id as its `taskId`, so choose one that looks like the others."""

    queue: Name = DEFAULT_QUEUE
    roles: Roles = field(default_factory=lambda: ["*"])
    branch: Name | None = None
    summary: Raw | UnsetType = UNSET
    work_package: Raw | UnsetType = UNSET
    expected: Raw


class CheckQuery(PageQuery):
    queue: Name = DEFAULT_QUEUE


class Check(Reply):
    check_id: str
    queue: str
    roles: list[str]
    branch: str | None
    summary: Raw
    work_package: Raw | UnsetType = UNSET
    expected: Raw | UnsetType = UNSET
