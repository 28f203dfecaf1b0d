"""The pages that could be read next, and the choice among them."""

import heapq
from collections.abc import Iterable

from common.urls import host_of
from common.urls.identity import identity
from models.requests.research import ResearchRequest
from workers.crawl.scope import is_asset
from workers.research.sources import Lead, Source

GUIDE_PROMISE = 0.35  # Above this, a page is taken for a list of the whole site.


class Frontier:
    def __init__(self, request: ResearchRequest, first_urls: Iterable[str], threshold: float) -> None:
        self._request = request
        self._threshold = threshold
        self._waiting = {identity(url): Lead(url, depth=0) for url in first_urls}
        self._closed: set[str] = set()
        self.budget = request.max_pages

    def note(self, url: str, source: Source) -> Lead | None:
        """The lead for a link of `source`, unless the link is not to be scored."""
        key, depth = identity(url), source.lead.depth + 1
        if key in self._closed or depth > self._request.depth or is_asset(url):
            return None
        lead = self._waiting.setdefault(key, Lead(url, depth, is_foreign=True))
        lead.depth = min(lead.depth, depth)
        lead.is_foreign = lead.is_foreign and host_of(url) != host_of(source.result["url"])
        return lead if lead.depth else None

    def close(self, url: str) -> None:
        """Never offer this page again."""
        self._waiting.pop(key := identity(url), None)
        self._closed.add(key)

    def candidates(self) -> list[Lead]:
        """The first pages that are still unread, and the links that pass the threshold."""
        return [
            lead
            for lead in self._waiting.values()
            if not lead.depth or self._worth(lead, may_go_on=True) >= self._threshold
        ]

    def take(self) -> list[Lead]:
        """The next batch. It is charged to the budget, whatever becomes of it."""
        leads = self.candidates()
        shallowest = min((lead.depth for lead in leads), default=0)
        if self._request.order == "breadth" or shallowest == 0:
            leads = [lead for lead in leads if lead.depth == shallowest]
        size = min(self._request.batch_size, self.budget)
        batch = heapq.nlargest(size, leads, key=lambda lead: self._worth(lead, may_go_on=size < self.budget))
        if self._request.order == "best" and size < self.budget:
            # A list of the site's pages is read first, so that the budget is spent in the light of it.
            batch = [lead for lead in batch if self._is_guide(lead)] or batch
        self.budget -= len(batch)
        for lead in batch:
            self.close(lead.url)
        return batch

    def _is_guide(self, lead: Lead) -> bool:
        return lead.depth < self._request.depth and lead.promise > max(lead.score, GUIDE_PROMISE)

    def _worth(self, lead: Lead, *, may_go_on: bool) -> float:
        """A page's links are worth something only while there is depth and budget to follow them."""
        return max(lead.score, lead.promise) if may_go_on and lead.depth < self._request.depth else lead.score
