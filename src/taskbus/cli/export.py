import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import IO, Any, Literal

from taskbus.cli.remote import HERE, Remote

_FORMATS = {".csv": "csv", ".xlsx": "xlsx", ".jsonl": "jsonl", ".ndjson": "jsonl"}
# The server is silent while it reads the ledger, and while it builds a workbook.
_SILENCE_SECONDS = 3600


@contextmanager
def _written_whole(path: Path) -> Iterator[IO[bytes]]:
    """The file takes its name only once all of it is on disk."""
    partial = path.with_name(f".taskbus-{os.urandom(4).hex()}.partial")
    try:
        with partial.open("xb") as out:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield out
            out.flush()
            os.fsync(out.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _download(remote: Remote, query: dict[str, Any], out: IO[bytes]) -> tuple[int, int]:
    from rich.console import Console
    from rich.progress import Progress

    from taskbus.model.errors import SetupError
    from taskbus.model.results import ROWS_HEADER, UNFINISHED_HEADER

    console = Console(stderr=True)
    with (
        remote.client(_SILENCE_SECONDS) as client,
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        bar = progress.add_task("Reading", total=None)
        with client.download("/export", **query) as download:
            if ROWS_HEADER not in download.headers:
                raise SetupError(f"The answer from {client.url} is not an export from Taskbus.")
            rows, unfinished = int(download.headers[ROWS_HEADER]), int(download.headers[UNFINISHED_HEADER])
            # A workbook is compressed, so its rows cannot be counted as they come.
            total = None if query["format"] == "xlsx" else rows
            progress.update(bar, description=f"Writing {rows:,} rows", total=total)
            for chunk in download.chunks:
                out.write(chunk)
                progress.advance(bar, chunk.count(b"\n"))
    return rows, unfinished


def export(
    file: Path,
    *,
    rows: Literal["families", "answers"] = "families",
    batch: str | None = None,
    queue: str | None = None,
    day: date | None = None,
    timezone: str = "UTC",
    separator: Literal["comma", "semicolon"] = "comma",
    aggregate: bool = False,
    field: str | None = None,
    remote: Remote = HERE,
) -> None:
    """Write results to a CSV, XLSX or JSON Lines file.

    Parameters
    ----------
    file
        Ends in .csv, .xlsx or .jsonl. A file of that name is replaced.
    rows
        families: each piece of work, with its final result. answers: each person's answer.
    batch
        Only this batch.
    queue
        Only this queue.
    day
        Only rows last answered on this day (YYYY-MM-DD), or created on it and not answered.
    timezone
        For --day and the times in the file, such as America/Mexico_City.
    separator
        For CSV. semicolon comes with decimal commas, as Excel in Spain reads.
    aggregate
        Add the Dawid-Skene estimate of each answer, and its confidence.
    field
        The result's field that --aggregate estimates; else the whole result.
    """
    from taskbus.model.errors import SetupError

    if not (kind := _FORMATS.get(file.suffix.lower())):
        raise SetupError(f"The name {file} must end in .csv, .xlsx or .jsonl.")
    # The API reads an empty filter as none, and an unset shell variable would then export everything.
    if "" in (batch, queue):
        raise SetupError("--batch and --queue must not be empty.")
    query = {
        "format": kind,
        "rows": rows,
        "batch_id": batch,
        "queue": queue,
        "day": day,
        "timezone": timezone,
    }
    query |= {"separator": separator, "aggregate": str(aggregate).lower(), "field": field}
    try:
        with _written_whole(file.resolve()) as out:
            count, unfinished = _download(remote, query, out)
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}") from None
    print(f"Wrote {count:,} row{'s' * (count != 1)} to {file}; {unfinished:,} unfinished.")
