"""Ask a seed's site for the query through its own search, which finds pages that no link describes."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from common.urls import mask
from models.errors import PageError, Skipped
from models.requests.research import ResearchRequest
from workers import unsafe_links
from workers.document import Document
from workers.extract.html import parse
from workers.query import QueryJob
from workers.research.keywords import keywords, specific_keywords
from workers.research.site_search.forms import SearchForm, find_form, read_results
from workers.research.site_search.hits import SiteHit, site_of
from workers.research.site_search.indexes import find_index

PAGES_PER_REQUEST = 6  # Of every so many of `max_pages`, one may go to a search. The seeds come first.
TIME_SHARE = 0.25  # Of the job's time, so that a search that hangs leaves enough to follow links.
ENOUGH_HITS = 5  # With this many for the whole query, single words are not searched for.
MAX_SINGLE_WORDS = 3


class SiteSearch:
    """The searches of one job. Each request is noted in `requests`, and counts as a page."""

    def __init__(self, request: ResearchRequest, job: QueryJob) -> None:
        self.requests: list[dict[str, Any]] = []
        self._query = request.query
        self._has_credentials = request.has_credentials
        self._job = job
        is_wanted = request.site_search and request.seeds and request.depth
        self._allowance = (request.max_pages - len(request.seeds) + 1) // PAGES_PER_REQUEST if is_wanted else 0
        self._seconds_left = TIME_SHARE * (job.deadline - time.time())
        self._asked_sites: set[str] = set()

    async def ask(self, seed: str, page: Document) -> list[SiteHit]:
        """The hits of the search that `page` offers. Only the site of `seed` is asked, and only once."""
        if not self._has_budget() or site_of(seed) in self._asked_sites or "html" not in page.content_type:
            return []
        tree = await asyncio.to_thread(parse, page)
        if index := find_index(tree, page.url):
            return await self._request(seed, index.url, partial(index.search, words=keywords(self._query))) or []
        form = find_form(tree, page.url)
        return await self._ask_form(seed, form) if form else []

    def _has_budget(self) -> bool:
        return len(self.requests) < self._allowance and self._seconds_left > 0

    async def _ask_form(self, seed: str, form: SearchForm) -> list[SiteHit]:
        """Most sites list only pages that have every word, so a question often finds nothing as a whole."""

        async def search(terms: str) -> list[SiteHit] | None:
            return await self._request(seed, form.url_for(terms), partial(read_results, terms=terms))

        words = keywords(self._query)
        if not words or (hits := await search(" ".join(words))) is None:
            return []
        if len(hits) < ENOUGH_HITS and len(words) > 1:
            for word in specific_keywords(self._query)[:MAX_SINGLE_WORDS]:
                if (more := await search(word)) is None:
                    break
                hits += more
        return hits

    async def _request(self, seed: str, url: str, read: Callable[[Document], list[SiteHit]]) -> list[SiteHit] | None:
        """None if the request was not made, or failed."""

        async def admit(target: str) -> None:
            if site_of(target) != site_of(seed):
                raise Skipped("out_of_scope", f"The site's search is on another site, at {mask(target)}")
            if self._has_credentials and unsafe_links.is_unsafe(target):
                raise unsafe_links.refusal(target)

        if not self._has_budget() or site_of(url) != site_of(seed):
            return None
        noted: dict[str, Any] = {"url": mask(url), "hits": 0}
        self.requests.append(noted)
        self._asked_sites.add(site_of(seed))
        started = time.monotonic()
        try:
            async with asyncio.timeout(min(self._seconds_left, self._job.deadline - time.time())):
                await admit(url)
                found = await asyncio.to_thread(read, await self._job.fetch(url, admit))
        except TimeoutError:
            noted["error"] = {"code": "timeout", "message": "The site's search used up its share of the job's time"}
            return None
        except PageError as error:
            noted["error"] = {"code": error.code, "message": error.message}
            return None
        finally:
            self._seconds_left -= time.monotonic() - started
        hits = [hit for hit in found if site_of(hit.url) == site_of(seed)]
        noted["hits"] = len(hits)
        return hits
