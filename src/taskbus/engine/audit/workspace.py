"""Reads the records, then compares every key with what they imply."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from msgspec import ValidationError
from msgspec.msgpack import Decoder

from taskbus.engine import keys
from taskbus.engine.audit.derive import Derivation
from taskbus.engine.audit.expected import Entries, Expected, Wanted
from taskbus.engine.audit.findings import Findings
from taskbus.engine.audit.reader import Reader
from taskbus.engine.audit.record_checks import WholeTask, record_faults
from taskbus.engine.audit.shapes import SHAPES, classify
from taskbus.engine.engine import Engine
from taskbus.engine.records import QueueRecord, Record, StoredFamily, TaskRow, WorkerRecord
from taskbus.model.queues import DEFAULT_QUEUE

_SHOWN_CHARACTERS = 120
_CHECK_PAYLOADS = keys.SEPARATOR + "payloads"
_read_ids = Decoder(list[str]).decode
_read_family = Decoder(StoredFamily).decode
_read_live_task = Decoder(TaskRow).decode
_read_row = Decoder(list[Any]).decode


class _Waiter(Record):
    turn: int


class _PoolEntry(Record):
    queue: str | None = None  # a check has one, and the entry with its payloads does not


class _RetiredTask(NamedTuple):
    listed: bool


def _read_task(stored: bytes) -> TaskRow | _RetiredTask:
    try:
        return _read_live_task(stored)
    except ValidationError:
        fields = dict(zip(TaskRow.__struct_fields__, _read_row(stored), strict=False))
        if {name for name, value in fields.items() if value is not None} - {"listed"} != {"uid", "digest"}:
            raise
        return _RetiredTask(bool(fields.get("listed")))


class _Audit:
    def __init__(self, engine: Engine, workspace: str) -> None:
        self.findings = Findings()
        self._reader = Reader(engine, workspace, self.findings)
        self._prefix = keys.workspace_prefix(workspace)
        self._worker_ids: set[str] = set()

    async def derive(self) -> Expected:
        queues = await self._reader.all_records("queues", Decoder(QueueRecord).decode)
        workers = await self._reader.all_records("workers", Decoder(WorkerRecord).decode)
        if DEFAULT_QUEUE not in queues:
            self.findings.add(f"The queue {DEFAULT_QUEUE!r} is missing")
        derivation, self._worker_ids = Derivation(), set(workers)
        await self._add_checks(derivation, queues)
        waiters = await self._reader.all_records("waiters", Decoder(_Waiter).decode)
        for worker_id in sorted(waiters.keys() - workers.keys()):
            self.findings.add(f"{worker_id!r} waits for work, but is not a worker")
        for worker_id, worker in workers.items():
            derivation.add_worker(worker, waiters[worker_id].turn if worker_id in waiters else None)
        async for task in self._tasks(derivation):
            for fault in record_faults(task, queues, workers):
                self.findings.add(fault)
            derivation.add_task(task)
        return derivation.finish(queues, await self._reader.all_records("holds", _read_ids))

    async def compare(self, expected: Expected) -> None:
        seen: set[str] = set()
        async for page in self._reader.spellings():
            spellings = sorted(set(page) - seen)
            seen.update(spellings)
            await asyncio.gather(*(self._compare_key(spelling, expected) for spelling in spellings))
        for name, absent in expected.keys.items():
            for suffix, wanted in absent.items():
                self._report_lacking(self._reader.key(name, suffix), wanted, set())

    async def _add_checks(self, derivation: Derivation, queues: dict[str, QueueRecord]) -> None:
        entries = await self._reader.all_records("checks", Decoder(_PoolEntry).decode)
        for field, entry in entries.items():
            check_id = field.removesuffix(_CHECK_PAYLOADS)
            if check_id not in entries or check_id + _CHECK_PAYLOADS not in entries:
                self.findings.add(f"Check {check_id!r} lacks its record or its payloads")
            if entry.queue is not None:
                derivation.add_check(check_id, entry.queue)
                if entry.queue not in queues:
                    self.findings.add(f"Check {check_id!r} is in queue {entry.queue!r}, which does not exist")

    async def _tasks(self, derivation: Derivation) -> AsyncIterator[WholeTask]:
        """Retired tasks have no segments to check, so they go straight to `derivation`."""
        async for rows in self._reader.records("tasks", _read_task):
            lists = await self._reader.records_by_id(
                "familyLists", _read_ids, [id for id in rows if rows[id].listed]
            )
            family_ids = {id: lists.get(id, []) if row.listed else [id] for id, row in rows.items()}
            live = {id: row for id, row in rows.items() if isinstance(row, TaskRow)}
            for task_id in rows.keys() - live.keys():
                derivation.add_retired(task_id, family_ids[task_id], bool(rows[task_id].listed))
            wanted = [family_id for task_id in live for family_id in family_ids[task_id]]
            stored = await self._reader.records_by_id("families", _read_family, wanted)
            for task_id, row in live.items():
                for family_id in family_ids[task_id]:
                    if family_id not in stored:
                        self.findings.add(f"Task {task_id!r} has no record of its segment {family_id!r}")
                yield WholeTask(task_id, row, {id: stored[id] for id in family_ids[task_id] if id in stored})

    async def _compare_key(self, spelling: str, expected: Expected) -> None:
        key, (name, suffix) = self._prefix + spelling, classify(spelling)
        if name is None:
            self.findings.add(f"Key {key!r} is not one that Taskbus writes")
            return
        shape, kind = SHAPES[name], await self._reader.kind(name, suffix)
        # A key with a time to live may have gone since the scan.
        if kind not in (shape.kind, "none"):
            self.findings.add(f"Key {key!r} is a {kind}, but should be a {shape.kind}")
        elif shape.is_personal and suffix not in self._worker_ids:
            self.findings.add(f"Key {key!r} belongs to {suffix!r}, who is not a worker")
        elif shape.is_derived:
            await self._compare_entries(name, suffix, expected.keys[name].pop(suffix, {}))

    async def _compare_entries(self, name: str, suffix: str, wanted: Entries) -> None:
        key = self._reader.key(name, suffix)
        found: set[str] = set()
        async for page in self._reader.entries(name, suffix):
            for entry, value in page:
                found.add(entry)
                if entry not in wanted:
                    self.findings.add(f"Key {key!r} has {entry!r}, which no record explains")
                elif wanted[entry] != value and not isinstance(wanted[entry], Wanted):
                    shown = repr(value)[:_SHOWN_CHARACTERS]
                    self.findings.add(
                        f"Key {key!r} has {shown} for {entry!r}, but should have {wanted[entry]!r}"
                    )
        self._report_lacking(key, wanted, found)

    def _report_lacking(self, key: str, wanted: Entries, found: set[str]) -> None:
        for entry, value in wanted.items():
            if entry not in found and value is not Wanted.OPTIONAL:
                self.findings.add(f"Key {key!r} lacks {entry!r}")


async def audit_workspace(engine: Engine, workspace: str) -> list[str]:
    """What is wrong, in plain words. It only reads; a write during the audit can give false findings."""
    audit = _Audit(engine, workspace)
    await audit.compare(await audit.derive())
    return audit.findings.listed()
