"""Add schedules, and what a re-crawl compares with."""

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    pass
