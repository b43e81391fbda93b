"""The stream entry that each step appends: its events, and the records as the step left them."""

from collections.abc import Iterator
from typing import Any

import msgspec

from taskbus.engine import keys
from taskbus.engine.engine import Engine
from taskbus.engine.records import Row, StoredFamily, TaskRow, WorkerRecord
from taskbus.model.statuses import SegmentStatus, TaskStatus


class EventRow(Row):
    type: str
    task_uid: int
    task_id: str
    segment_id: str | None
    worker_id: str | None
    task_status: TaskStatus | None
    segment_status: SegmentStatus | None
    data: dict[str, Any] | None  # `workPackage` and `result` are user JSON, as text


class PayloadRow(Row):
    """A package, summary or expected answer that was set or cleared. Results travel in their events."""

    task_uid: int
    family_id: str | None  # None: inherited by the families that name the field in `inherits`
    field: str
    text: str | None


class Step(Row):
    micros: int
    nonce: str
    actor: str
    events: list[EventRow]
    tasks: list[tuple[str, TaskRow]]
    families: list[tuple[int, str, StoredFamily]]
    payloads: list[PayloadRow]
    profiles: list[WorkerRecord]

    def identified_events(self) -> Iterator[tuple[str, EventRow]]:
        """Ids sort by time, which keeps an index on them compact; the nonce makes them unique."""
        stem = f"{self.micros:013x}-{self.nonce[:8]}-"
        return ((f"{stem}{number}", event) for number, event in enumerate(self.events))


_read_step = msgspec.msgpack.Decoder(Step).decode


async def read_steps(engine: Engine, workspace: str, after: str | None, count: int) -> list[tuple[str, Step]]:
    """Steps in order, each with its stream id."""
    start = f"({after}" if after else "-"
    entries = await engine.command(("XRANGE", keys.key(workspace, "journal"), start, "+", "COUNT", count))
    return [(position.decode(), _read_step(fields[1])) for position, fields in entries]
