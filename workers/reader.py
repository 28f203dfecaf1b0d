"""From a URL to a page: robots.txt, the cache, plain HTTP, the browser where it is needed, and extraction."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from functools import partial
from http.client import responses
from typing import Protocol

from common import limits
from common.urls import mask, origin_of
from models.errors import PageError, Skipped
from models.requests.pages import PageRequest
from workers.cache import PageCache
from workers.context import WorkerContext
from workers.document import Document, Page
from workers.extract import extract, is_challenge
from workers.fetch import redirects, retry_after

Admit = Callable[[str], None]  # Raises to keep a redirect from being followed.

_PASSING = frozenset({408, 425, 429, 500, 502, 503, 504})
_PROOF = 2  # Shells in a row that show a site to need the browser.
_RECHECK = 50  # Every so many of its pages are still tried without.


class Slot(Protocol):
    def spend(self, url: str) -> bool: ...
    async def take(self, url: str, delay: float) -> None: ...
    def lend(self) -> None: ...


# Set for each visit. Its requests wait here for their host's turn, and extraction counts against no allowance.
SLOT: ContextVar[Slot | None] = ContextVar("slot", default=None)


class NotModified(Exception):
    """The validators that were sent still hold."""


class Reader:
    """Reads the pages of one job. Raises `PageError` for anything that is not content."""

    def __init__(
        self,
        context: WorkerContext,
        options: PageRequest,
        trusted: set[str] | None,
        *,
        content: bool = True,
        anchors: bool = False,
    ) -> None:
        self.session = context.web.session(options, trusted)
        self._context, self._options = context, options
        self._cache = PageCache(context, options, trusted, self.session.jar)
        if anchors and "markdown" not in options.formats:
            options = options.model_copy(update={"formats": [*options.formats, "markdown"]})
        self._extract = partial(extract, options=options, content=content, anchors=anchors)
        self._thread = asyncio.Lock()
        self._shells: Counter[str] = Counter()
        self._is_new = True
        context.line.jobs += 1

    async def read(self, url: str, admit: Admit | None = None) -> tuple[Document, Page]:
        return await self.digest(await self.open(url, admit), admit)

    async def open(self, url: str, admit: Admit | None = None, validators: Mapping[str, str] | None = None) -> Document:
        """The site's reply, by whichever way is likely to have the content."""
        if self._wants_browser(url):
            return await self._load(url, admit, render=True)
        return await self._load(url, admit, validators=validators)

    async def fetch(self, url: str) -> Document:
        """The site's reply, as it is."""
        return await self._load(url, None)

    async def digest(self, document: Document, admit: Admit | None = None) -> tuple[Document, Page]:
        """Extract a reply, going on to the browser if it is a shell, or to where it refreshes."""
        for _ in range(limits.REDIRECTS):
            page = await self._page(document)
            if page.redirect and page.redirect != document.url:
                if admit:
                    admit(page.redirect)
                document = await self.open(page.redirect, admit)
            elif not page.is_shell:
                if not document.rendered and self._shells:
                    self._shells.pop(origin_of(document.url), None)
                return document, page
            elif document.rendered:
                raise _error(document, "empty_page", "has no content, even after its scripts ran")
            elif self._options.render == "never":
                raise _error(document, "needs_browser", "is an empty shell that scripts fill, and `render` is never")
            else:
                shell, document = document, await self._load(document.url, admit, render=True)
                self._shells[origin_of(shell.url)] += 1
        raise _error(document, "too_many_redirects", "is part of a loop of redirects")

    async def check_robots(self, url: str) -> None:
        if self._options.respect_robots and not (await self.session.robots(url)).allows(url):
            raise Skipped("robots_disallowed", f"robots.txt disallows {mask(url)}", url=url)

    async def delay(self, url: str) -> float:
        """The seconds to keep between requests to this URL's host."""
        asked = (await self.session.robots(url)).delay if self._options.respect_robots else 0
        return max(self._options.delay, asked)

    async def close(self) -> None:
        self._context.line.jobs -= 1
        await self.session.close()

    def _wants_browser(self, url: str) -> bool:
        if self._options.render != "auto" or self._options.needs_browser:
            return self._options.needs_browser
        if "#" in url:  # Only hash routes keep their fragment.
            return url.partition("#")[2].startswith(("/", "!"))
        origin = origin_of(url)
        if self._shells[origin] < _PROOF:
            return False
        self._shells[origin] += 1
        return self._shells[origin] % _RECHECK != 0

    async def _load(
        self, url: str, admit: Admit | None, *, render: bool = False, validators: Mapping[str, str] | None = None
    ) -> Document:
        slot = SLOT.get()

        def must_wait(target: str) -> bool:
            return slot is not None and not slot.spend(target)

        async def hop(target: str) -> bool:
            if admit:
                admit(target)
            await self.check_robots(target)
            return must_wait(target)

        async def ask(conditions: Mapping[str, str] | None) -> Document:
            target, waits, in_browser = url, must_wait(url), render
            for _ in range(1 + limits.REDIRECTS):
                try:
                    if slot and waits:
                        await slot.take(target, await self.delay(target))
                    if in_browser:
                        return await self._timed("render", self.session.render(target, admit=hop))
                    return await self._timed("fetch", self.session.get(target, admit=hop, headers=conditions))
                except redirects.Deferred as deferred:
                    target, waits, in_browser = deferred.url, True, in_browser and not deferred.is_file
                except PageError as error:
                    if target != url:
                        error.url = error.url or target
                    raise
            raise redirects.too_many()

        await self.check_robots(url)
        document = await (self._cache.load(url, render, ask) if self._options.max_age else ask(validators))
        if document.cached_at and document.url != url:
            await hop(document.url)
        if document.status_code == 304 and validators:
            if document.url == redirects.without_anchor(url):
                raise NotModified
            document = await ask(None)  # It has moved, and the validators say nothing of the page that is there.
        if not 200 <= document.status_code < 300:
            raise _refusal(document)
        if slot:
            slot.lend()
        return document

    async def _timed(self, stage: str, reply: Awaitable[Document]) -> Document:
        start = time.monotonic()
        document = await reply
        self._context.meter.observe(stage, time.monotonic() - start)
        return document

    async def _page(self, document: Document) -> Page:
        try:
            if _is_slow_to_read(document):
                async with self._thread:
                    return await asyncio.to_thread(self._measured, document)
            first, self._is_new = self._is_new, False
            return await self._context.line.run(self, partial(self._measured, document), first=first)
        except PageError as error:
            error.url, error.status_code = document.url, document.status_code
            raise

    def _measured(self, document: Document) -> Page:
        start = time.monotonic()
        page = self._extract(document)
        self._context.meter.observe("extract", time.monotonic() - start)
        return page


def _is_slow_to_read(document: Document) -> bool:
    """Whether extracting it would keep the event loop for too long. HTML is by far the quickest."""
    most = 2 * limits.MIB if "html" in document.content_type else 16_384
    return len(document.body) > most or document.body[:5] == b"%PDF-"


def _error(document: Document, code: str, problem: str) -> PageError:
    return PageError(code, f"{mask(document.url)} {problem}", status_code=document.status_code, url=document.url)


def _refusal(document: Document) -> PageError:
    status = document.status_code
    if status in (403, 429, 503) and is_challenge(document):
        return _error(document, "challenge", f"answered {status} with a bot challenge, which Longline does not defeat")
    error = _error(document, f"http_{status}", f"answered {status} {responses.get(status, '')}".rstrip())
    error.retryable, error.retry_after = status in _PASSING, retry_after(document.headers)
    return error
