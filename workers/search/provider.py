"""The interface of every search provider."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

import aiohttp

from common.providers import Providers
from models.errors import LonglineError
from models.requests.search import LookupRequest
from workers.search.client import Client, present
from workers.search.hit import Hit

R = TypeVar("R", bound=LookupRequest)


@dataclass
class Answer:
    """One provider's hits, error and timing."""

    name: str
    hits: list[Hit] = field(default_factory=list)
    error: LonglineError | None = None  # If there are hits too, they are incomplete.
    trace_id: str | None = None
    ms: int = 0
    unapplied: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return bool(self.error and not self.hits)

    def describe(self) -> dict[str, Any]:
        error = self.error and {**self.error.describe(), "status": getattr(self.error, "status", None)}
        return {
            "status": "failed" if self.failed else "partial" if self.error else "ok",
            "hits": len(self.hits),
            "ms": self.ms,
            "trace_id": self.trace_id,
            "error": error,
            **present({"notes": self.notes[:10], **self.details}),
        }


class Provider(Client, ABC, Generic[R]):
    """An instance serves one search."""

    bucket: ClassVar[str]

    def __init__(self, session: aiohttp.ClientSession, providers: Providers, request: R) -> None:
        super().__init__(session, providers)
        self.request = request
        self.answer = Answer(self.name)

    @abstractmethod
    async def search(self) -> None:
        """Ask the service, and pass its hits to `found`, best first. Hits passed before an error are kept."""

    def found(self, hits: Iterable[Hit]) -> None:
        known = {(hit.bucket, hit.identity) for hit in self.answer.hits}
        for hit in hits:
            hit.bucket = hit.bucket or self.main_bucket()
            if not hit.url:
                self.answer.details["invalid_urls"] = self.answer.details.get("invalid_urls", 0) + 1
            elif (hit.bucket, hit.identity) not in known and self.accepts(hit):
                known.add((hit.bucket, hit.identity))
                self.answer.hits.append(hit)

    def note(self, text: str) -> None:
        if (line := self.sanitize(text)) and line not in self.answer.notes:
            self.answer.notes.append(line)

    def main_bucket(self) -> str:
        return self.bucket

    def accepts(self, hit: Hit) -> bool:
        return True

    def unsupported(self) -> list[str]:
        """The request's options that the service itself cannot apply."""
        return []

    def finish(self) -> None:
        """Finish the answer after the last call, whether or not that failed."""

    async def ask(self, deadline: float) -> Answer:
        start = time.monotonic()
        try:
            async with self.time_limit(min(self.request.search_timeout, deadline - time.time())):
                await self.search()
        except LonglineError as error:
            self.answer.error = error
        self.finish()
        self.answer.trace_id = self.trace_id
        self.answer.ms = round((time.monotonic() - start) * 1_000)
        return self.answer
