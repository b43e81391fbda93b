"""Figures of queues and workers."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _create_by_minute(name: str, owner: str, **figures: type[sa.Text | sa.Integer]) -> None:
    op.create_table(
        name,
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column(owner, sa.Text(), nullable=False),
        sa.Column("minute", sa.Integer(), nullable=False),
        *(sa.Column(column, kind, nullable=False) for column, kind in figures.items()),
        sa.PrimaryKeyConstraint("workspace", owner, "minute"),
    )
    op.create_index(f"{name}_by_minute", name, ["workspace", "minute"])


def upgrade() -> None:
    op.create_table(
        "queue_total",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("queue_key", sa.Text(), nullable=False),
        sa.Column("minute", sa.Integer(), nullable=False),
        sa.Column("tally", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("workspace", "queue_key"),
    )
    _create_by_minute("queue_baseline", "queue_key", tally=sa.Text)
    _create_by_minute(
        "queue_minute", "queue_key", created=sa.Integer, assigned=sa.Integer, completed=sa.Integer
    )
    _create_by_minute(
        "worker_minute", "worker_id", completed=sa.Integer, timed=sa.Integer, handling_millis=sa.BigInteger
    )
