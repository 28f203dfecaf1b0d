"""What a visit makes of one frontier row, for a crawl or a map: a result, and the links that go on."""

import asyncio
import contextlib
from typing import Any

from common import limits
from common.urls import folded, host_of, mask, origin_of
from common.urls.shapes import shape_of
from models.errors import GONE_CODES, PageError, Skipped
from models.requests.crawl import SiteRequest
from models.store.crawl.frontier import NO_HOST, Entry, Link, Trust
from models.store.crawl.left_out import LinkReport
from models.store.crawl.visits import Visit
from models.store.locking import LockedJob
from workers import unsafe_links
from workers.crawl import evidence, sitemaps
from workers.crawl.links import LinkFilter
from workers.crawl.scope import Scope, is_asset
from workers.crawl.visitor import Reading, Visitor, error_fields, packed
from workers.document import Document, Page
from workers.fetch.cache import validators
from workers.fetch.fetcher import NotModified
from workers.scheduling.runner import JobRunner
from workers.scheduling.traits import ReplyTraits

_FIRST_LINKS = 200  # Enough to find a start page's menu.


class SiteVisitor(Visitor):
    def __init__(self, runner: JobRunner, request: SiteRequest) -> None:
        super().__init__(runner, request, content=request.kind == "crawl")
        self.request, self._job_id = request, runner.job_id
        self._links = LinkFilter(request)

    @property
    def scope(self) -> Scope:
        return self._links.scope

    def receive(self, job: LockedJob) -> None:
        self._links.receive(job)

    def take_link_report(self) -> LinkReport:
        return self._links.take_report()

    def identify(self, url: str) -> str:
        return self._links.identify(url)

    def fails_at_once(self, entry: Entry) -> bool:
        return entry.role == "start"

    def next_pages(self, entry: Entry, reading: Reading) -> list[str]:
        if entry.role != "start" or not reading.fields or self.request.sitemap == "only":
            return []
        self._links.follow(reading.url)
        private = reading.fields["private"] | {"links": reading.links[:_FIRST_LINKS]}
        links = self._links.of_page(reading.fields | {"private": private}, 1, is_certain=False)
        return [link.url for link in links if link.fetched and link.role == "page" and link.trust == Trust.NORMAL]

    async def read(self, entry: Entry) -> Reading:
        if entry.role in ("unlinked", "maybe_unlinked"):
            self._check_still_wanted(entry.url)
        if entry.role == "session":
            await self.reader.read(entry.url)
            return Reading(entry.url)
        if entry.role in ("sitemap", "guess"):
            return await _read_sitemap(await self.fetcher.fetch(entry.url))
        if entry.trust == Trust.UNSAFE:
            raise unsafe_links.refusal(entry.url)
        if entry.host == NO_HOST and is_asset(entry.url):
            raise Skipped("unsupported_type", f"{mask(entry.url)} is media or an archive, so it was not fetched")
        if entry.host == NO_HOST:
            await self.fetcher.check_robots(entry.url)
            return Reading(entry.url, {})
        return await self._read_page(entry)

    async def record(self, entry: Entry, reading: Reading) -> Visit:
        if entry.host == NO_HOST:
            return Visit(entry, packed(entry, {}))
        if reading.fields is not None:
            return await self._record_page(entry, reading.fields)
        if entry.role == "start":  # It is a sitemap.
            self._links.follow(reading.url)
            return Visit(entry, links=await self._listed(reading, 0), root=reading.url, is_sitemap=True)
        return Visit(entry, links=await self._listed(reading, entry.level), is_sitemap=bool(reading.links))

    async def give_up(self, entry: Entry, error: PageError) -> Visit:
        # A sitemap that the earlier crawl read is not taken for absent just because it timed out.
        may_exist = error.retryable and (error.status_code or (self.earlier and self.earlier.had_sitemap))
        is_absent = entry.role == "guess" and not may_exist
        if is_absent or entry.role == "session":
            return Visit(entry)
        visit = Visit(entry, packed(entry, error_fields(entry, error)))
        is_passing = entry.role == "page" and not isinstance(error, Skipped) and error.code not in GONE_CODES
        if is_passing and self.earlier and (before := await self.earlier.find(entry.url)):
            visit.links = self._links_of(visit, before.fields)  # So the pages behind it are still checked.
        if entry.role == "start" and self.request.sitemap == "only" and error.status_code:
            self._links.follow(entry.url)  # The site answers, and its sitemaps do not depend on this page.
            visit.root, visit.links = entry.url, await self._sitemaps(entry.url)
        return visit

    async def _read_page(self, entry: Entry) -> Reading:
        admit = None if entry.role == "start" else self._filter if entry.role == "outside" else self._admit
        before = await self.earlier.find(entry.url) if self.earlier else None
        try:
            document = await self.reader.open(entry.url, admit, before.validators if before else None)
        except NotModified:
            assert before
            links = before.fields["private"]["links"]
            return Reading(
                entry.url, dict(before.fields), links, reply=ReplyTraits.of_page(entry.url, before.fields, links)
            )
        if entry.role == "start" and sitemaps.is_sitemap(document):
            return await _read_sitemap(document)
        document, page = await self.reader.digest(document, admit, asked=entry.url)
        if admit and document.url != entry.url:
            self._check_included(entry, document)
        reading = Reading.of_page(entry, document, page)
        assert reading.fields
        reading.fields["private"] = reading.fields.get("private", {}) | {
            "links": page.links,
            "validators": {} if document.rendered else validators(document.headers),
        }
        if self.request.has_credentials:
            unsafe = [url for url, label in page.anchors.items() if unsafe_links.is_unsafe(url, label)]
            reading.fields["private"]["unsafe"] = unsafe
        if self.request.skip_junk:
            reading.fields["private"] |= evidence.of_page(document, page, is_sample=entry.trust < Trust.NORMAL)
            await self._links.session_ids.learn(document.url, page.links, lambda: self._read_links(document.url))
            if entry.role == "page" and await evidence.is_endless(reading.fields, self._read_unlinked):
                reading.fields["private"]["is_endless"] = True
        if before and reading.reply:
            was = ReplyTraits.of_page(entry.url, before.fields, before.fields["private"]["links"])
            reading.reply = reading.reply._replace(has_changed=was.signature != reading.reply.signature)
        return reading

    async def _read_unlinked(self, url: str) -> tuple[Document, Page]:
        await self._admit(url)
        return await self.reader.read(url, self._admit)

    async def _read_links(self, url: str) -> list[str]:
        await self.uncache(url)
        return (await self.reader.read(url))[1].links

    async def _record_page(self, entry: Entry, fields: dict[str, Any]) -> Visit:
        await self.after_steps(fields)
        if self.request.kind == "map":
            fields["private"].pop("text", None)  # Only host health needed it.
        url, visit = fields["url"], Visit(entry)
        if (landed := self.identify(url)) != self._identity(entry):
            visit.landed = Link(url, entry.depth, "page", identity=landed)
        if entry.role == "start":
            self._links.follow(url)
            visit.root, visit.links = url, await self._sitemaps(url)
            self._links.ignore_signals_of(fields)
        if self.request.skip_junk and entry.role in ("start", "page"):
            visit.fingerprint, visit.shape = evidence.fingerprint(self._job_id, fields), shape_of(url)
            visit.signals = self._links.signals(fields)
        visit.links += self._links_of(visit, fields)
        if entry.role == "start" and (objection := self.scope.objection(url)):
            message = f"The start page was only read for its links: it is {objection.replace('_', ' ')} by the patterns"
            fields = error_fields(entry, Skipped(objection, message, url=url, status_code=fields["status_code"]))
            visit.fingerprint = visit.shape = None
        visit.result = packed(entry, fields)
        return visit

    def _links_of(self, visit: Visit, fields: dict[str, Any]) -> list[Link]:
        if self.request.sitemap == "only" or not self.scope.contains(fields["url"]):
            return []
        return self._links.of_page(fields, visit.entry.depth + 1, is_certain=not visit.is_doubtful)

    def _check_still_wanted(self, url: str) -> None:
        """An earlier crawl may have had other rules."""
        is_inside = self.request.external or self.scope.contains(url)
        if objection := self.scope.objection(url) if is_inside else "out_of_scope":
            raise Skipped(objection, f"{mask(url)} is {objection.replace('_', ' ')} under this crawl's rules")

    def _identity(self, entry: Entry) -> str:
        return entry.url if entry.role == "start" else self.identify(entry.url)

    async def _admit(self, url: str) -> None:
        if not self.request.external and not self.scope.contains(url):
            raise Skipped("out_of_scope", f"It redirects to {mask(url)}, which is outside the crawl's scope")
        await self._filter(url)

    async def _filter(self, url: str) -> None:
        # `include` is not asked: the way to a page that it names may lead through a login or a language switch.
        if self.scope.objection(url) == "excluded":
            raise Skipped("excluded", f"It redirects to {mask(url)}, which `exclude` keeps out")

    def _check_included(self, entry: Entry, document: Document) -> None:
        """Where redirects end must be included too, unless it is another spelling of the same address."""
        url = document.url
        if self.scope.objection(url) == "not_included" and folded(url) != folded(entry.url):
            raise Skipped("not_included", f"It redirects to {mask(url)}, which `include` does not name")

    async def _sitemaps(self, root: str) -> list[Link]:
        if self.request.sitemap == "skip" or self.request.max_depth == 0:
            return []
        with contextlib.suppress(PageError):
            if declared := (await self.fetcher.robots(root)).sitemaps:
                return [Link(url, role="sitemap") for url in declared]
        folder = root.partition("?")[0].partition("#")[0].rpartition("/")[0]
        return [Link(f"{place}/sitemap.xml", role="guess") for place in (origin_of(root), folder)]

    async def _listed(self, sitemap: Reading, level: int) -> list[Link]:
        pages = sitemap.links
        links = []
        for start in range(0, len(pages), 1_000):
            links += self._links.listed(pages[start : start + 1_000], sitemap.url)
            await asyncio.sleep(0)
        for url in sitemap.sitemaps:
            if level >= limits.SITEMAP_DEPTH:
                self._links.leave_out("sitemap_too_deep", url)
            elif host_of(url) == host_of(sitemap.url) or self.scope.contains(url):
                links.append(Link(url, role="sitemap", level=level + 1))
        return links


async def _read_sitemap(document: Document) -> Reading:
    pages, children = await asyncio.to_thread(sitemaps.read, document)
    return Reading(document.url, links=pages, sitemaps=children)
