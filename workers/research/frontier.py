"""The pages that could be read next, and the choice among them."""

import heapq
import math
from collections.abc import Iterable

from common.urls import host_of
from common.urls.identity import identity
from models.requests.research import ResearchRequest
from workers.crawl.scope import is_asset
from workers.research.pages import Candidate, SourcePage

SITE_INDEX_SCORE = 0.35  # Above this, a page is taken for an index of the whole site, or a page of one.
INDEX_SHARE = 0.35  # The most of the budget that goes to reading indexes first.


class Frontier:
    def __init__(self, request: ResearchRequest, first_urls: Iterable[str], threshold: float) -> None:
        self._request = request
        self._threshold = threshold
        self._waiting = {identity(url): Candidate(url, depth=0) for url in first_urls}
        self._closed: set[str] = set()
        self.budget = request.max_pages
        self._index_budget = math.ceil(INDEX_SHARE * request.max_pages)

    def add_link(self, url: str, source: SourcePage) -> Candidate | None:
        """The candidate for a link of `source`, unless the link is not to be scored."""
        key, depth = identity(url), source.candidate.depth + 1
        if key in self._closed or depth > self._request.depth or is_asset(url):
            return None
        candidate = self._waiting.setdefault(key, Candidate(url, depth, is_offsite=True))
        candidate.depth = min(candidate.depth, depth)
        candidate.is_offsite = candidate.is_offsite and host_of(url) != host_of(source.result["url"])
        return candidate if candidate.depth else None

    def close(self, url: str) -> None:
        """Never offer this page again."""
        self._waiting.pop(key := identity(url), None)
        self._closed.add(key)

    def candidates(self) -> list[Candidate]:
        """The first pages that are still unread, and the links that pass the threshold."""
        return [
            candidate
            for candidate in self._waiting.values()
            if not candidate.depth or self._priority(candidate, can_follow=True) >= self._threshold
        ]

    def take(self) -> list[Candidate]:
        """The next batch. It counts against the budget even if its pages fail."""
        candidates = self.candidates()
        shallowest = min((candidate.depth for candidate in candidates), default=0)
        if self._request.order == "breadth" or shallowest == 0:
            candidates = [candidate for candidate in candidates if candidate.depth == shallowest]
        size = min(self._request.batch_size, self.budget)
        batch = heapq.nlargest(
            size, candidates, key=lambda candidate: self._priority(candidate, can_follow=size < self.budget)
        )
        if self._request.order == "best" and size < self.budget:
            # Read a site's index first, so that its links can guide how the rest of the budget is spent.
            indexes = [candidate for candidate in batch if self._is_site_index(candidate)]
            self._index_budget -= len(indexes)
            batch = indexes or batch
        self.budget -= len(batch)
        for candidate in batch:
            self.close(candidate.url)
        return batch

    def _is_site_index(self, candidate: Candidate) -> bool:
        return self._hub_score(candidate) > max(candidate.score, SITE_INDEX_SCORE)

    def _priority(self, candidate: Candidate, *, can_follow: bool) -> float:
        return max(candidate.score, self._hub_score(candidate)) if can_follow else candidate.score

    def _hub_score(self, candidate: Candidate) -> float:
        """A page's links are worth something only while there is depth and budget to follow them."""
        return candidate.hub_score if candidate.depth < self._request.depth and self._index_budget > 0 else 0
