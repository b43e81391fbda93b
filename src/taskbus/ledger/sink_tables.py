"""Where each sink stands. Times are seconds since 1970."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, Table, Text

from taskbus.ledger.tables import metadata

sink_cursor = Table(
    "sink_cursor",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("sink", Text, primary_key=True),
    # Every event up to here is delivered, unwanted, or covered by its task's row in `sink_pending`.
    Column("position", BigInteger, nullable=False),
    # Changes whenever a process takes the sink over, which shuts out the one before.
    Column("claim", Text),
    Column("delivered", BigInteger, nullable=False, server_default="0"),
    Column("last_delivered_at", Double),
    Column("down_since", Double),
    Column("last_error", Text),
    Column("last_error_at", Double),
)

# By task id rather than uid: a receiver knows only the id, so a reused id must keep its order too.
sink_pending = Table(
    "sink_pending",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("sink", Text, primary_key=True),
    Column("task_id", Text, primary_key=True),
    # The task's events from here on are undelivered.
    Column("position", BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    # For a parked event, when it was parked.
    Column("due_at", Double, nullable=False),
    # A probe may come before `due_at`, but not before this.
    Column("earliest_at", Double, nullable=False),
    Column("first_failed_at", Double),
    Column("error", Text),
    Index("sink_pending_by_due", "workspace", "sink", "state", "due_at", "position"),
    Index("sink_pending_by_attempts", "workspace", "sink", "state", "attempts", "position"),
)
