"""Dawid-Skene estimates, as they are asked for and read."""

from typing import Annotated

from msgspec import Meta, Raw

from taskbus.model.base import Reply, Request

MOST_LISTED = 50_000


class Selection(Request):
    queue: str | None = None
    batch_id: str | None = None
    field: (
        Annotated[str, Meta(description="The result's top-level field to estimate; else the whole result.")]
        | None
    ) = None


class AggregationQuery(Selection):
    limit: Annotated[
        int, Meta(ge=0, le=MOST_LISTED, description="The most families to list. All count in the estimate.")
    ] = MOST_LISTED


class FamilyEstimate(Reply):
    task_id: str
    segment_id: str
    answer: Raw
    confidence: Annotated[float, Meta(description="The estimated probability that `answer` is right.")]
    answers: int


class WorkerEstimate(Reply):
    worker_id: str
    reliability: Annotated[
        float | None,
        Meta(description="The estimated share of the compared answers that are right; null with none."),
    ]
    answers: int
    compared: Annotated[int, Meta(description="Their answers in families that somebody else also answered.")]


class Aggregation(Reply):
    families: Annotated[int, Meta(description="How many were estimated. `items` may list fewer.")]
    answers: int
    classes: list[Raw]
    converged: bool
    workers: list[WorkerEstimate]
    items: Annotated[list[FamilyEstimate], Meta(description="The least confident first.")]
