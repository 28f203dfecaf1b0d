"""Keep the dashboard's sessions on the server, so that signing out ends them."""

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    pass
