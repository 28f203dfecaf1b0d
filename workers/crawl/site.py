"""What a visit makes of one frontier row, for a crawl or a map: a result, and the links that go on."""

import asyncio
import contextlib
from collections.abc import Iterable
from typing import Any

from common import limits
from common.urls import folded, host_of, mask, origin_of
from common.urls.identity import page_of, tidy
from models.errors import GONE_CODES, PageError, Skipped
from models.requests.crawl import SiteRequest
from models.store.frontier import NO_HOST, Entry, Link
from models.store.visits import Visit
from workers.crawl import sitemaps
from workers.crawl.scope import Scope, is_asset
from workers.crawl.visitor import Reading, Visitor, error_fields, packed
from workers.document import Document
from workers.fetch.cache import validators
from workers.fetch.fetcher import NotModified
from workers.scheduling.replies import Reply
from workers.scheduling.runner import JobRunner

_REMEMBERED = 20_000  # The frontier knows every URL. This only saves asking it about a site's navigation.
_SAMPLES = 5


class SiteVisitor(Visitor):
    scope: Scope

    def __init__(self, runner: JobRunner, request: SiteRequest) -> None:
        super().__init__(runner, request, content=request.kind == "crawl")
        self.request = request
        self._only_lists = request.kind == "map" and request.sitemap == "only"
        self._root: str | None = None
        self._seen: dict[str, int] = {}

    def follow(self, root: str) -> None:
        if root != self._root:
            self._root, self.scope = root, Scope(self.request, root)

    def identify(self, url: str) -> str:
        return page_of(url, self.request.ignore_query, self.request.fold_similar)

    def fails_at_once(self, entry: Entry) -> bool:
        return entry.role == "start"

    async def read(self, entry: Entry) -> Reading:
        if entry.role in ("unlinked", "maybe_unlinked"):
            self._check_still_wanted(entry.url)
        if entry.role == "session":
            await self.reader.read(entry.url)
            return Reading(entry.url)
        if entry.role in ("sitemap", "guess"):
            return await _read_sitemap(await self.fetcher.fetch(entry.url))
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
            self.follow(reading.url)
            return Visit(entry, links=await self._listed(reading, 0), root=reading.url, is_sitemap=True)
        return Visit(entry, links=await self._listed(reading, entry.level), is_sitemap=bool(reading.links))

    async def give_up(self, entry: Entry, error: PageError) -> Visit:
        is_absent = entry.role == "guess" and not (error.retryable and error.status_code)
        if is_absent or entry.role == "session":
            return Visit(entry)
        visit = Visit(entry, packed(entry, error_fields(entry, error)))
        is_passing = entry.role == "page" and not isinstance(error, Skipped) and error.code not in GONE_CODES
        if is_passing and self.earlier and (before := await self.earlier.find(entry.url)):
            visit.links = self._links_of(entry, before.fields)  # So the pages behind it are still checked.
        if entry.role == "start" and self.request.sitemap == "only" and error.status_code:
            self.follow(entry.url)  # The site answers, and its sitemaps do not depend on this page.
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
            return Reading(entry.url, dict(before.fields), links, reply=Reply.of_page(entry.url, before.fields, links))
        if entry.role == "start" and sitemaps.is_sitemap(document):
            return await _read_sitemap(document)
        document, page = await self.reader.digest(document, admit, asked=entry.url)
        if admit and document.url != entry.url:
            self._check_included(entry, document)
        reading = Reading.of_page(entry, document, page)
        assert reading.fields
        reading.fields["private"] = {
            "links": page.links,
            "validators": {} if document.rendered else validators(document.headers),
        }
        if before and reading.reply:
            was = Reply.of_page(entry.url, before.fields, before.fields["private"]["links"])
            reading.reply = reading.reply._replace(has_changed=was.signature != reading.reply.signature)
        return reading

    async def _record_page(self, entry: Entry, fields: dict[str, Any]) -> Visit:
        await self.after_steps(fields)
        url, visit = fields["url"], Visit(entry)
        if (landed := self.identify(url)) != self._identity(entry):
            visit.landed = Link(url, entry.depth, "page", identity=landed)
        if entry.role == "start":
            self.follow(url)
            visit.root, visit.links = url, await self._sitemaps(url)
        visit.links += self._links_of(entry, fields)
        if entry.role == "start" and (objection := self.scope.objection(url)):
            message = f"The start page was only read for its links: it is {objection.replace('_', ' ')} by the patterns"
            fields = error_fields(entry, Skipped(objection, message, url=url, status_code=fields["status_code"]))
        visit.result = packed(entry, fields)
        return visit

    def _links_of(self, entry: Entry, fields: dict[str, Any]) -> list[Link]:
        if self.request.sitemap == "only" or not self.scope.contains(fields["url"]):
            return []
        links = fields["private"]["links"]
        if not fields["rendered"]:  # Without scripts, a hash route is the page itself.
            links = (link.partition("#")[0] for link in links)
        return self._links(links, entry.depth + 1, outside_too=self.request.external)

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

    def _links(self, urls: Iterable[str], depth: int, *, outside_too: bool = False) -> list[Link]:
        seen, links, max_depth = self._seen, [], self.request.max_depth
        if len(seen) > _REMEMBERED:
            seen.clear()
        for found in urls:
            if seen.get(found, depth + 1) <= depth:
                continue
            url, inside = tidy(found), self.scope.contains(found)
            if inside or outside_too or not self.request.external:
                seen[found] = depth
            objection = self.scope.objection(url) if inside or outside_too else "out_of_scope"
            if objection:
                self._leave_out(objection, url)
            elif max_depth is None or depth <= max_depth:
                fetched = not (self._only_lists or is_asset(url))
                links.append(Link(url, depth, "page" if inside else "outside", 0, self.identify(url), fetched))
            else:
                self._leave_out("max_depth", url)
        return links

    def _leave_out(self, why: str, url: str) -> None:
        if len(samples := self.left_out.setdefault(why, [])) < _SAMPLES:
            samples.append(mask(url[:300]))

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
            links += self._links(pages[start : start + 1_000], 1)
            await asyncio.sleep(0)
        for url in sitemap.sitemaps:
            if level >= limits.SITEMAP_DEPTH:
                self._leave_out("sitemap_too_deep", url)
            elif host_of(url) == host_of(sitemap.url) or self.scope.contains(url):
                links.append(Link(url, role="sitemap", level=level + 1))
        return links


async def _read_sitemap(document: Document) -> Reading:
    pages, children = await asyncio.to_thread(sitemaps.read, document)
    return Reading(document.url, links=pages, sitemaps=children)
