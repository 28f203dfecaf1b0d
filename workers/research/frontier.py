"""The pages that could be read next, and the choice among them."""

import heapq
import mimetypes
from collections.abc import Iterable

from models.requests import ResearchRequest
from models.urls import host_of
from workers.research.sources import Lead, Source


class Frontier:
    def __init__(self, request: ResearchRequest, first_urls: Iterable[str], threshold: float) -> None:
        self._request = request
        self._threshold = threshold
        self._waiting = {url: Lead(url, depth=0) for url in (url.partition("#")[0] for url in first_urls)}
        self._closed: set[str] = set()
        self.budget = request.max_pages

    def note(self, url: str, source: Source) -> Lead | None:
        """The lead for a link of `source`, unless it is not to be followed."""
        depth = source.lead.depth + 1
        if url in self._closed or depth > self._request.depth:
            return None
        lead = self._waiting.get(url)
        if lead is None:
            if not _may_be_text(url):
                return None
            lead = self._waiting[url] = Lead(url, depth, is_foreign=True)
        lead.depth = min(lead.depth, depth)
        lead.is_foreign = lead.is_foreign and host_of(url) != host_of(source.result["url"])
        return lead if lead.depth else None

    def close(self, url: str) -> None:
        """Never offer this URL again."""
        self._waiting.pop(url, None)
        self._closed.add(url)

    def candidates(self) -> list[Lead]:
        """The first pages that are still unread, and the links that pass the threshold."""
        return [lead for lead in self._waiting.values() if not lead.depth or self._worth(lead) >= self._threshold]

    def take(self) -> list[Lead]:
        """The next batch. It is charged to the budget, whatever becomes of it."""
        leads = self.candidates()
        shallowest = min((lead.depth for lead in leads), default=0)
        if self._request.order == "breadth" or shallowest == 0:
            leads = [lead for lead in leads if lead.depth == shallowest]
        batch = heapq.nlargest(min(self._request.batch_size, self.budget), leads, key=self._worth)
        self.budget -= len(batch)
        for lead in batch:
            self.close(lead.url)
        return batch

    def _worth(self, lead: Lead) -> float:
        """A page's links are worth something only while there is depth and budget to follow them."""
        can_go_on = lead.depth < self._request.depth and self.budget > self._request.batch_size
        return max(lead.score, lead.promise) if can_go_on else lead.score


def _may_be_text(url: str) -> bool:
    kind, packing = mimetypes.guess_type(url.partition("?")[0])
    is_media = (kind or "").startswith(("image/", "audio/", "video/", "font/", "application/zip", "application/epub"))
    return not (is_media or packing)
