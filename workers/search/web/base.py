"""What web providers share: paging, search operators, and the filters that are applied for a provider."""

import re
import sys
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from datetime import date
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import urlsplit

import turbohtml

from common.urls import host_of
from models.requests.search import SearchRequest, is_under
from workers.search.hit import Hit, as_text
from workers.search.provider import Provider

SITES = {"include_sites", "exclude_sites"}
DATES = {"after", "before", "time_range"}
OPERATORS = {*SITES, "include_keywords", "exclude_keywords", "file_type"}
MAX_CALLS = 10  # For one search, where a provider gives its hits a page at a time.

_BANG = re.compile(r'(?<!\S)(?:[!\\][^\s"]*|[^\s"]+!(?!\S))')

_BUCKETS = {"web": "search", "images": "image", "videos": "video", "news": "news", "podcasts": "podcast"}  # As Kagi's.


class WebProvider(Provider[SearchRequest]):
    skipped = 0  # Hits before the wanted page that the service itself left out.
    max_query_chars: ClassVar[int] = sys.maxsize
    max_query_words: ClassVar[int] = sys.maxsize
    has_bangs: ClassVar[bool] = False  # Whether a word such as `!pip` sends the search elsewhere.

    @abstractmethod
    def takes(self) -> set[str]:
        """The filters that the service itself applies to this request."""

    def max_hits(self) -> int | None:
        """The most hits that the service gives for one query, over all its pages."""
        return None

    def main_bucket(self) -> str:
        return _BUCKETS[self.request.workflow]

    def unsupported(self) -> list[str]:
        names = [name for name in self.request.filters() if name not in self.takes()]
        if self.request.page > 1 and self.end > (self.max_hits() or self.end):
            names.append("page")
        if self.query != self._escaped(self.request.query):
            names.append("query")
        return names

    @property
    def end(self) -> int:
        """The rank of the last hit on the wanted page."""
        return self.request.page * self.request.limit

    @property
    def picture(self) -> str:
        """The metadata name of a hit's picture: the result itself in an image search, and otherwise a thumbnail."""
        return "image_url" if self.request.workflow == "images" else "thumbnail"

    @property
    def filters_locally(self) -> bool:
        """Whether we apply some filters ourselves, and so need spare hits from the service."""
        return not (OPERATORS | DATES).isdisjoint(self.unsupported())

    def count(self) -> int:
        """The number of hits to ask of a service that has no pages."""
        wanted = self.end * 3 if self.filters_locally else self.end
        return min(wanted, self.max_hits() or wanted)

    async def read_pages(self, fetch: Callable[[int], Awaitable[list[Hit]]]) -> None:
        """For a service whose pages have no fixed size: read from its page 1 until the wanted hits are in."""
        seen: set[str] = set()
        for number in range(1, MAX_CALLS + 1):
            identities = {hit.identity for hit in await fetch(number)}
            ranking = [hit for hit in self.answer.hits if hit.bucket == self.main_bucket()]
            if len(ranking) >= self.end or identities <= seen:
                return
            seen |= identities
        self.note(f"only its first {MAX_CALLS} pages were read")

    @cached_property
    def query(self) -> str:
        """The query as the service can take it: a longer one loses its last words."""
        query = self._escaped(self.request.query)
        if self._fits(query):
            return query
        words = query[: self.max_query_chars + 1].split()
        return " ".join((words[:-1] or words)[: self.max_query_words])[: self.max_query_chars]

    @cached_property
    def operators(self) -> dict[str, str]:
        """The filters as search operators, by name. Those that would make the query too long are left out."""
        request = self.request
        wanted = {
            "include_keywords": " ".join(f'"{word}"' for word in request.include_keywords),
            "exclude_keywords": " ".join(f"-{w}" if w.isalnum() else f'-"{w}"' for w in request.exclude_keywords),
            "file_type": f"filetype:{request.file_type}" if request.file_type else "",
            "exclude_sites": " ".join(f"-site:{site}" for site in request.exclude_sites),
            "include_sites": " OR ".join(f"site:{site}" for site in request.include_sites),
        }
        kept: dict[str, str] = {}
        for name, text in wanted.items():
            if text and self._fits(" ".join([self.query, *kept.values(), self._escaped(text)])):
                kept[name] = self._escaped(text)
        return kept

    def query_with_operators(self) -> str:
        return " ".join([self.query, *self.operators.values()])

    def _fits(self, query: str) -> bool:
        return len(query) <= self.max_query_chars and len(query.split()) <= self.max_query_words

    def _escaped(self, text: str) -> str:
        return _BANG.sub(r"'\g<0>'", text) if self.has_bangs else text

    def accepts(self, hit: Hit) -> bool:
        """Apply the filters that the service lacks. Engines may ignore operators, so always check sites and words."""
        if hit.bucket != self.main_bucket():
            return True
        request, unsupported, text = self.request, self.unsupported(), f"{hit.title}\n{hit.snippet}"
        host = host_of(hit.url).rstrip(".")
        if is_under(host, request.exclude_sites) or not is_under(host, request.include_sites or [host]):
            return False
        if any(_has(text, word) for word in request.exclude_keywords):
            return False
        if "include_keywords" in unsupported and not all(_has(text, word) for word in request.include_keywords):
            return False
        if "file_type" in unsupported:
            path = urlsplit(as_text(hit.metadata.get("image_url")) or hit.url).path
            if not path.lower().endswith(f".{request.file_type}"):
                return False
        if hit.day and DATES.intersection(unsupported):
            return (request.earliest() or date.min) <= hit.day <= (request.before or date.max)
        return True

    def finish(self) -> None:
        answer, main = self.answer, self.main_bucket()
        ranking = [hit for hit in answer.hits if hit.bucket == main]
        page = ranking[self.end - self.request.limit - self.skipped :]
        # A first page keeps its spare hits, which help fusion. On later ones they would come again.
        answer.hits = (page if self.request.page == 1 else page[: self.request.limit]) + [
            hit for hit in answer.hits if hit.bucket != main
        ]
        local = OPERATORS | (DATES if all(hit.day for hit in page) else set())
        answer.unapplied = [name for name in self.unsupported() if name not in local]
        answer.details["applied_locally"] = [name for name in self.unsupported() if name in local]
        if "query" in answer.unapplied:
            self.note(f"{self.name} takes no query this long, so its end was cut off")
        if len(page) < self.request.limit and self.end > (self.max_hits() or self.end):
            self.note(f"{self.name} gives only its first {self.max_hits()} hits")


def plain(value: Any) -> str:
    """A title or snippet without entities and highlight marks. Other angle brackets are the page's own text."""
    return turbohtml.unescape(re.sub(r"</?(?:b|strong)>", "", as_text(value)))


def _has(text: str, keyword: str) -> bool:
    # Word edges count only between Latin letters and digits: Chinese and Thai put no spaces around words.
    words = r"\s+".join(map(re.escape, keyword.casefold().split()))
    return bool(re.search(rf"(?<![a-z0-9à-ɏ]){words}(?![a-z0-9à-ɏ])", text.casefold()))
