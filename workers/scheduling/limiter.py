"""Decides when each of a job's requests may start on this worker.

Checkpoints give the limiter its share of the job's concurrency and a permit for each host
(see `models.store.scheduling.hosts`). Between checkpoints it works from those alone.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from common.times import timestamp
from models.errors import PageError
from models.store.crawl.frontier import host_key
from models.store.scheduling.hosts import HORIZON, Demand, Permit

_MISSED = 0.05  # A start time missed by more than this is given up, or requests would bunch.


class _Request(NamedTuple):
    may_start: asyncio.Future[None]
    is_spaced: bool  # It must keep its host's delay.


@dataclass(slots=True)
class _HostQueue:
    waiting: deque[_Request] = field(default_factory=deque)
    running: int = 0
    delay: float = 0
    permit: Permit = field(default_factory=Permit)
    start_times: deque[float] = field(default_factory=deque)
    last_start: float = 0
    latency: float | None = None
    silent_since: float = 0  # When a request last ended, or started while no other ran.
    news: Demand = field(default_factory=Demand)  # The back-off and the error to report at the next checkpoint.

    @property
    def is_spaced(self) -> bool:
        return bool(self.waiting) and self.waiting[0].is_spaced

    @property
    def has_permit(self) -> bool:
        return self.running < self.permit.slots and (bool(self.start_times) or not self.is_spaced)

    def opens_at(self) -> float:
        """When its next request could start, as far as the host is concerned."""
        if not self.is_spaced:
            return self.permit.closed_until
        start = self.start_times[0] if self.start_times else self.permit.next_at
        return max(self.permit.closed_until, start, self.last_start + self.delay)

    def pop(self, now: float) -> _Request | None:
        """The next request, if it may start."""
        while self.start_times and self.start_times[0] < now - max(_MISSED, self.delay / 20):
            self.start_times.popleft()
        if not (self.waiting and self.has_permit and self.opens_at() <= now):
            return None
        if self.is_spaced:
            self.start_times.popleft()
            self.last_start = now
        return self.waiting.popleft()


class HostLimiter:
    def __init__(self, on_change: Callable[[], None] = lambda: None) -> None:
        self.slots = self.running = self.waiting = 0
        self.backlog = 0  # Replies that wait for extraction.
        self.max_wait = math.inf  # A request fails if its host stays closed for longer.
        self.active_at = time.time()
        self._on_change = on_change
        self._granted_until = 0.0
        self._hosts: dict[str, _HostQueue] = {}
        self._started: WeakKeyDictionary[asyncio.Task[Any], float] = WeakKeyDictionary()
        self._is_due = False  # A dispatch is about to run.
        self._timer: asyncio.TimerHandle | None = None  # For the next host that opens.

    @asynccontextmanager
    async def slot(self, url: str, delay: float | None = 0) -> AsyncIterator[None]:
        """Wait until a request for `url` may start. `delay` is the host's, or None for its robots.txt.

        A task that has made a request goes first with its next one, such as the target of a redirect.
        """
        task, queue = asyncio.current_task(), self._queue(host_key(url))
        assert task
        request = _Request(asyncio.get_running_loop().create_future(), bool(delay))
        queue.delay = queue.delay if delay is None else delay
        (queue.waiting.appendleft if task in self._started else queue.waiting.append)(request)
        self.waiting += 1
        self._changed()
        try:
            await request.may_start
            started = time.monotonic()
            if delay is not None:
                self._started[task] = started
            yield
            queue.news.error = ""
            elapsed = time.monotonic() - started
            queue.latency = elapsed if queue.latency is None else 0.9 * queue.latency + 0.1 * elapsed
        except PageError as error:
            queue.news.error = error.code if error.retryable else ""
            raise
        finally:
            self._release(queue, request)

    @contextmanager
    def extracting(self) -> Iterator[None]:
        """Count a reply as waiting for extraction. Fetching must not run far ahead of that, or memory would fill."""
        self.backlog += 1
        try:
            yield
        finally:
            self.backlog -= 1
            self._changed()

    def started_at(self, task: asyncio.Task[Any] | None) -> float | None:
        """When a task's latest request started, on the monotonic clock."""
        return self._started.get(task) if task else None

    def pace(self, host: str) -> float:
        """About how long it takes this host to give one more reply."""
        queue = self._hosts.get(host)
        return queue.delay + (queue.latency or 0) if queue else 0

    def put_first(self, task: asyncio.Task[Any] | None) -> None:
        """Let a task's requests go to the front of their host's queue."""
        if task:
            self._started[task] = 0

    def pause(self, url: str, seconds: float, *, overloaded: bool) -> None:
        """Close a host to every job for a while. If it is `overloaded`, its allowance is cut too."""
        queue = self._queue(host_key(url))
        queue.news.backoff, queue.news.overloaded = (
            max(queue.news.backoff, seconds),
            queue.news.overloaded or overloaded,
        )
        queue.permit.closed_until = max(queue.permit.closed_until, time.time() + seconds)
        self._changed()

    # What the job runner needs for its checkpoints.

    @property
    def has_pause_to_report(self) -> bool:
        return any(queue.news.backoff for queue in self._hosts.values())

    @property
    def lacks_permit(self) -> bool:
        """Whether a request waits that no other request's end will let in."""
        idle = (queue for queue in self._hosts.values() if queue.waiting and not queue.running)
        return any(not (self.slots and queue.has_permit) for queue in idle)

    @property
    def reserved(self) -> int:
        """The slots that may be in use before the next checkpoint's answer arrives."""
        return max(self.running, min(self.slots, self.running + self.waiting))

    @property
    def is_spaced(self) -> bool:
        """Whether delays set the pace, so that more workers would not help."""
        return bool(self._hosts) and all(queue.delay for queue in self._hosts.values())

    def stalled(self) -> dict[str, int]:
        """The hosts that keep requests waiting while slots are free, and how many each."""
        free, now = self.running < self.slots and self._has_room(), time.time()
        waiting = ((host, queue) for host, queue in self._hosts.items() if queue.waiting and free)
        return {host: len(queue.waiting) for host, queue in waiting if not queue.has_permit or queue.opens_at() > now}

    def next_opening(self) -> tuple[float, str]:
        """The first time at which a host lets a waiting request start, and that host."""
        return min(((queue.opens_at(), host) for host, queue in self._hosts.items() if queue.waiting), default=(0, ""))

    def long_wait(self) -> dict[str, Any] | None:
        """`summary.waiting`, if nothing can start for a while."""
        opens_at, host = self.next_opening()
        if self.running or opens_at <= time.time() + HORIZON:
            return None
        reason = "throttled" if self._hosts[host].permit.closed_until > time.time() else "delay"
        return {"host": host, "reason": reason, "until": timestamp(opens_at)}

    def demands(self) -> dict[str, Demand]:
        """What to report. Hosts with nothing to report are forgotten."""
        self._hosts = {
            host: queue
            for host, queue in self._hosts.items()
            if queue.waiting or queue.running or queue.news.backoff or queue.news.error is not None
        }
        demands = {}
        for host, queue in self._hosts.items():
            demand = demands[host] = queue.news
            queue.news = Demand()
            demand.waiting, demand.running, demand.latency = len(queue.waiting), queue.running, queue.latency
            if queue.running:  # A host that hangs shows as slow at once, and not only when a request times out.
                demand.latency = max(queue.latency or 0, time.time() - queue.silent_since)
            demand.reserved = max(queue.running, min(queue.permit.slots, queue.running + len(queue.waiting)))
            demand.delay, demand.start_times = queue.delay, len(queue.start_times)
        return demands

    def grant(self, slots: int, permits: dict[str, Permit], until: float = math.inf) -> None:
        """Nothing starts after `until`, when the lease may have expired and its rows be another worker's."""
        self.slots, self._granted_until = slots, until
        for host, permit in permits.items():
            queue = self._queue(host)
            permit.closed_until = max(permit.closed_until, queue.permit.closed_until)
            queue.permit = permit
            queue.start_times += permit.start_times
            if (opens_at := queue.opens_at()) > time.time() + self.max_wait:
                message = f"{host} has asked for no more requests until {timestamp(opens_at)}"
                for request in queue.waiting:
                    if not request.may_start.done():
                        request.may_start.set_exception(PageError("host_paused", message))
        self._dispatch()

    def _queue(self, host: str) -> _HostQueue:
        return self._hosts.get(host) or self._hosts.setdefault(host, _HostQueue())

    def _has_room(self) -> bool:
        return self.running + self.backlog < 2 * self.slots

    def _release(self, queue: _HostQueue, request: _Request) -> None:
        if request.may_start.cancelled() or request.may_start.exception():
            if request in queue.waiting:
                queue.waiting.remove(request)
                self.waiting -= 1
        else:
            queue.running -= 1
            queue.silent_since = time.time()
            self.running -= 1
        self._changed()

    def _changed(self) -> None:
        """Dispatch after the current step, in which the caller may yet pause the host."""
        self.active_at = time.time()
        if not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_soon(self._dispatch)

    def _dispatch(self) -> None:
        now, next_opening = time.time(), math.inf
        slots = self.slots if now < self._granted_until else 0
        for queue in self._hosts.values():
            while self.running < slots and self._has_room() and (request := queue.pop(now)):
                self.waiting -= 1
                if not request.may_start.done():
                    request.may_start.set_result(None)
                    queue.silent_since = queue.silent_since if queue.running else now
                    queue.running += 1
                    self.running += 1
            if queue.waiting and (opens_at := queue.opens_at()) > now:
                next_opening = min(next_opening, opens_at)
        self._is_due = False
        if self._timer:
            self._timer.cancel()
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(next_opening - now, self._dispatch) if next_opening < math.inf else None
        self._on_change()
