"""The requests of a tab's page that could still bring content."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Literal

from playwright.async_api import Page, Request

from common.urls import origin_of

_CONTENT = frozenset({"document", "script", "stylesheet", "xhr", "fetch"})
_PICTURES = frozenset({"image", "font"})
_NONCE = re.compile(rb"\b\w{0,32}\d\w*")  # A poll often carries the time, a counter or a random token.


@dataclass(slots=True)
class TrackedRequest:
    kind: Literal["navigation", "frame", "resource"]
    signature: int  # Equal for requests that differ only in a time, a counter or the like.
    is_poll: bool  # A request with the same signature has been answered twice already.
    is_own: bool  # To the page's own origin.
    began: float
    done: bool = False


class Traffic:
    def __init__(self, page: Page, pictures: bool) -> None:
        self.is_parsed = False
        self._page = page
        self._kinds = _CONTENT | _PICTURES if pictures else _CONTENT
        self._open: dict[Request, TrackedRequest] = {}
        self._recent: list[TrackedRequest] = []
        self._answered: Counter[int] = Counter()
        self._progress = asyncio.Event()
        page.on("domcontentloaded", self._note_parsed)
        page.on("request", self._begin)
        page.on("requestfinished", self._end)
        page.on("requestfailed", self._end)

    @property
    def in_flight(self) -> list[TrackedRequest]:
        return list(self._open.values())

    def watch(self) -> list[TrackedRequest]:
        """The calls in flight. Later ones join this list until the next `watch`."""
        self._recent = self.in_flight
        return self._recent

    def forget_polls(self) -> None:
        self._answered.clear()

    async def wait(self, condition: Callable[[], bool], until: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(until - monotonic()):
                while not condition():
                    self._progress.clear()
                    await self._progress.wait()

    def is_navigation(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame == self._page.main_frame

    def _note_parsed(self, _: Page) -> None:
        self.is_parsed = True
        self._progress.set()

    def _begin(self, request: Request) -> None:
        if request.resource_type not in self._kinds:
            return
        path, _, query = request.url.partition("?")
        signature = hash((path, _NONCE.sub(b"", query.encode() + (request.post_data_buffer or b""))))
        is_own = origin_of(path) == origin_of(self._page.url)
        call = TrackedRequest("resource", signature, self._answered[signature] >= 2, is_own, monotonic())
        if self.is_navigation(request):
            call.kind, self.is_parsed = "navigation", False
            for earlier in list(self._open):  # The last page's calls may never report an end.
                self._end(earlier)
            self.forget_polls()
        elif request.resource_type == "document":
            call.kind = "frame"
        self._open[request] = call
        self._recent.append(call)

    def _end(self, request: Request) -> None:
        if call := self._open.pop(request, None):
            call.done = True
            self._answered[call.signature] += 1
            self._progress.set()
