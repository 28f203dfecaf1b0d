"""Record where each URL came from, and which URLs are copies or traps."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("is_sampling", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("passages", sa.Column("weight", sa.Double(), nullable=False, server_default="1"))

    op.add_column("frontier", sa.Column("trust", sa.SmallInteger(), nullable=False, server_default="2"))
    for name in ("referrer", "suspicion", "shape"):
        op.add_column("frontier", sa.Column(name, sa.Text()))
    for name in ("fingerprint", "pending"):
        op.add_column("frontier", sa.Column(name, sa.LargeBinary()))
    for name, columns in (("shape", ["job_id", "shape", "state"]), ("fingerprint", ["fingerprint"])):
        is_set = sa.text(f"{name} IS NOT NULL")
        op.create_index(f"frontier_by_{name}", "frontier", columns, sqlite_where=is_set, postgresql_where=is_set)

    counters = ("pages", "junk", "views", "archives", "noindexed", "junk_in_a_row")
    op.create_table(
        "shapes",
        sa.Column("job_id", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in counters),
        sa.Column("is_useful", sa.Boolean(), nullable=False),
        sa.Column("is_trusted", sa.Boolean(), nullable=False),
        sa.Column("covered", sa.JSON(none_as_null=True), nullable=False),
    )
    op.create_table(
        "left_out",
        sa.Column("job_id", sa.Text(), primary_key=True),
        sa.Column("digest", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("is_too_deep", sa.Boolean(), nullable=False),
        sqlite_with_rowid=False,
    )
    if op.get_bind().dialect.name == "postgresql":  # It would try to compress each body a second time.
        op.execute("ALTER TABLE results ALTER body SET STORAGE EXTERNAL")
