"""Groups entries for sending, and counts what became of them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Raw

from taskbus.files.reading.entries import Entry, Reading
from taskbus.model import limits
from taskbus.model.errors import Problem
from taskbus.model.imports import (
    LISTED_BAD_ROWS,
    PREVIEW_ROWS,
    BadRow,
    ImportCounts,
    ImportReport,
    PreviewRow,
)

_BATCH_BYTES = 2 * limits.MIB
# An entry's index in a bulk call means nothing to someone who is looking at a file.
_INDEX = re.compile(r"^tasks\[\d+\]: ")


class Outcome(NamedTuple):
    """With neither, the entry was only checked."""

    is_new: bool | None = None
    fault: str | None = None
    is_duplicate: bool = False

    @classmethod
    def of_bulk(cls, http_status: int, error: Problem | None) -> "Outcome":
        if error is None:
            return cls(is_new=http_status == 201)
        is_duplicate = error.code == "duplicate" and "`taskId`" in error.detail
        return cls(fault=_INDEX.sub("", error.detail), is_duplicate=is_duplicate)


def batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.content)
        if len(batch) == limits.BULK_ENTRIES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def contents(batch: list[Entry]) -> list[bytes]:
    return [entry.content for entry in batch if not entry.fault]


class Tally:
    def __init__(self, reading: Reading, *, dry_run: bool) -> None:
        self._reading, self._dry_run = reading, dry_run
        self.counts = ImportCounts()
        self._preview: list[PreviewRow] = []
        self._bad_rows: list[BadRow] = []

    def add(self, batch: list[Entry], outcomes: Iterable[Outcome]) -> list[BadRow]:
        """Takes an outcome for each of the batch's `contents`, and gives its bad rows."""
        counts, remaining, bad_rows = self.counts, iter(outcomes), []
        for entry in batch:
            is_new, fault, is_duplicate = Outcome(fault=entry.fault) if entry.fault else next(remaining)
            if is_duplicate and entry.has_made_id:
                # The id comes from the row's cells, so the task that has it is this very row.
                is_new, fault = False, None
                counts.differing += 1
            if fault:
                bad_rows.append(BadRow(row=entry.place.row, line=entry.place.line, detail=fault))
                continue
            counts.created += is_new is True
            counts.existing += is_new is False
            if len(self._preview) < PREVIEW_ROWS:
                self._preview.append(PreviewRow(row=entry.place.row, entry=Raw(entry.content)))
        counts.rows += len(batch)
        counts.bad += len(bad_rows)
        counts.valid = counts.rows - counts.bad
        self._bad_rows += bad_rows[: LISTED_BAD_ROWS - len(self._bad_rows)]
        return bad_rows

    def report(self) -> ImportReport:
        return ImportReport(
            dry_run=self._dry_run,
            format=self._reading.table.format,
            columns=self._reading.columns.readings(),
            notes=self._reading.table.notes,
            preview=self._preview,
            counts=self.counts,
            bad_rows=self._bad_rows,
        )
