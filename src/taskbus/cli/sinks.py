import json as json_text
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from cyclopts import App

from taskbus.cli.remote import Remote

app = App(name="sinks", help="See how delivery to sinks stands, and deal with parked events.")
HERE = Remote()


def _path(sink: str, action: str) -> str:
    return f"/sinks/{quote(sink, safe='')}/{action}"


def _every(remote: Remote, path: str) -> Iterator[dict[str, Any]]:
    cursor = ""
    while cursor is not None:
        page = remote.request("GET", path, params={"limit": 1000, "cursor": cursor})
        yield from page["items"]
        cursor = page["nextCursor"]


def _show(items: list[dict[str, Any]], json: bool, if_none: str, **headings: str) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    if json or not items:
        print(json_text.dumps(items) if json else if_none)
        return
    table = Table(*(Column(heading, overflow="fold") for heading in headings.values()), box=None)
    for item in items:
        table.add_row(*("" if item[field] is None else str(item[field]) for field in headings))
    console = Console(markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 400
    console.print(table)


@app.command
def status(*, json: bool = False, remote: Remote = HERE) -> None:
    """Show each sink's state, backlog and last error."""
    counts = {field: field.title() for field in ("state", "backlog", "retrying", "parked", "delivered")}
    sinks = list(_every(remote, "/sinks"))
    _show(sinks, json, "No sinks are configured.", name="Sink", **counts, lastError="Last error")


@app.command
def parked(sink: str, *, json: bool = False, remote: Remote = HERE) -> None:
    """List a sink's parked events, oldest first."""
    events = list(_every(remote, _path(sink, "parked")))
    _show(events, json, "Nothing is parked.", eventId="Event", taskId="Task", type="Type", error="Error")


@app.command
def replay(sink: str | None = None, *, task: str | None = None, remote: Remote = HERE) -> None:
    """Send parked events again, each followed by the events that waited behind it.

    Parameters
    ----------
    sink
        Every sink, if left out.
    task
        Only this task's parked event.
    """
    for name in [each["name"] for each in _every(remote, "/sinks")] if sink is None else [sink]:
        count = remote.request("POST", _path(name, "replay"), json={"taskId": task})["events"]
        print(f"{name}: replaying {count} parked event(s).")


@app.command
def discard(sink: str, event_id: str | None = None, *, all: bool = False, remote: Remote = HERE) -> None:
    """Give up a parked event, so that its task's later events go on.

    Parameters
    ----------
    event_id
        As `sinks parked` shows it.
    all
        Give up every parked event of the sink instead.
    """
    count = remote.request("POST", _path(sink, "discard"), json={"eventId": event_id, "all": all})["events"]
    print(f"{sink}: discarded {count} parked event(s).")
