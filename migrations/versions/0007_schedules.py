"""Add schedules, and note on each job which schedule started it."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "schedules",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text),
        sa.Column("trusted", sa.Boolean, nullable=False),
        sa.Column("revoked", sa.Boolean, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("cron", sa.Text, nullable=False),
        sa.Column("timezone", sa.Text, nullable=False),
        sa.Column("keep_runs", sa.Integer, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("updated_at", sa.Double, nullable=False),
        sa.Column("monitor_id", sa.Text),
        sa.Column("monitor", sa.JSON(none_as_null=True)),
        sa.Column("request", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("full_request", sa.JSON(none_as_null=True)),
    )
    op.create_index("schedules_due", "schedules", ["due_at"])
    op.create_index("schedules_by_owner", "schedules", ["owner", "created_at"])
    op.create_index("schedules_by_monitor", "schedules", ["monitor_id"])
    op.add_column("jobs", sa.Column("schedule_id", sa.Text))
    op.add_column("jobs", sa.Column("scheduled_for", sa.Double))
    op.add_column("jobs", sa.Column("manual", sa.Boolean))
    op.create_index("jobs_by_schedule", "jobs", ["schedule_id", "created_at"])
