"""Name leases as such, and record the health of hosts."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.drop_index("holds_by_job", "holds")
    op.drop_index("permits_by_hold", "permits")
    op.rename_table("holds", "leases")
    for table in ("frontier", "permits"):
        op.alter_column(table, "hold_id", new_column_name="lease_id")
    op.create_index("leases_by_job", "leases", ["job_id"])
    op.create_index("permits_by_lease", "permits", ["lease_id"])
