"""`longline webhook-secret`."""

from cli.connect import connect
from cli.output.terminal import show
from models.errors import Precondition


def secret() -> None:
    """Print the secret that signs your webhooks, unless they name one of their own."""
    with connect() as client:
        found = client.get("/v1/webhook-secret")["secret"]
    if not found:
        raise Precondition("operators_secret", "LONGLINE_WEBHOOK_SECRET signs them, and its value is never shown")
    show(found)
