"""Finds tasks whose retention has passed, so that Redis needs no index of finished work."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, literal, select, tuple_, update

from taskbus.ledger.tables import Moment, relay_state, task


class Finished(NamedTuple):
    finished_at: datetime
    uid: int
    task_id: str


def next_to_retire(connection: Connection, workspace: str, before: datetime, limit: int) -> list[Finished]:
    state, order = relay_state.c, (task.c.finished_at, task.c.uid)
    done = connection.execute(
        select(state.retired_finished_at, state.retired_uid).where(state.workspace == workspace)
    ).first()
    query = select(*order, task.c.task_id).where(task.c.workspace == workspace, task.c.finished_at < before)
    if done and done.retired_uid is not None:
        query = query.where(
            tuple_(*order) > tuple_(literal(done.retired_finished_at, Moment()), literal(done.retired_uid))
        )
    return [Finished(*row) for row in connection.execute(query.order_by(*order).limit(limit))]


def mark_retired(connection: Connection, workspace: str, last: Finished) -> None:
    progress = update(relay_state).where(relay_state.c.workspace == workspace)
    connection.execute(progress.values(retired_finished_at=last.finished_at, retired_uid=last.uid))
