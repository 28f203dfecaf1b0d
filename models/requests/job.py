"""What every job's request has."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from models.requests.fields import Headers, Schema, Seconds, ShortText, Url


class Webhook(Schema):
    url: Url
    events: list[Literal["started", "page", "changed", "finished"]] = Field(default=["finished"], min_length=1)
    secret: ShortText | None = None
    """Signs each delivery. Without it, `LONGLINE_WEBHOOK_SECRET` does, or else the caller's generated secret."""
    headers: Headers = Field(default={})
    metadata: dict[ShortText, ShortText] = Field(default={}, max_length=100)
    """Sent back with each delivery."""
    style: Literal["standard", "firecrawl"] = "standard"
    """The shape of the body and its signature."""


class JobRequest(Schema):
    kind: ClassVar[str]

    timeout: Seconds = 86_400
    """Seconds from the job's start."""
    webhook: Webhook | None = None

    def start_urls(self) -> list[str]:
        """The addresses that the user named."""
        return []

    def secrets(self) -> dict[str, Any]:
        """The fields that are stored apart, shown masked, and erased when the job ends."""
        names = {"headers", "cookies", "proxy", "login", "webhook"}
        if any(action.type == "type" for action in getattr(self, "actions", ())):
            names.add("actions")  # Typed text may be a password.
        return self.model_dump(mode="json", include=names, exclude_defaults=True)
