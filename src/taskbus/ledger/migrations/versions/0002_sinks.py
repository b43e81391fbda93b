"""Where each sink stands."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "sink_cursor",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("sink", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("claim", sa.Text()),
        sa.Column("delivered", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("last_delivered_at", sa.Double()),
        sa.Column("down_since", sa.Double()),
        sa.Column("last_error", sa.Text()),
        sa.Column("last_error_at", sa.Double()),
        sa.PrimaryKeyConstraint("workspace", "sink"),
    )
    op.create_table(
        "sink_pending",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("sink", sa.Text(), nullable=False),
        sa.Column("task_id", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("earliest_at", sa.Double(), nullable=False),
        sa.Column("first_failed_at", sa.Double()),
        sa.Column("error", sa.Text()),
        sa.PrimaryKeyConstraint("workspace", "sink", "task_id"),
    )
    by_state = ["workspace", "sink", "state"]
    op.create_index("sink_pending_by_due", "sink_pending", [*by_state, "due_at", "position"])
    op.create_index("sink_pending_by_attempts", "sink_pending", [*by_state, "attempts", "position"])
