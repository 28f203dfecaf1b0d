"""A provider's reply, its errors, and server-sent events."""

import re
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import turbohtml

from models.errors import Upstream


class ProviderError(Upstream):
    def __init__(
        self,
        code: str,
        message: str,
        *,
        status: int | None = None,
        retryable: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(code, message, retry_after=retry_after)
        self.status = status
        self.retryable = retryable


@dataclass
class ProviderReply:
    url: str  # Without the query.
    status: int
    headers: Mapping[str, str]
    text: str = ""
    data: Any = None  # The body, if it is JSON.
    events: list[tuple[str, Any]] = field(default_factory=list)  # The name and JSON data of each server-sent event.

    def error_text(self) -> str:
        """What the provider says went wrong."""
        if message := explain(self.data):
            return message
        if "html" in self.headers.get("Content-Type", ""):
            part = turbohtml.parse(self.text[:100_000]).select_one("title, body")
            return part.text if part else ""
        return self.text

    def number(self, header: str) -> float | None:
        value = self.headers.get(header, "").strip()
        return float(value) if re.fullmatch(r"\d{1,15}(\.\d+)?", value) else None


def explain(error: Any) -> str:
    """The codes and messages in an error body. Each provider nests them differently, under the same few names."""
    if isinstance(error, dict):
        names = ("code", "tag", "error", "location", "message", "msg", "detail", "errors")
        return ": ".join(filter(None, (explain(error.get(name)) for name in names)))
    if isinstance(error, list):
        return "; ".join(filter(None, map(explain, error)))
    return error if isinstance(error, str) else ""


async def server_events(chunks: AsyncIterator[bytes]) -> AsyncIterator[tuple[str, str]]:
    """The name and data of each server-sent event. One line may be megabytes long."""
    name, data = "message", list[str]()
    async for line in _lines(chunks):
        label, _, value = line.rstrip("\r").partition(":")
        if label == "event":
            name = value.strip()
        elif label == "data":
            data.append(value)
        elif not label and not value:
            if data:
                yield name, "\n".join(data)
            name, data = "message", []


async def _lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[str]:
    pending = bytearray()
    async for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield (pending + end).decode(errors="replace")
            pending.clear()
        pending += rest
    yield pending.decode(errors="replace")
    yield ""
