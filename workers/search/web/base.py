"""What web providers share: paging, search operators, and the filters that are applied for a provider."""

import re
from abc import abstractmethod
from datetime import date
from typing import Any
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

_BUCKETS = {"web": "search", "images": "image", "videos": "video", "news": "news", "podcasts": "podcast"}  # As Kagi's.


class WebProvider(Provider[SearchRequest]):
    skipped = 0  # Hits before the wanted page that the service itself left out.

    @abstractmethod
    def takes(self) -> set[str]:
        """The filters that the service itself applies to this request."""

    def reach(self) -> int | None:
        """How far down its ranking the service can be read."""
        return None

    def main_bucket(self) -> str:
        return _BUCKETS[self.request.workflow]

    def untaken(self) -> list[str]:
        out_of_reach = self.request.page > 1 and self.end > (self.reach() or self.end)
        return [name for name in self.request.filters() if name not in self.takes()] + ["page"] * out_of_reach

    @property
    def end(self) -> int:
        """The rank of the last hit on the wanted page."""
        return self.request.page * self.request.limit

    @property
    def picture(self) -> str:
        """The metadata name of a hit's picture: in an image search it is the find itself."""
        return "image_url" if self.request.workflow == "images" else "thumbnail"

    @property
    def sifts(self) -> bool:
        """Whether filters are applied here, which thins the service's hits."""
        return not (OPERATORS | DATES).isdisjoint(self.untaken())

    @property
    def has_enough(self) -> bool:
        return self.skipped + len(self.answer.hits) >= self.end

    def count(self) -> int:
        """The number of hits to ask of a service that has no pages."""
        wanted = self.end * 3 if self.sifts else self.end
        return min(wanted, self.reach() or wanted)

    def query_with_operators(self) -> str:
        request = self.request
        sites = " OR ".join(f"site:{site}" for site in request.include_sites)
        terms = [
            request.query,
            *(f'"{word}"' for word in request.include_keywords),
            *(f"-{word}" if word.isalnum() else f'-"{word}"' for word in request.exclude_keywords),
            f"filetype:{request.file_type}" if request.file_type else "",
            *(f"-site:{site}" for site in request.exclude_sites),
            sites,
        ]
        return " ".join(filter(None, terms))

    def admits(self, hit: Hit) -> bool:
        """Sites and unwanted words are checked for every service, as engines take operators as mere hints."""
        if hit.bucket != self.main_bucket():
            return True
        request, untaken, text = self.request, self.untaken(), f"{hit.title}\n{hit.snippet}"
        host = host_of(hit.url).rstrip(".")
        if is_under(host, request.exclude_sites) or not is_under(host, request.include_sites or [host]):
            return False
        if any(_has(text, word) for word in request.exclude_keywords):
            return False
        if "include_keywords" in untaken and not all(_has(text, word) for word in request.include_keywords):
            return False
        if "file_type" in untaken:
            path = urlsplit(as_text(hit.metadata.get("image_url")) or hit.url).path
            if not path.lower().endswith(f".{request.file_type}"):
                return False
        if hit.day and DATES.intersection(untaken):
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
        answer.unapplied = [name for name in self.untaken() if name not in local]
        answer.details["applied_locally"] = [name for name in self.untaken() if name in local]
        if len(page) < self.request.limit and self.end > (self.reach() or self.end):
            self.note(f"{self.name} gives only its first {self.reach()} hits")


def plain(value: Any) -> str:
    """A title or snippet without entities and highlight marks. Other angle brackets are the page's own text."""
    return turbohtml.unescape(re.sub(r"</?(?:b|strong)>", "", as_text(value)))


def _has(text: str, keyword: str) -> bool:
    # Word edges count only between Latin letters and digits: Chinese and Thai put no spaces around words.
    words = r"\s+".join(map(re.escape, keyword.casefold().split()))
    return bool(re.search(rf"(?<![a-z0-9à-ɏ]){words}(?![a-z0-9à-ɏ])", text.casefold()))
