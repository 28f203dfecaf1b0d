"""The queue in which a worker's pages wait for extraction, which runs on the event loop."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

CROWD = 4  # With this many jobs, a worker has no CPU to spare.

_BURST = 0.015  # How long a lone job may extract before the event loop runs again.
_HEAD_START = 0.4
_GAP = 0.008


class ExtractionQueue:
    """Jobs alternate, a page each, and the event loop runs between pages, so that a busy crawl delays no other job.

    A job that is alone gets several pages in a row. Its requests then come in batches too, which is cheaper.
    """

    def __init__(self) -> None:
        self.jobs = 0
        self._head_starts: list[float] = []  # When each ends.
        self._waiting: dict[object, deque[tuple[Callable[[], Any], asyncio.Future[Any]]]] = {}

    @contextmanager
    def head_start(self) -> Iterator[None]:
        """Leave gaps between pages for a moment, so that a short job on a crowded worker need not wait at each step."""
        self._head_starts.append(end := time.monotonic() + _HEAD_START)
        try:
            yield
        finally:
            self._head_starts.remove(end)

    def run(self, job: object, work: Callable[[], T], *, first: bool = False) -> asyncio.Future[T]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            # Two steps from now, the requests that take these replies' slots have been sent.
            loop.call_soon(loop.call_soon, self._serve)
        future: asyncio.Future[T] = loop.create_future()
        self._waiting.setdefault(job, deque()).append((work, future))
        if first:
            self._waiting = {job: self._waiting[job]} | self._waiting
        return future

    def _serve(self) -> None:
        until = time.monotonic() + _BURST / max(1, self.jobs) ** 2
        while self._waiting:
            job = next(iter(self._waiting))
            pages = self._waiting.pop(job)
            work, future = pages.popleft()
            if pages:
                self._waiting[job] = pages
            if not future.cancelled():
                try:
                    future.set_result(work())
                except Exception as error:  # It is raised where the page is awaited.
                    future.set_exception(error)
            if self._waiting and (now := time.monotonic()) > until:
                leaves_gap = self.jobs > CROWD and self._head_starts and now < self._head_starts[-1]
                asyncio.get_running_loop().call_later(_GAP if leaves_gap else 0, self._serve)
                return
