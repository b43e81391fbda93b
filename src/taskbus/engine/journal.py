"""The stream entry that each step appends: its events, and the records as the step left them."""

from collections.abc import Iterator
from typing import Any

import msgspec

from taskbus.engine import keys
from taskbus.engine.engine import Engine
from taskbus.engine.records import Row, StoredFamily, TaskRow, WorkerRecord
from taskbus.model.statuses import SegmentStatus, TaskStatus
from taskbus.model.workers import Profile


class EventRow(Row):
    type: str
    task_uid: int
    task_id: str
    segment_id: str | None
    worker_id: str | None
    task_status: TaskStatus | None
    segment_status: SegmentStatus | None
    data: dict[str, Any] | None  # `workPackage` and `result` are user JSON, as text
    actor: str


class PayloadRow(Row):
    """A package, summary or expected answer that was set or cleared. Results travel in their events."""

    task_uid: int
    family_id: str | None  # None: inherited by the families that name the field in `inherits`
    field: str
    text: str | None


class Step(Row):
    micros: int
    nonce: str
    events: list[EventRow]
    tasks: list[tuple[str, TaskRow]]
    families: list[tuple[int, str, StoredFamily]]
    payloads: list[PayloadRow]
    profiles: list[msgspec.Raw]  # of the events' workers, for `read_profile`

    def identified_events(self) -> Iterator[tuple[str, EventRow]]:
        """Ids sort by time, which keeps an index on them compact; the nonce makes them unique."""
        stem = f"{self.micros:013x}-{self.nonce[:8]}-"
        return ((f"{stem}{number}", event) for number, event in enumerate(self.events))


_FIRST_READ, _LARGEST_READ = 4, 256
_read_step = msgspec.msgpack.Decoder(Step).decode


def read_profile(packed: bytes) -> tuple[str, dict[str, Any]]:
    record = msgspec.msgpack.decode(packed, type=WorkerRecord)
    names = zip(Profile.__struct_encode_fields__, Profile.__struct_fields__, strict=True)
    return record.worker_id, {public: getattr(record, name) for public, name in names}


def stream_order(stream_id: str) -> tuple[int, int]:
    millis, _, sequence = stream_id.partition("-")
    return int(millis), int(sequence)


async def read_steps(engine: Engine, workspace: str, most_bytes: int) -> tuple[list[tuple[str, Step]], bool]:
    """The oldest steps with their stream ids, and whether more wait. Steps vary in size a thousandfold,
    so each read asks for as many as the one before suggests will fit. Only steps that the replicas have
    are given, so that no failover can leave the ledger ahead of Redis."""
    steps: list[tuple[str, Step]] = []
    start, count, size = "-", _FIRST_READ, 0
    while size < most_bytes:
        page = "XRANGE", keys.key(workspace, "journal"), start, "+", "COUNT", count
        entries = await engine.command(page, confirmed=True)
        steps += [(stream_id.decode(), _read_step(fields[1])) for stream_id, fields in entries]
        if len(entries) < count:
            return steps, False
        read = sum(len(fields[1]) for _, fields in entries)
        start, size = f"({steps[-1][0]}", size + read
        count = max(1, min(count * 4, _LARGEST_READ, count * (most_bytes - size) // read))
    return steps, True
