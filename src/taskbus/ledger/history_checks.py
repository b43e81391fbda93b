"""What must hold of a workspace's history. The database does the counting, so memory stays small."""

from sqlalchemy import Connection, exists, func, select

from taskbus.engine.audit.findings import MOST_FINDINGS, Findings
from taskbus.ledger.events import last_position
from taskbus.ledger.sink_tables import sink_cursor
from taskbus.ledger.tables import task_history, task_segment

_event, _segment = task_history.c, task_segment.c


def _check_positions(connection: Connection, workspace: str, findings: Findings) -> None:
    """Positions are a primary key, so their count and both ends rule out gaps."""
    last = last_position(connection, workspace)
    count, lowest, highest = connection.execute(
        select(func.count(), func.min(_event.position), func.max(_event.position)).where(
            _event.workspace == workspace
        )
    ).one()
    if (count, lowest or 1, highest or 0) != (last, 1, last):
        findings.add(
            f"The history should have positions 1 to {last} without gaps, "
            f"but has {count} events from {lowest} to {highest}"
        )
    cursor = sink_cursor.c
    for sink in connection.scalars(
        select(cursor.sink).where(cursor.workspace == workspace, cursor.position > last)
    ):
        findings.add(f"Sink {sink!r} stands past the end of the history")


def check_history(connection: Connection, workspace: str, findings: Findings) -> None:
    _check_positions(connection, workspace, findings)
    ours, is_completion = _event.workspace == workspace, _event.type == "segment.completed"
    has_completion = exists().where(
        ours, _event.task_uid == _segment.task_uid, _event.segment_id == _segment.segment_id, is_completion
    )
    faults = {
        "Event {!r} is in the history more than once": select(_event.event_id)
        .where(ours)
        .group_by(_event.event_id)
        .having(func.count() > 1),
        "Segment {!r} was completed more than once": select(_event.segment_id)
        .where(ours, is_completion)
        .group_by(_event.task_uid, _event.segment_id)
        .having(func.count() > 1),
        "Segment {!r} is completed, but the history does not show it": select(_segment.segment_id).where(
            _segment.workspace == workspace, _segment.status == "completed", ~has_completion
        ),
    }
    for wording, query in faults.items():
        for id in connection.scalars(query.limit(MOST_FINDINGS)):
            findings.add(wording.format(id))
