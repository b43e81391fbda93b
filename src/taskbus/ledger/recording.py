"""Commits journal steps exactly once, whoever sends them and however often."""

from itertools import islice

from sqlalchemy import Connection, select, text, update

from taskbus.engine.journal import Step, stream_order
from taskbus.ledger.bulk import upsert_clause, write_rows
from taskbus.ledger.figures import record_figures
from taskbus.ledger.rows import PAYLOAD_COLUMNS, Batch
from taskbus.ledger.tables import DELETED, relay_state, task, task_history, task_segment

_IDS_PER_STATEMENT = 5000
_TASK_UPSERT = upsert_clause(task, fixed=("task_id", "created_at"), kept_if_null=PAYLOAD_COLUMNS.values())
_SEGMENT_UPSERT = upsert_clause(
    task_segment,
    fixed=("task_id", "clone_of", "arrival", "clone_number"),
    kept_if_null=PAYLOAD_COLUMNS.values(),
)
# A write, so that it takes SQLite's lock as well as PostgreSQL's: two relays then commit one after the other.
_LOCK_STATE = text(
    "INSERT INTO relay_state (workspace) VALUES (:workspace) "
    "ON CONFLICT (workspace) DO UPDATE SET workspace = excluded.workspace RETURNING last_position, stream_id"
)


def _unrecorded(connection: Connection, workspace: str, steps: list[Step]) -> list[Step]:
    """Stream ids can repeat after a failover, so only its event ids prove that a step was recorded."""
    uids, history, recorded = iter({step.events[0].task_uid for step in steps}), task_history.c, set[str]()
    while group := list(islice(uids, _IDS_PER_STATEMENT)):
        query = select(history.event_id).where(history.workspace == workspace, history.task_uid.in_(group))
        recorded.update(connection.scalars(query))
    return [step for step in steps if next(step.identified_events())[0] not in recorded]


def record_steps(connection: Connection, workspace: str, entries: list[tuple[str, Step]]) -> None:
    last_position, stream_id = connection.execute(_LOCK_STATE, {"workspace": workspace}).one()
    reached = stream_order(stream_id)
    doubtful = next(
        (count for count, (at, _) in enumerate(entries) if stream_order(at) > reached), len(entries)
    )
    steps = [step for _, step in entries]
    batch = Batch(workspace, last_position)
    new_steps = _unrecorded(connection, workspace, steps[:doubtful]) + steps[doubtful:]
    for step in new_steps:
        batch.add(step)
    record_figures(connection, workspace, new_steps)

    task_rows, segment_rows = batch.state_rows()
    write_rows(connection, task, task_rows, _TASK_UPSERT)
    write_rows(connection, task_segment, segment_rows, _SEGMENT_UPSERT)
    write_rows(connection, task_history, batch.history)
    if batch.deleted:
        connection.execute(
            update(task)
            .where(task.c.workspace == workspace, task.c.uid.in_(batch.deleted))
            .values(status=DELETED)
        )
    connection.execute(
        update(relay_state)
        .where(relay_state.c.workspace == workspace)
        .values(last_position=batch.last_position, stream_id=max(stream_id, entries[-1][0], key=stream_order))
    )
