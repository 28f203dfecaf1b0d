"""The loading of one page, under one deadline."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from multidict import CIMultiDict
from playwright.async_api import Error, Response

from common import limits
from common.urls import mask, origin_of
from models.errors import PageError
from models.requests.pages import PageRequest
from workers.document import Document
from workers.fetch import errors, http, redirects
from workers.fetch.browser import actions
from workers.fetch.browser.chromium import crashed
from workers.fetch.browser.settle import FailedRequest, Snapshot, failed_request, settle
from workers.fetch.browser.tab import Tab
from workers.fetch.redirects import NotAPage

_HTML = ("text/html", "application/xhtml+xml")
_TAIL_BYTES = 16_384  # Scripts and comments may follow the end tag.
_NET_ERROR = re.compile(r"ERR_\w+")
# The site answered, but with something that a browser does not show: a download, a bare status, a login prompt.
_UNSHOWN = re.compile(r"ABORTED|HTTP_RESPONSE_CODE|AUTH|INVALID_RESPONSE|UNSAFE_PORT")


class PageLoad:
    def __init__(self, url: str, options: PageRequest, admit: redirects.Admit | None) -> None:
        self.is_active = True  # The page would go on running if it were left in its tab.
        self.may_be_cut = False  # Chromium shows a compressed page that ends early, and reports no error.
        self._first = self._url = redirects.without_anchor(url)
        self._first_as_sent = ""  # Chromium escapes a few more characters than the standard does.
        self._options = options
        self._admit = admit
        self._requests = 0
        self._status = 0
        self._headers: CIMultiDict[str] = CIMultiDict()
        self._deadline = asyncio.timeout(options.page_timeout)
        # Waiting ends early enough to read what is there.
        self._until = monotonic() + options.page_timeout - min(2, options.page_timeout / 4)
        self._stopped_by: Exception | None = None
        self._on_timeout = errors.timed_out(options.page_timeout)

    async def run(self, tab: Tab) -> Document:
        self._tab, tab.listener = tab, self
        try:
            async with self._deadline:
                document = await self._read()
            if not self._stopped_by:
                return document
            failure = self._stopped_by
        except TimeoutError:
            failure = self._stopped_by or await self._explain_timeout()
        except PageError as error:
            failure = self._stopped_by or error
        except Error as error:
            failure = self._stopped_by or self._explain(error.message)
        finally:
            tab.listener = None
        if isinstance(failure, PageError) and self._url != self._first:
            failure.url = failure.url or self._url
        raise failure

    async def _read(self) -> Document:
        tab, options = self._tab, self._options
        if "#" in self._url:  # The tab's last page might take it for one of its own routes, and not reload.
            await tab.clear()
        response = await self._open()
        if options.wait_for and self._status < 400:
            with self._step("wait_for_timeout", f"`wait_for` ({options.wait_for})"):
                await actions.wait_for(tab.page, options.wait_for)
        snapshot = await settle(tab, self._until)
        if self._status < 400:
            snapshot = await self._act(snapshot)
        await self._move_to(tab.page.url)  # A script can change the address without a request.
        if snapshot.content_type not in _HTML:
            raise NotAPage(self._url)
        if snapshot.html is None:
            raise errors.too_large()
        if snapshot.failed_request and self._status < 400:
            raise self._data_error(snapshot.failed_request)
        if response and "content-encoding" in self._headers and self._status < 400:
            with suppress(Error):  # The page has navigated since, or Chromium has dropped its source.
                self.may_be_cut = not has_end_tag(await response.body())
        document = Document(self._url, snapshot.html, self._status, "text/html", None, self._headers, rendered=True)
        if "screenshot" in options.formats:
            document.screenshot = await actions.screenshot(tab, options.full_page)
        self.is_active = snapshot.is_active or bool(tab.traffic.in_flight or tab.page.main_frame.child_frames)
        return document

    async def _open(self) -> Response | None:
        try:
            return await self._tab.page.goto(self._url, wait_until="commit")
        except Error as error:
            if "interrupted by another navigation" not in error.message:
                raise
        return None

    async def _act(self, snapshot: Snapshot) -> Snapshot:
        for number, action in enumerate(self._options.actions, 1):
            self._tab.traffic.forget_polls()
            selector = getattr(action, "selector", None)
            with self._step("action_failed", f"Action {number} ({action.type}{f' {selector}' if selector else ''})"):
                await actions.perform(self._tab.page, action)
            snapshot = await settle(self._tab, self._until)
        return await actions.scroll_through(self._tab, snapshot, self._options.scroll, self._until)

    @contextmanager
    def _step(self, code: str, name: str) -> Iterator[None]:
        """Report a failure or a timeout within the block as that of the job's step, and not of the site."""
        usual = self._on_timeout
        self._on_timeout = PageError(code, f"{name} was still waiting after {self._options.page_timeout:g} s.")
        try:
            yield
        except Error as error:
            if self._tab.lost:
                raise
            raise PageError(code, f"{name} failed: {_summary(error.message)}") from None
        self._on_timeout = usual

    async def _move_to(self, url: str) -> None:
        url = redirects.target(origin_of(self._first), url)
        url = self._first if url == self._first_as_sent else url
        moved, self._url = url != self._url, url
        if moved and self._admit:
            await self._admit(url)

    def _data_error(self, request: FailedRequest) -> PageError:
        status = request.status or None
        outcome = f"answered {errors.status_text(status)}" if status else "failed"
        message = f"{mask(self._url)} lacks its content, since its request for {mask(request.url)[:300]} {outcome}"
        return PageError(
            f"http_{status}" if status else "connection_error", message, status_code=status, retryable=True
        )

    async def _explain_timeout(self) -> PageError:
        """A slow site may be quicker next time. A page whose scripts keep the browser busy would only do so again."""
        if self._on_timeout.code == "wait_for_timeout" and (request := await failed_request(self._tab)):
            return self._data_error(request)
        if self._on_timeout.retryable and self._status:
            awaits_site = any(call.is_own or call.kind == "navigation" for call in self._tab.traffic.in_flight)
            if not (awaits_site and await self._tab.ask("true")):
                return PageError("timeout", f"The page was still busy after {self._options.page_timeout:g} s.")
        return self._on_timeout

    def _explain(self, reason: str) -> Exception:
        if self._tab.lost or "crashed" in reason or "has been closed" in reason:
            return crashed()
        if "Download is starting" in reason:
            return NotAPage(self._url)
        if not (found := _NET_ERROR.search(reason)):
            return PageError("browser_error", f"The browser failed: {_summary(reason)}", retryable=True)
        if proxy_error := self._tab.account.last_error(self._url):
            return proxy_error
        name = found[0]
        if _UNSHOWN.search(name):
            return NotAPage(self._url)
        if "DECODING" in name:
            return errors.cut_short()
        if "CERT" in name or "SSL" in name:
            return PageError("tls_error", f"No secure connection could be made ({name}).")
        if "REDIRECT" in name:
            return redirects.too_many() if "TOO_MANY" in name else PageError("bad_redirect", f"Bad redirect ({name}).")
        if name == "ERR_PROXY_CONNECTION_FAILED":
            message = "The browser could not reach the address guard. Check LONGLINE_BROWSER_GUARD_ADDRESS."
            return PageError("browser_unavailable", message, retryable=True)
        return PageError("connection_error", f"The connection was lost ({name}).", retryable=True)

    def _stop(self, cause: Exception) -> None:
        """End the load now, wherever it is waiting."""
        self._stopped_by = self._stopped_by or cause
        with suppress(RuntimeError):  # It is already ending.
            self._deadline.reschedule(0)

    # The tab reports the main frame's navigations here.

    async def may_request(self, url: str) -> bool:
        self._requests += 1
        try:
            if self._requests > 1 + limits.REDIRECTS + len(self._options.actions):
                raise redirects.too_many()
            if self._requests == 1:
                self._first_as_sent = url
            elif self._status:  # Where a page goes by itself may depend on its state, so the tab follows.
                await self._move_to(url)
            else:
                raise redirects.Redirect(redirects.target(self._first, url), self._headers)
        except Exception as refusal:  # Whatever `admit` raises belongs to the caller.
            self._stop(refusal)
        return not self._stopped_by

    def may_show(self, status: int, headers: list[dict[str, str]]) -> bool:
        fields = CIMultiDict((header["name"], header["value"]) for header in headers)
        length, kind = fields.get("content-length", ""), http.content_type(fields)[0]
        if status in redirects.STATUSES and "location" in fields:
            try:
                redirects.target(self._url, fields["location"])
                self._headers = fields
            except PageError as error:
                self._stop(error)
        elif status in (204, 205) and self._status:  # The page stays as it is.
            self._url = redirects.without_anchor(self._tab.page.url)
        elif (kind and kind not in _HTML) or fields.get("content-disposition", "").lower().startswith("attachment"):
            self._stop(NotAPage(self._url))
        elif length.isdecimal() and int(length) > limits.BODY_BYTES:
            self._stop(errors.too_large())
        else:
            self._status, self._headers = status, fields
        return not self._stopped_by

    def navigation_failed(self, reason: str) -> None:
        if self._requests and "ERR_ABORTED" not in reason:  # Aborted means that another navigation replaced it.
            self._stop(self._explain(reason))

    def tab_lost(self) -> None:
        self._stop(crashed())


def has_end_tag(source: bytes) -> bool:
    return b"</html" in source[-_TAIL_BYTES:].lower()


def _summary(message: str) -> str:
    """Playwright's first line. The call log below it can hold what was typed."""
    return mask(message.partition("\n")[0].split(": ", 1)[-1])[:200]
