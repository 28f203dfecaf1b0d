"""What a search or research job is given, and what it gives back. One worker runs such a job from start to end."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from common.providers import Providers
from common.settings import Settings
from common.times import timestamp
from workers.document import Document, Page


@dataclass
class QueryJob:
    settings: Settings
    providers: Providers
    read: Callable[[str], Awaitable[tuple[Document, Page]]]  # Guarded and robots-aware; raises `PageError`.
    deadline: float  # On the clock of `time.time()`. Return what there is by then.
    count: Callable[[str], None] = lambda _: None  # Adds one to a metric.


@dataclass
class QueryOutput:
    results: list[dict[str, Any]]  # In their final order. Each has the fields of `models.results.Result`.
    summary: dict[str, Any] = field(default_factory=dict)
    stop_reason: str | None = None  # Makes the job partial: `max_pages`, `timeout` or `provider_failed`.


def page_result(document: Document, page: Page) -> dict[str, Any]:
    """The result fields of a page that was read."""
    return {
        "url": document.url,
        "status_code": document.status_code,
        "rendered": document.rendered,
        "title": page.title,
        "metadata": page.metadata | ({"cached_at": timestamp(document.cached_at)} if document.cached_at else {}),
        **page.formats,
    }
