"""Reads a file while the batch before is being sent, and tells the person what happens."""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event
from typing import IO, Any

import msgspec
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from taskbus.cli.remote import Remote
from taskbus.client.base import backoff
from taskbus.client.errors import Unavailable
from taskbus.client.synchronous import Client
from taskbus.files.reading.entries import Entry, Reading
from taskbus.files.reading.tally import Outcome, Tally, batches, contents
from taskbus.model.errors import SetupError, TaskbusError
from taskbus.model.imports import BadRow, ImportOptions, ImportReport, TaskImportOptions
from taskbus.model.tasks import TaskOutcomes

# A busy server says 503 until its ledger catches up; one that says nothing is probably not there.
_BUSY_SECONDS = 600
_SILENT_ATTEMPTS = 3
_RERUN = "Run the same command again to go on: nothing is created twice."


class _Sender:
    def __init__(self, client: Client, options: ImportOptions) -> None:
        self._client, self._dry_run = client, options.dry_run
        self._kind = "tasks" if isinstance(options, TaskImportOptions) else "workers"
        self.has_resent = False
        self.abandoned = Event()

    def _post(self, path: str, body: Any, reply: Any, **query: Any) -> Any:
        deadline, attempt = time.monotonic() + _BUSY_SECONDS, 0
        while True:
            attempt += 1
            try:
                # Every entry has an id, so a repeat is safe without a key.
                return self._client.request(
                    "POST", path, body, query=query, reply=reply, idempotency_key=False
                )
            except Unavailable as error:
                is_hopeless = time.monotonic() > deadline if error.status else attempt >= _SILENT_ATTEMPTS
                if is_hopeless or self.abandoned.wait(backoff(attempt).seconds):
                    raise
                self.has_resent = True

    def __call__(self, entries: list[bytes]) -> list[Outcome]:
        if not entries:
            return []
        if self._kind == "tasks" and not self._dry_run:
            answer = self._post("/bulk/tasks", {"tasks": list(map(msgspec.Raw, entries))}, TaskOutcomes)
            return [Outcome.of_bulk(result.http_status, result.error) for result in answer.results]
        # Only the import route checks without writing, and changes workers without replacing them.
        lines = b"\n".join(b" ".join(entry.splitlines()) for entry in entries)
        report = self._post(
            f"/imports/{self._kind}",
            msgspec.Raw(lines),
            ImportReport,
            dry_run=self._dry_run,
            encoding="utf-8",
        )
        faults = {bad.row: Outcome(fault=bad.detail) for bad in report.bad_rows}
        # It tells how many were new rather than which, and only the count is shown.
        good = iter([Outcome(True)] * report.counts.created + [Outcome(False)] * report.counts.existing)
        return [faults.get(row) or next(good, Outcome()) for row in range(1, len(entries) + 1)]


def _overlapped(
    batched: Iterable[list[Entry]], send: _Sender
) -> Iterator[tuple[list[Entry], "Future[list[Outcome]]"]]:
    """Only one batch is under way at a time, so rows arrive in their order, even across a retry."""
    with ThreadPoolExecutor(1) as thread:
        sent = None
        try:
            for batch in batched:
                if sent:
                    sent[1].result()
                before, sent = sent, (batch, thread.submit(send, contents(batch)))
                if before:
                    yield before
            if sent:
                yield sent
        finally:
            send.abandoned.set()


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        try:
            file: IO[bytes] = stack.enter_context(path.open("rb"))
            if not file.seekable():
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, file)
        except OSError as error:
            raise SetupError(f"Cannot read {path}: {error.strerror}") from None
        yield file


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]


def _describe(reading: Reading, first_column: int, say: Callable[[str], None]) -> int:
    readings = reading.columns.readings()
    width = min(30, max((len(each.column) for each in readings), default=0))
    for each in readings[first_column:]:
        say(f"  {each.column:{width}}  ->  {each.field or '(ignored)'}")
    return len(readings)


def _bad_row(bad: BadRow) -> str:
    return f"Row {bad.row}{f' (line {bad.line})' if bad.line else ''}: {bad.detail}"


def _summary(report: ImportReport, is_tasks: bool, has_resent: bool) -> Iterator[str]:
    counts = report.counts
    rows = f"{counts.rows:,} row{'' if counts.rows == 1 else 's'}"
    if report.dry_run:
        yield f"{rows}: {counts.valid:,} valid, {counts.bad:,} bad. Nothing was written."
        return
    existing = f"{counts.existing:,} {'already there' if is_tasks else 'updated'}"
    yield f"{rows}: {counts.created:,} created, {existing}, {counts.bad:,} bad."
    if counts.differing:
        yield (
            f"Of those already there, {counts.differing:,} came with other options or spelling, and stay "
            "as they were. To make new tasks of the same rows, give another --id-prefix."
        )
    if has_resent and counts.existing:
        yield "Some rows had to be sent again, and count as already there though this run created them."


def run_import(path: Path, options: ImportOptions, remote: Remote, *, as_json: bool) -> ImportReport:
    def say(line: str) -> None:
        if not as_json:
            print(_printable(line))

    errors = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    # Rich would send standard output to the bar's stream, even where it is a file.
    progress = Progress(
        *columns,
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
        redirect_stdout=sys.stdout.isatty(),
    )
    with remote.client(retries=0) as client, _opened(path) as file, progress:
        bar = progress.add_task("Reading", total=None)
        reading = Reading(file, options)
        table, tally, send = reading.table, Tally(reading, dry_run=options.dry_run), _Sender(client, options)
        for note in table.notes:
            say(note)
        say("Columns:")
        described = _describe(reading, 0, say)
        try:
            for batch, outcomes in _overlapped(batches(reading), send):
                described = _describe(reading, described, say)
                for bad in tally.add(batch, outcomes.result()):
                    if not as_json:
                        print(_printable(_bad_row(bad)), file=sys.stderr)
                done, total = reading.progress(batch[-1])
                progress.update(bar, description=f"{tally.counts.rows:,} rows", completed=done, total=total)
        except (TaskbusError, KeyboardInterrupt):
            if tally.counts.rows and not options.dry_run:
                print(f"Stopped after at least {tally.counts.rows:,} rows. {_RERUN}", file=sys.stderr)
            raise
    report = tally.report()
    for line in _summary(report, isinstance(options, TaskImportOptions), send.has_resent):
        say(line)
    if as_json:
        print(msgspec.json.encode(report).decode())
    return report
