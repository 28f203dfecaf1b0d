"""What a search or research job is given, and what it gives back. One worker runs such a job from start to end."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from common.providers import Providers
from common.settings import Settings
from workers.document import Document, Page
from workers.fetch.redirects import Admit


@dataclass
class QueryJob:
    settings: Settings
    providers: Providers
    read: Callable[[str], Awaitable[tuple[Document, Page]]]  # Guarded and robots-aware; raises `PageError`.
    fetch: Callable[[str, Admit], Awaitable[Document]]  # The same, over plain HTTP and without extraction.
    deadline: float  # On the clock of `time.time()`. Return what there is by then.
    count: Callable[[str], None] = lambda _: None  # Adds one to a metric.
    # Takes results that have a `score`. If the job is cancelled, they are what it has to show.
    keep: Callable[[list[dict[str, Any]]], None] = lambda _: None


@dataclass
class QueryOutput:
    results: list[dict[str, Any]]  # In their final order. Each has the fields of `models.results.Result`.
    summary: dict[str, Any] = field(default_factory=dict)
    stop_reason: str | None = None  # Makes the job partial: `max_pages`, `timeout` or `provider_failed`.
