"""A visit's right to have a request under way."""

import asyncio
from collections.abc import Callable

from models.store.frontier import Entry
from workers.crawl.lanes import Lanes


class Slot:
    """It is given back while the page is extracted, and taken again for a further request, such as a render."""

    def __init__(self, entry: Entry, lanes: Lanes, changed: Callable[[], None]) -> None:
        self.entry, self.lane = entry, lanes.by_host[entry.host]
        self.wanted: asyncio.Event | None = None
        self._lanes, self._changed, self._held = lanes, changed, True

    async def take(self) -> None:
        if not self._held:
            self.wanted = granted = asyncio.Event()
            self._lanes.add(self.entry, first=True)
            lane = self._lanes.by_host[self.entry.host]
            lane.delay = lane.delay or self.lane.delay  # An idle lane is forgotten, and its delay with it.
            self._changed()
            await granted.wait()

    def grant(self) -> None:
        assert self.wanted
        self.wanted.set()
        self.wanted, self._held, self.lane = None, True, self._lanes.by_host[self.entry.host]

    def lend(self) -> None:
        self.give_back()
        self._changed()

    def give_back(self) -> None:
        if self._held:
            self._held = False
            self._lanes.finish(self.entry)
