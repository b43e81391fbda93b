"""Reads `task_history` as events."""

from itertools import accumulate
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Row, select

from taskbus.ledger.tables import relay_state, task, task_history
from taskbus.model import limits
from taskbus.model.events import Event

_read_details = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class RecordedEvent(NamedTuple):
    position: int  # counts a workspace's events from 1, in order and without gaps
    task_uid: int
    event: Event


def recorded_event(row: Row[Any]) -> RecordedEvent:
    data = _read_details(row.data) if row.data else {}
    for name, text in (
        ("worker", row.worker_profile),
        ("workPackage", row.work_package),
        ("result", row.result),
    ):
        if text is not None:
            data[name] = msgspec.Raw(text)
    event = Event(
        event_id=row.event_id,
        type=row.type,
        at=row.at,
        task_id=row.task_id,
        segment_id=row.segment_id,
        worker_id=row.worker_id,
        actor=row.actor,
        task_status=row.task_status,
        segment_status=row.segment_status,
        data=data,
    )
    return RecordedEvent(row.position, row.task_uid, event)


def read_events(
    connection: Connection, workspace: str, after: int, limit: int, task_uid: int | None = None
) -> tuple[list[RecordedEvent], bool]:
    """The events past a position, cut short if they are large, and whether more follow."""
    history = task_history.c
    wanted = [history.workspace == workspace, history.position > after]
    if task_uid is not None:
        wanted.append(history.task_uid == task_uid)
    sizes = connection.execute(
        select(history.position, history.size).where(*wanted).order_by(history.position).limit(limit + 1)
    ).all()
    if not sizes:
        return [], False
    count = max(1, sum(total <= limits.PAGE_BYTES for total in accumulate(size for _, size in sizes[:limit])))
    rows = connection.execute(
        select(task_history)
        .where(*wanted, history.position <= sizes[count - 1].position)
        .order_by(history.position)
    )
    return [recorded_event(row) for row in rows], len(sizes) > count


def last_position(connection: Connection, workspace: str) -> int:
    return (
        connection.scalar(select(relay_state.c.last_position).where(relay_state.c.workspace == workspace))
        or 0
    )


def latest_uid(connection: Connection, workspace: str, task_id: str) -> int | None:
    """A deleted id can be used again; its history is that of the latest task to have it."""
    query = select(task.c.uid).where(task.c.workspace == workspace, task.c.task_id == task_id)
    return max(connection.scalars(query), default=None)
