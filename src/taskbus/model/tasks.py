"""Tasks and segments as they are read."""

from datetime import datetime
from typing import Annotated

from msgspec import UNSET, Meta, Raw, UnsetType

from taskbus.model.base import Reply
from taskbus.model.errors import Problem
from taskbus.model.statuses import SegmentStatus, TaskStatus


class Segment(Reply):
    segment_id: str
    task_id: str
    clone_of: str | None
    queue: str
    status: SegmentStatus
    roles: list[str]
    branch: str | None
    score_above: float | None
    worker_ban_list: list[str]
    worker_id: Annotated[str | None, Meta(description="Who has it reserved, holds it, or completed it.")]
    attempts: Annotated[int, Meta(description="How many of its leases have run out.")]
    reason: Annotated[str | None, Meta(description="Why it failed.")]
    assigned_at: datetime | None
    expires_at: Annotated[datetime | None, Meta(description="When the lease or the preassignment ends.")]
    completed_at: datetime | None
    summary: Raw | UnsetType = UNSET
    work_package: Raw | UnsetType = UNSET
    expected: Raw | UnsetType = UNSET
    result: Raw | UnsetType = UNSET
    final_result: Raw | UnsetType = UNSET


class TaskHeading(Reply):
    """A task without its segments."""

    task_id: str
    queue: str
    priority: int
    batch_id: str | None
    reference: str | None
    status: TaskStatus
    not_before: datetime | None
    due_at: datetime | None
    created_at: datetime
    completed_at: datetime | None


class Task(TaskHeading, kw_only=True):
    segments: list[Segment]
    payloads_omitted: Annotated[
        bool, Meta(description="Past 4 MiB, segments come without packages and results: read them singly.")
    ]


class TaskOutcome(Reply):
    task_id: str | None
    http_status: int
    error: Problem | None = None


class TaskOutcomes(Reply):
    results: list[TaskOutcome]
