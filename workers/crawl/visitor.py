"""What a scrape makes of one frontier row. Crawls build on it.

A row is first read, which changes nothing and may be repeated, and then recorded as a visit.
"""

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from common.urls import origin_of
from models.errors import PageError, Skipped
from models.requests.crawl import ScrapeRequest
from models.requests.pages import PageRequest
from models.requests.records import RecordRequest
from models.store import results
from models.store.crawl.frontier import Entry
from models.store.crawl.left_out import LinkReport
from models.store.crawl.visits import Visit
from models.store.locking import LockedJob
from workers.crawl.changes import Earlier
from workers.document import Document, Page, page_result
from workers.extract.signin import audience_of, shows_sign_in
from workers.reader import Reader
from workers.scheduling.runner import JobRunner
from workers.scheduling.traits import ReplyTraits

Fields = dict[str, Any]
Step = Callable[[Fields], Awaitable[None]]
"""Adds to a page's result after extraction, such as by asking a service."""


@dataclass(slots=True)
class Reading:
    """What was found at a URL."""

    url: str  # After redirects.
    fields: Fields | None = None  # Of its result. A sitemap has none.
    links: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    reply: ReplyTraits | None = None  # For host health. None if this is no page, or if its site was not asked.
    document: Document | None = None

    @property
    def is_cached(self) -> bool:
        return bool(self.document and self.document.cached_at)

    @classmethod
    def of_page(cls, entry: Entry, document: Document, page: Page) -> "Reading":
        fields = page_result(document, page)
        if page.anchors and "html" in document.content_type:  # Only a job with credentials has anchors.
            fields.setdefault("private", {})["audience"] = int(audience_of(document, page))
        reply = ReplyTraits.of_page(entry.url, fields, page.links)
        if reply.is_notice_like and shows_sign_in(document, page):
            reply = reply._replace(is_sign_in=True)
        return cls(document.url, fields, page.links, reply=reply, document=document)


def packed(entry: Entry, fields: Fields) -> Fields:
    return results.pack(
        {"url": entry.url, "requested_url": entry.url, "depth": entry.depth, "referrer": entry.referrer, **fields}
    )


def error_fields(entry: Entry, error: PageError) -> Fields:
    return {
        "url": error.url or entry.url,
        "outcome": "skipped" if isinstance(error, Skipped) or not entry.is_page else "failed",
        "error": {"code": error.code, "message": error.message},
        "status_code": error.status_code,
    }


class Visitor:
    def __init__(self, runner: JobRunner, options: PageRequest, *, content: bool = True) -> None:
        if isinstance(options, RecordRequest) and options.uses_model:
            runner.context.providers.require_llm()  # This worker may lack what the API has.
        self.reader = Reader(runner.context, options, runner.limiter, runner.trusted, runner.owner, content=content)
        self.fetcher, self.jar = self.reader.fetcher, self.reader.fetcher.session.jar
        self.steps: list[Step] = []
        self.earlier = Earlier(runner) if getattr(options, "since", None) else None
        self.has_credentials = options.has_credentials
        self._resources = contextlib.AsyncExitStack()
        self._resources.push_async_callback(self.reader.close)
        if isinstance(options, RecordRequest) and options.uses_model:
            from workers.llm.step import ModelStep  # Most jobs never need it.

            self.steps.append(step := ModelStep(runner, options, self.earlier))
            self._resources.push_async_callback(step.close)

    @property
    def is_signed_in(self) -> bool:
        return self.has_credentials or bool(self.jar)

    def receive(self, job: LockedJob) -> None:
        """Learn what a checkpoint knows of the site, such as where the start URL led."""

    def take_link_report(self) -> LinkReport:
        return LinkReport()

    def identify(self, url: str) -> str:
        """What all spellings of a page have in common in this job."""
        return url

    def fails_at_once(self, entry: Entry) -> bool:
        """Whether an error here is final, without waiting to see if the whole site is down."""
        return False

    def next_pages(self, entry: Entry, reading: Reading) -> list[str]:
        """The links of a start page that the job would go on to read."""
        return []

    async def knew(self, url: str) -> bool:
        """Whether an earlier job read this page."""
        return bool(self.earlier and await self.earlier.find(url))

    async def uncache(self, url: str) -> None:
        await self.fetcher.uncache(url)

    async def read(self, entry: Entry) -> Reading:
        raise NotImplementedError

    async def record(self, entry: Entry, reading: Reading) -> Visit:
        assert reading.fields is not None
        return Visit(entry, packed(entry, await self.after_steps(reading.fields)))

    async def after_steps(self, fields: Fields) -> Fields:
        for step in self.steps:
            await step(fields)
        return fields

    async def give_up(self, entry: Entry, error: PageError) -> Visit:
        return Visit(entry, packed(entry, error_fields(entry, error)))

    async def close(self) -> None:
        await self._resources.aclose()


class ScrapeVisitor(Visitor):
    def __init__(self, runner: JobRunner, request: ScrapeRequest) -> None:
        super().__init__(runner, request)
        self._llms_txt = request.llms_txt

    async def read(self, entry: Entry) -> Reading:
        self.fetcher.trust(entry.url)
        if self._llms_txt:
            with contextlib.suppress(PageError):
                document = await self.fetcher.fetch(f"{origin_of(entry.url)}/llms.txt")
                if "html" not in document.content_type:  # Applications answer every path with their shell.
                    return Reading(document.url, page_result(*await self.reader.digest(document)))
        return Reading.of_page(entry, *await self.reader.read(entry.url))


class KagiVisitor(Visitor):
    """Kagi fetches the pages, so their sites hear nothing from us."""

    def __init__(self, runner: JobRunner, request: ScrapeRequest) -> None:
        from workers.search.kagi_extract import KagiExtract

        self._kagi = KagiExtract(runner.context.providers)
        self._limiter, self._delay = runner.limiter, request.delay
        super().__init__(runner, request)

    async def read(self, entry: Entry) -> Reading:
        async with self._limiter.slot(entry.url, self._delay):
            return Reading(entry.url, page_result(*await self._kagi.read(entry.url)))

    async def close(self) -> None:
        await self._kagi.close()
        await super().close()
