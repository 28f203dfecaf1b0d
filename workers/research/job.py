"""One research job, from its first pages to its ranked sources."""

import asyncio
import math
import time
from collections.abc import Awaitable
from typing import Any

from common.urls.identity import identity
from models.errors import PageError, Upstream, job_error
from models.requests.research import ResearchRequest
from workers import unsafe_links
from workers.document import Document, Page
from workers.extract import extract, needs_parser_process
from workers.query import QueryJob, QueryOutput
from workers.research.frontier import Frontier
from workers.research.pages import Candidate, Mention, SourcePage
from workers.research.parsing import parse_page
from workers.research.results import failure_result, read_result, source_result
from workers.research.scorers import choose_scorer
from workers.research.scorers.base import Scorer
from workers.research.site_search import SiteSearch
from workers.research.site_search.hits import SiteHit
from workers.search import web_search

RANKING_SECONDS = 2  # Kept back from fetching, so that what was read can be ranked by the deadline.

ReadPage = tuple[Candidate, Document, Page]
NewMentions = dict[Candidate, list[tuple[SourcePage, Mention]]]


async def run_research(request: ResearchRequest, job: QueryJob) -> QueryOutput:
    started = time.monotonic()
    scorer, fallback = await choose_scorer(request, job)
    search = None if request.seeds else await _search(request, job)
    first_urls = [hit["url"] for hit in search.results] if search else request.seeds
    output = await ResearchRun(request, job, scorer, first_urls).run()
    if fallback:
        output.summary["scorer_fallback"] = fallback
    if search:
        output.summary["search"] = search.summary
        output.stop_reason = output.stop_reason or search.stop_reason
    output.summary["seconds"] = round(time.monotonic() - started, 3)
    return output


async def _search(request: ResearchRequest, job: QueryJob) -> QueryOutput:
    # Where links may be followed, half of the budget is kept for them.
    limit = math.ceil(request.max_pages / 2) if request.depth else request.max_pages
    return await web_search(request.query, limit, job, request.backends)


class ResearchRun:
    def __init__(self, request: ResearchRequest, job: QueryJob, scorer: Scorer, first_urls: list[str]) -> None:
        self._request = request
        self._job = job
        self._scorer = scorer
        self._threshold = scorer.threshold if request.threshold is None else request.threshold
        self._frontier = Frontier(request, first_urls, self._threshold)
        self._site_search = SiteSearch(request, job)
        self._slots = asyncio.Semaphore(request.concurrency)
        self._fetch_until = job.deadline - min(RANKING_SECONDS, (job.deadline - time.time()) / 5)
        self._sources: list[SourcePage] = []
        self._failures: list[dict[str, Any]] = []
        self._seen: set[object] = set()  # Final URLs, and each source's content: `/` is often `/index.html`.
        self._unfinished = 0  # Fetches that the deadline cut short.
        self._scorer_error: Upstream | None = None
        self._scorer_seconds = 0.0

    async def run(self) -> QueryOutput:
        stop_reason = await self._crawl()
        if not self._sources and self._failures:
            raise job_error(**self._failures[0]["error"])
        if not self._sources and stop_reason:
            raise job_error("timeout", "The job's time ran out before any page was read.")
        await self._timed(self._scorer.rerank(self._sources))
        ranked = sorted(self._sources, key=lambda source: -source.score)
        results = [source_result(source) | {"rank": rank} for rank, source in enumerate(ranked, start=1)]
        return QueryOutput(results + self._failures, self._summary(), stop_reason)

    async def _crawl(self) -> str | None:
        """Read and score batch after batch. Returns the bound that left work undone, if any."""
        while not self._unfinished and self._frontier.candidates():
            if not self._frontier.budget:
                return "max_pages"
            if time.time() >= self._fetch_until:
                return "timeout"
            is_first = not self._sources
            pages = await self._fetch(self._frontier.take())
            sources, mentions = await asyncio.to_thread(self._parse, pages)
            self._sources += sources
            await self._search_sites(pages, sources, mentions)
            try:
                await self._timed(self._scorer.score_batch(sources, mentions))
            except TimeoutError:
                return "timeout"
            except Upstream as error:
                if is_first:
                    raise
                self._scorer_error = error
                return "provider_failed"
            self._job.keep(list(map(source_result, sources)))
        return "timeout" if self._unfinished else None

    async def _search_sites(self, pages: list[ReadPage], sources: list[SourcePage], mentions: NewMentions) -> None:
        """Ask the sites of the seeds among `pages`, and add the hits to `mentions` as links of those seeds."""
        documents = {candidate: document for candidate, document, _ in pages}
        requests_before = len(self._site_search.requests)
        for seed in (source for source in sources if not source.candidate.depth):
            for hit in await self._site_search.ask(seed.candidate.url, documents[seed.candidate]):
                self._add_hit(hit, seed, mentions)
        self._frontier.budget -= len(self._site_search.requests) - requests_before

    def _add_hit(self, hit: SiteHit, seed: SourcePage, mentions: NewMentions) -> None:
        if target := self._add_link(hit.url, hit.mentions[0].label, hit.mentions, seed, mentions):
            target.search_score += (1 - target.search_score) * hit.strength

    def _add_link(
        self, url: str, label: str, described: list[Mention], source: SourcePage, mentions: NewMentions
    ) -> Candidate | None:
        if not (target := self._frontier.add_link(url, source)):
            return None
        if self._request.has_credentials and unsafe_links.is_unsafe(url, label):
            self._fail(target, unsafe_links.refusal(url))
            return None
        mentions.setdefault(target, []).extend((source, mention) for mention in described)
        return target

    async def _timed(self, scoring: Awaitable[None]) -> None:
        started = time.monotonic()
        try:
            await scoring
        finally:
            self._scorer_seconds += time.monotonic() - started

    async def _fetch(self, batch: list[Candidate]) -> list[ReadPage]:
        pages = []
        for candidate, reply in zip(batch, await asyncio.gather(*map(self._read, batch)), strict=True):
            if reply is None:
                self._unfinished += 1
            elif isinstance(reply, PageError):
                self._fail(candidate, reply)
            else:
                pages.append((candidate, *reply))
        return pages

    async def _read(self, candidate: Candidate) -> tuple[Document, Page] | PageError | None:
        try:
            async with asyncio.timeout(self._fetch_until - time.time()), self._slots:
                document, page = await self._job.read(candidate.url)
            self._job.keep([read_result(candidate, document, page) | {"score": 0.0}])
            return document, page
        except PageError as error:
            return error
        except TimeoutError:
            return None

    def _fail(self, candidate: Candidate, error: PageError) -> None:
        url = error.url or candidate.url
        self._frontier.close(url)
        if identity(url) not in self._seen:
            self._seen.add(identity(url))
            self._failures.append(failure_result(candidate, error))

    def _parse(self, pages: list[ReadPage]) -> tuple[list[SourcePage], NewMentions]:
        """Parse the pages that are not duplicates, and collect their mentions of unread pages."""
        for _, document, _ in pages:
            self._frontier.close(document.url)
        sources: list[SourcePage] = []
        mentions: NewMentions = {}
        for candidate, document, page in pages:
            identities = {identity(document.url), (page.title, page.formats["markdown"], *page.links)}
            if identities & self._seen:
                continue
            self._seen |= identities
            parsed = parse_page(self._with_default_markdown(document, page))
            result = read_result(candidate, document, page)
            source = SourcePage(candidate, result, parsed.title, parsed.passages, len(page.links), parsed.link_share)
            sources.append(source)
            for url, described in parsed.links.items():
                self._add_link(url, page.anchors.get(url, ""), described, source, mentions)
        return sources, mentions

    def _with_default_markdown(self, document: Document, page: Page) -> Page:
        """Extract the page again if the caller's Markdown options would change what the scorer sees."""
        defaults = {"links": True, "heading_style": "atx", "code_style": "fenced"}
        has_defaults = all(getattr(self._request, name) == value for name, value in defaults.items())
        if has_defaults or needs_parser_process(document):  # A PDF's parser must not run in the worker's process.
            return page
        return extract(document, self._request.model_copy(update={**defaults, "formats": ["markdown"]}), anchors=True)

    def _summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = {
            "scorer": self._scorer.name,
            "threshold": self._threshold,
            "deepest_depth": max((source.candidate.depth for source in self._sources), default=0),
            "candidates_left": len(self._frontier.candidates()) + self._unfinished,
            "errors": len(self._failures),
            "scorer_seconds": round(self._scorer_seconds, 3),
            **self._scorer.usage(),
        }
        if self._site_search.requests:
            summary["site_search"] = self._site_search.requests
        return summary | ({"scorer_error": self._scorer_error.describe()} if self._scorer_error else {})
