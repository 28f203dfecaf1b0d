"""From a URL to a page: fetch it, extract it, and go on to the browser if it is only an application's shell."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from common import limits
from common.uploads import upload_id_of
from common.urls import mask, origin_of
from models.errors import PageError, Skipped
from models.requests.pages import PageRequest
from workers import unsafe_links
from workers.context import WorkerContext
from workers.document import Document, Page
from workers.extract import extract, needs_parser_process
from workers.extract.signin import was_sent_to_sign_in
from workers.fetch import redirects
from workers.fetch.fetcher import Fetcher, Validators
from workers.fetch.redirects import Admit, Redirect
from workers.scheduling.limiter import HostLimiter

_SHELLS = 2  # In a row, which show that a site needs the browser.
_RECHECK = 50  # Every so many of its pages are still tried without.


class Reader:
    """Reads the pages of one job. Raises `PageError` for anything that is not content."""

    def __init__(
        self,
        context: WorkerContext,
        options: PageRequest,
        limiter: HostLimiter,
        trusted: set[str] | None,
        owner: str | None,
        *,
        content: bool = True,
        anchors: bool = False,
    ) -> None:
        self.fetcher = Fetcher(context, options, limiter, trusted, owner)
        self._context, self._options, self._limiter = context, options, limiter
        if anchors and "markdown" not in options.formats:
            options = options.model_copy(update={"formats": [*options.formats, "markdown"]})
        anchors |= options.has_credentials  # A link's text may show that it signs out.
        self._extract = partial(extract, options=options, content=content, anchors=anchors)
        self._parse = partial(context.parsers.extract, self, options=options, content=content, anchors=anchors)
        self._thread = asyncio.Lock()
        self._shells: Counter[str] = Counter()
        self._is_new = True
        context.extraction.jobs += 1

    async def read(self, url: str, admit: Admit | None = None) -> tuple[Document, Page]:
        return await self.digest(await self.open(url, admit), admit, asked=url)

    async def open(self, url: str, admit: Admit | None = None, validators: Validators = None) -> Document:
        """The site's reply, by whichever way is likely to have the content. `validators` are for `url` alone."""
        admit = self._guarded(admit)

        async def request(target: str) -> Document:
            own = validators if target == redirects.without_anchor(url) else None
            return await self.fetcher.request(
                target, admit, render=partial(self._wants_browser, target), validators=own
            )

        return await redirects.follow(url, request, admit)

    async def digest(
        self, document: Document, admit: Admit | None = None, asked: str | None = None
    ) -> tuple[Document, Page]:
        """Extract a reply, going on to the browser if it is a shell, or to where it refreshes."""
        in_hand, in_browser, admit = [document], False, self._guarded(admit)

        async def request(target: str) -> tuple[Document, Page]:
            nonlocal in_browser
            if in_hand:
                reply = in_hand.pop()
            else:
                reply = await self.fetcher.request(
                    target, admit, render=lambda: in_browser or self._wants_browser(target)
                )
            page = await self._page(reply)
            if page.redirect and page.redirect != reply.url:
                raise Redirect(page.redirect)
            if page.is_shell:
                self._note_shell(reply)
                in_browser = True
                raise Redirect(reply.url)
            if page.is_incomplete and self._options.render == "auto" and not upload_id_of(reply.url):
                in_browser = True
                return await self._completed(reply, page, admit)
            if not reply.rendered and self._shells:
                self._shells.pop(origin_of(reply.url), None)
            return reply, page

        document, page = await redirects.follow(document.url, request, admit)
        if asked and asked != document.url and was_sent_to_sign_in(asked, document, page):
            # Without credentials, a page that needs a login is no fault.
            kind = PageError if self._options.has_credentials else Skipped
            raise kind("login_required", f"It redirects to the sign-in form at {mask(document.url)}", url=asked)
        return document, page

    async def close(self) -> None:
        self._context.extraction.jobs -= 1
        await self.fetcher.session.close()

    def _guarded(self, admit: Admit | None) -> Admit | None:
        """With credentials, no redirect may lead to signing out, deleting or unsubscribing."""

        async def admit_safe(url: str) -> None:
            if unsafe_links.is_unsafe(url):
                raise unsafe_links.refusal(url, redirected=True)
            if admit:
                await admit(url)

        return admit_safe if self._options.has_credentials else admit

    async def _completed(self, document: Document, page: Page, admit: Admit | None) -> tuple[Document, Page]:
        """The page as the browser shows it. What plain HTTP gave must do only if there is no browser."""
        try:
            rendered = await self.fetcher.request(document.url, admit, render=lambda: True)
        except PageError as error:
            if error.code != "browser_missing":
                raise
            page.metadata["warning"] = (
                f"Scripts or frames may add to this page, but it was not rendered: {error.message}"
            )
            return document, page
        whole = await self._page(rendered)
        return (document, page) if whole.is_shell else (rendered, whole)

    def _wants_browser(self, url: str) -> bool:
        if self._options.render != "auto" or self._options.needs_browser:
            return self._options.needs_browser
        if "#" in url:  # Only hash routes keep their fragment.
            return url.partition("#")[2].startswith(("/", "!"))
        origin = origin_of(url)
        if self._shells[origin] < _SHELLS:
            return False
        self._shells[origin] += 1
        return self._shells[origin] % _RECHECK != 0

    def _note_shell(self, document: Document) -> None:
        """Raises unless the browser can still help."""
        if document.rendered:
            raise document.error("empty_page", "has no content, even after its scripts ran")
        if self._options.render == "never":
            raise document.error("needs_browser", "is an empty shell that scripts fill, and `render` is never")
        if upload_id_of(document.url):
            raise document.error("needs_browser", "is an empty shell that scripts fill, and uploads are not rendered")
        self._shells[origin_of(document.url)] += 1

    async def _page(self, document: Document) -> Page:
        try:
            with self._limiter.extracting():
                if needs_parser_process(document):
                    with self._measuring():
                        return await self._parse(document)
                if _is_slow_to_read(document):
                    async with self._thread:
                        return await asyncio.to_thread(self._measured, document)
                first, self._is_new = self._is_new, False
                return await self._context.extraction.run(self, partial(self._measured, document), first=first)
        except PageError as error:
            error.url, error.status_code = document.url, document.status_code
            raise

    def _measured(self, document: Document) -> Page:
        with self._measuring():
            return self._extract(document)

    @contextmanager
    def _measuring(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        self._context.meter.observe("extract", time.monotonic() - start)


def _is_slow_to_read(document: Document) -> bool:
    """Whether extracting it would keep the event loop for too long. HTML is by far the quickest."""
    most = 2 * limits.MIB if "html" in document.content_type else 16_384
    return len(document.body) > most
