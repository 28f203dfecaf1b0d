"""Keeps the pages of a search or research job within their hosts' pacing, in the lanes that a crawl uses."""

import asyncio
import itertools
import time
from collections.abc import Callable

from common.times import timestamp
from models.errors import PageError
from models.requests.pages import PageRequest
from models.store.frontier import Entry, host_key
from models.store.hosts import HORIZON, Permit
from workers.crawl import retries
from workers.crawl.lanes import Lanes
from workers.crawl.slot import Slot
from workers.document import Document, Page
from workers.reader import SLOT, Reader

_RENEW = 0.5  # The longest time between turns, and so the time in which a cancel is noticed.
_TICK = 0.25  # The same, while a page waits for its host.
_EAGER = 0.01


class Pacer:
    def __init__(self, reader: Reader, options: PageRequest, stir: Callable[[], None]) -> None:
        self.lanes = Lanes(many_hosts=False)
        self.lanes.slots = options.concurrency
        self._reader, self._stir = reader, stir
        self._patience = max(options.page_timeout, options.delay + HORIZON)
        self._open: dict[int, Slot] = {}
        self._met: set[str] = set()
        self._ids = itertools.count()
        self._turned_at = time.time()
        self._news_at = 0.0  # When there last was something to tell the store.

    async def read(self, url: str) -> tuple[Document, Page]:
        """Somebody is waiting for it, so a page that its host puts off gets one more try, if the pause is short."""
        entry = Entry(next(self._ids), url, host_key(url), depth=0, role="start", level=0, attempts=0, crashes=0)
        slot = self._open[entry.id] = Slot(entry, self.lanes, self._changed, held=False)
        token = SLOT.set(slot)
        try:
            while True:
                try:
                    await self._meet(slot)
                    return await self._reader.read(url)
                except PageError as error:
                    if not (retry := retries.plan(entry, error)) or not retry.whole_host:
                        raise
                    slot.lane.close(retry.seconds, overloaded=not entry.attempts)
                    self._ask_for_turn()
                    if entry.attempts or retry.seconds > HORIZON:
                        raise
                    slot.lend()
                    await asyncio.sleep(retry.seconds)  # A second try at robots.txt waits for no slot.
                    entry = entry._replace(attempts=1)
        finally:
            SLOT.reset(token)
            del self._open[entry.id]
            slot.lend()

    async def _meet(self, slot: Slot) -> None:
        """Read a new host's robots.txt, which is a request too."""
        url = slot.entry.url
        if host_key(url) not in self._met:
            await slot.take(url, 0)
            self._met.add(host_key(url))
            if await self._reader.delay(url):  # So it needs a start time, like the rest.
                slot.lend()

    @property
    def has_backoff(self) -> bool:
        return any(lane.backoff for lane in self.lanes.by_host.values())

    def turn_at(self) -> float:
        if self._news_at >= self._turned_at:
            return 0
        if self.lanes.waiting:  # Another job may be about to give way. Ask often at first.
            return self._turned_at + min(_TICK, _EAGER + (self._turned_at - self._news_at) / 4)
        return self._turned_at + _RENEW

    def grant(self, asked_at: float, permits: dict[str, Permit]) -> None:
        self._turned_at = asked_at
        self.lanes.grant(self.lanes.slots, permits)
        for slot in self._open.values():
            if slot.wanted and (opens_at := slot.lane.opens_at()) > asked_at + self._patience:
                message = f"{slot.entry.host} has asked for no more requests until {timestamp(opens_at)}"
                slot.refuse(PageError("host_paused", message))

    def start(self) -> None:
        for entry in self.lanes.startable(lambda _: True):
            self._open[entry.id].grant()

    def _changed(self, slot: Slot) -> None:
        self.start()
        if slot.wanted:
            self._ask_for_turn()

    def _ask_for_turn(self) -> None:
        self._news_at = time.time()
        self._stir()
