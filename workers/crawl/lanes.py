"""The rows that a shift has leased, in one lane for each host, and which of them may start now."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from models.store.frontier import Entry
from models.store.hosts import HORIZON, Demand, Permit

_STALE = 0.05  # A start time missed by more than this is given up, or requests would bunch.


@dataclass(slots=True)
class Lane:
    waiting: deque[Entry] = field(default_factory=deque)
    running: int = 0
    delay: float | None = None  # Unknown until the first visit has read robots.txt.
    permit: Permit = field(default_factory=Permit)
    tickets: deque[float] = field(default_factory=deque)
    last_start: float = 0
    backoff: float = 0
    overloaded: bool = False
    latency: float | None = None

    def opens_at(self) -> float:
        """When its next request could start, as far as the host is concerned."""
        if not self.delay:
            return self.permit.closed_until
        turn = self.tickets[0] if self.tickets else self.permit.next_at
        return max(self.permit.closed_until, turn, self.last_start + self.delay)

    def is_open(self, now: float) -> bool:
        slots = min(self.permit.slots, 1) if self.delay is None else self.permit.slots
        return self.running < slots and self.opens_at() <= now and bool(self.tickets or not self.delay)

    def take(self, now: float) -> Entry | None:
        while self.tickets and self.tickets[0] < now - max(_STALE, (self.delay or 0) / 20):
            self.tickets.popleft()
        if not self.is_open(now):
            return None
        if self.delay:
            self.tickets.popleft()
            self.last_start = now
        self.running += 1
        return self.waiting.popleft()

    def close(self, seconds: float, *, overloaded: bool) -> None:
        self.backoff, self.overloaded = max(self.backoff, seconds), self.overloaded or overloaded
        self.permit.closed_until = max(self.permit.closed_until, time.time() + seconds)

    def observe(self, seconds: float) -> None:
        self.latency = seconds if self.latency is None else 0.9 * self.latency + 0.1 * seconds


class Lanes:
    def __init__(self, many_hosts: bool) -> None:
        self.many_hosts = many_hosts  # Only then is it worth looking past a stalled host for other work.
        self.by_host: dict[str, Lane] = {}
        self.slots = 0  # The shift's share of the job's concurrency.
        self.waiting = self.running = 0

    def of(self, host: str) -> Lane:
        return self.by_host.get(host) or self.by_host.setdefault(host, Lane())

    def add(self, entry: Entry, *, first: bool = False) -> None:
        lane = self.of(entry.host)
        (lane.waiting.appendleft if first else lane.waiting.append)(entry)
        self.waiting += 1

    def remove(self, entry: Entry) -> None:
        self.by_host[entry.host].waiting.remove(entry)
        self.waiting -= 1

    def startable(self, welcome: Callable[[Entry], bool]) -> Iterator[Entry]:
        now = time.time()
        for lane in self.by_host.values():
            while self.running < self.slots and lane.waiting and welcome(lane.waiting[0]) and (entry := lane.take(now)):
                self.waiting -= 1
                self.running += 1
                yield entry

    def finish(self, entry: Entry) -> None:
        self.by_host[entry.host].running -= 1
        self.running -= 1

    def demands(self) -> dict[str, Demand]:
        """What to tell the store. Each back-off is told once, and lanes with nothing to tell are forgotten."""
        self.by_host = {
            host: lane for host, lane in self.by_host.items() if lane.waiting or lane.running or lane.backoff
        }
        demands, now = {}, time.time()
        for host, lane in self.by_host.items():
            waiting = len(lane.waiting)
            demands[host] = Demand(
                waiting=waiting,
                running=lane.running,
                reserved=max(lane.running, min(lane.permit.slots, lane.running + waiting)),
                stalled=self.many_hosts and bool(waiting) and self.running < self.slots and not lane.is_open(now),
                delay=lane.delay or 0,
                tickets=len(lane.tickets),
                backoff=lane.backoff,
                overloaded=lane.overloaded,
                latency=lane.latency,
            )
            lane.backoff, lane.overloaded = 0, False
        return demands

    @property
    def reserved(self) -> int:
        return max(self.running, min(self.slots, self.running + self.waiting))

    def grant(self, slots: int, permits: dict[str, Permit]) -> None:
        self.slots = slots
        for host, permit in permits.items():
            lane = self.by_host[host]
            permit.closed_until = max(permit.closed_until, lane.permit.closed_until)
            lane.permit = permit
            lane.tickets += permit.tickets

    def next_opening(self, now: float) -> float:
        """The next moment at which a waiting row may be let through."""
        openings = (lane.opens_at() for lane in self.by_host.values() if lane.waiting)
        return min((moment for moment in openings if moment > now), default=float("inf"))

    def closed(self, now: float) -> tuple[float, str] | None:
        """The first host to open, and when, if every waiting row has a long wait before it."""
        waiting = {host: lane for host, lane in self.by_host.items() if lane.waiting}
        first = min(((lane.opens_at(), host) for host, lane in waiting.items()), default=None)
        return first if first and first[0] > now + HORIZON else None
