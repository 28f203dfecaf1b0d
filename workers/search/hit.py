"""One thing that a provider found."""

import re
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any

from common.urls import folded, parse_url
from common.urls.identity import identity
from workers.search.client import present

TITLE_LENGTH = 1_000
SNIPPET_LENGTH = 4_000


@dataclass
class Hit:
    """Takes a provider's values as they come. An invalid URL becomes empty, and such a hit is left out later."""

    url: str
    title: str = ""
    snippet: str = ""
    published: str | None = None
    bucket: str = ""  # Empty means the main results. Kagi adds other buckets.
    metadata: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)  # Extra result fields of code and docs hits.
    identity: str = ""  # Hits with the same identity are merged. By default, the page and image URLs.
    providers: list[str] = field(default_factory=list)
    score: float = 0

    def __post_init__(self) -> None:
        self.url = web_url(self.url)
        self.title = " ".join(as_text(self.title).split())[:TITLE_LENGTH]
        self.snippet = as_text(self.snippet)[:SNIPPET_LENGTH]
        self.metadata = present(self.metadata)
        given, self.published = self.published, _timestamp(self.published)
        if as_text(given) and not self.published:
            self.metadata["age"] = given
        self.identity = self.identity or f"{page_identity(self.url)} {self.metadata.get('image_url', '')}"

    @property
    def day(self) -> date | None:
        return date.fromisoformat(self.published[:10]) if self.published else None

    def result(self, rank: int) -> dict[str, Any]:
        return {
            "url": self.url,
            "title": self.title,
            "rank": rank,
            "snippet": self.snippet,
            "providers": self.providers,
            "published": self.published,
            "bucket": self.bucket,
            "score": round(self.score, 6),
            "metadata": self.metadata,
            **self.fields,
        }


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def web_url(value: Any) -> str:
    """The normal form of an absolute http or https URL with no credentials; otherwise empty."""
    try:
        return parse_url(value) if re.match(r"\s*https?://", as_text(value), re.I) else ""
    except ValueError:
        return ""


def page_identity(url: str) -> str:
    """A URL without what providers spell differently for one page: scheme, `www.`, last slash, tracking and anchor."""
    return folded(identity(url))


def _timestamp(value: Any) -> str | None:
    """An ISO 8601 day, or a time in UTC."""
    try:
        moment = datetime.fromisoformat(as_text(value))
        if len(value) <= 10:
            return moment.date().isoformat()
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat().replace("+00:00", "Z")
    except (ValueError, OverflowError):
        return None
