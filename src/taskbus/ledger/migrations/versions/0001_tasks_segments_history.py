"""Tasks, their segments and their history."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

MOMENT = sa.DateTime(timezone=True).with_variant(sa.Text(), "sqlite")


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def upgrade() -> None:
    op.create_table(
        "ledger_identity", sa.Column("id", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("id")
    )
    op.create_table(
        "relay_state",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("last_position", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("stream_id", sa.Text(), server_default="0-0", nullable=False),
        sa.Column("retired_finished_at", MOMENT),
        sa.Column("retired_uid", sa.BigInteger()),
        sa.PrimaryKeyConstraint("workspace"),
    )
    op.create_table(
        "task",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("uid", sa.BigInteger(), nullable=False),
        sa.Column("task_id", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("queue_key", sa.Text(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("batch_id", sa.Text()),
        sa.Column("reference", sa.Text()),
        sa.Column("reference_digest", sa.Text()),
        sa.Column("not_before", MOMENT),
        sa.Column("due_at", MOMENT),
        sa.Column("overdue_at", MOMENT),
        sa.Column("finished_at", MOMENT),
        sa.Column("summary", sa.Text()),
        sa.Column("work_package", sa.Text()),
        sa.Column("expected", sa.Text()),
        sa.PrimaryKeyConstraint("workspace", "uid"),
    )
    op.create_index(
        "task_by_batch", "task", ["workspace", "batch_id", "status", "uid"], **_where("batch_id IS NOT NULL")
    )
    op.create_index(
        "task_by_finish", "task", ["workspace", "finished_at", "uid"], **_where("finished_at IS NOT NULL")
    )
    op.create_index("task_by_id", "task", ["workspace", "task_id", "uid"])
    op.create_index(
        "task_by_overdue",
        "task",
        ["workspace", "uid"],
        **_where("overdue_at IS NOT NULL AND finished_at IS NULL"),
    )
    op.create_index("task_by_queue", "task", ["workspace", "queue_key", "status", "uid"])
    op.create_index(
        "task_by_reference",
        "task",
        ["workspace", "reference_digest", "uid"],
        **_where("reference_digest IS NOT NULL"),
    )
    op.create_index("task_by_status", "task", ["workspace", "status", "uid"])
    op.create_table(
        "task_history",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("task_uid", sa.BigInteger(), nullable=False),
        sa.Column("task_id", sa.Text(), nullable=False),
        sa.Column("segment_id", sa.Text()),
        sa.Column("worker_id", sa.Text()),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("task_status", sa.Text()),
        sa.Column("segment_status", sa.Text()),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("data", sa.Text()),
        sa.Column("worker_profile", sa.Text()),
        sa.Column("work_package", sa.Text()),
        sa.Column("result", sa.Text()),
        sa.PrimaryKeyConstraint("workspace", "position"),
    )
    op.create_index("task_history_by_task", "task_history", ["workspace", "task_uid", "position"])
    op.create_table(
        "task_segment",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("task_uid", sa.BigInteger(), nullable=False),
        sa.Column("segment_id", sa.Text(), nullable=False),
        sa.Column("task_id", sa.Text(), nullable=False),
        sa.Column("clone_of", sa.Text()),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("clone_number", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("roles", sa.Text(), nullable=False),
        sa.Column("branch", sa.Text()),
        sa.Column("score_above", sa.Double()),
        sa.Column("worker_id", sa.Text()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("assigned_at", MOMENT),
        sa.Column("completed_at", MOMENT),
        sa.Column("correct", sa.Boolean()),
        sa.Column("decision", sa.Text()),
        sa.Column("worker_ban_list", sa.Text()),
        sa.Column("inherits", sa.Text()),
        sa.Column("summary", sa.Text()),
        sa.Column("work_package", sa.Text()),
        sa.Column("expected", sa.Text()),
        sa.Column("result", sa.Text()),
        sa.Column("final_result", sa.Text()),
        sa.Column("agreement", sa.Text()),
        sa.PrimaryKeyConstraint("workspace", "task_uid", "segment_id"),
    )
    op.execute(f"INSERT INTO ledger_identity (id) VALUES ('{secrets.token_hex(8)}')")
