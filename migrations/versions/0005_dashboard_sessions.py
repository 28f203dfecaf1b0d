"""Keep the dashboard's sessions on the server, so that signing out ends them, and let passages know their place."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "sessions",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("key_id", sa.Text()),
        sa.Column("operator_proof", sa.Text()),
        sa.Column("expires_at", sa.Double(), nullable=False),
    )
    # Stored passages lack their `offset`. A job's next search builds its index again from its results.
    op.execute("DELETE FROM passage_words")
    op.execute("DELETE FROM passages")
    op.execute("UPDATE jobs SET indexed_seq = 0")
