"""Name leases as such, and record the health of hosts."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.drop_index("holds_by_job", "holds")
    op.drop_index("permits_by_hold", "permits")
    op.rename_table("holds", "leases")
    for table in ("frontier", "permits"):
        op.alter_column(table, "hold_id", new_column_name="lease_id")
    for table in ("leases", "permits"):
        op.alter_column(table, "since", new_column_name="priority")
    op.create_index("leases_by_job", "leases", ["job_id"])
    op.create_index("permits_by_lease", "permits", ["lease_id"])
    op.alter_column("jobs", "greeting", new_column_name="awaits_session")
    op.execute("UPDATE frontier SET role = 'session' WHERE role = 'greeting'")

    op.add_column("jobs", sa.Column("worker", sa.Text()))
    op.add_column("jobs", sa.Column("deferred", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("stale_depths", sa.Boolean(), nullable=False, server_default=sa.false()))
    for name in ("baselines", "outages"):
        op.add_column("jobs", sa.Column(name, sa.JSON(none_as_null=True)))
    op.execute("UPDATE jobs SET baselines = '{}', outages = '{}'")
    op.add_column("frontier", sa.Column("outages", sa.SmallInteger(), nullable=False, server_default="0"))
    op.add_column("frontier", sa.Column("stale_depth", sa.Boolean()))
    stale = sa.text("stale_depth IS NOT NULL")
    op.create_index("frontier_stale_depths", "frontier", ["job_id"], sqlite_where=stale, postgresql_where=stale)
    op.add_column("hosts", sa.Column("error", sa.Text()))

    op.execute("DELETE FROM cache")  # It may hold replies that their sites marked as private.
