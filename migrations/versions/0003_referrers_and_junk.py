"""Record where each URL came from, and which URLs are copies or traps."""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    pass
