"""A visit's right to have a request under way."""

import asyncio
from collections.abc import Callable

from models.errors import PageError
from models.store.frontier import Entry, host_key
from workers.crawl.lanes import Lane, Lanes


class Slot:
    """It is given back while the page is extracted, and taken again for a further request, such as a render.

    A redirect to another host takes it to that host's lane.
    """

    def __init__(self, entry: Entry, lanes: Lanes, changed: Callable[["Slot"], None], *, held: bool = True) -> None:
        self.entry = entry
        self.wanted: asyncio.Event | None = None
        self._lanes, self._changed = lanes, changed
        self._held, self._requests = held, 0
        self._refusal: PageError | None = None

    @property
    def lane(self) -> Lane:
        return self._lanes.of(self.entry.host)

    def spend(self, url: str) -> bool:
        """Whether a request for `url` may start at once. If not, it must `take` the slot anew."""
        self._requests += 1
        return self._held and (self._requests == 1 or (not self.lane.delay and host_key(url) == self.entry.host))

    async def take(self, url: str, delay: float) -> None:
        """Wait until a request for `url` may start."""
        self.give_back()
        self.entry = self.entry._replace(host=host_key(url))
        self.wanted = answered = asyncio.Event()
        self._lanes.add(self.entry, first=self._requests > 1)  # A visit that has begun goes first.
        self.lane.delay = max(self.lane.delay or 0, delay)
        self._changed(self)
        try:
            await answered.wait()
        finally:
            self._withdraw()
        if self._refusal:
            raise self._refusal

    def grant(self) -> None:
        assert self.wanted
        self.wanted.set()
        self.wanted, self._held = None, True

    def refuse(self, error: PageError) -> None:
        self._refusal = error
        self._withdraw()

    def lend(self) -> None:
        self.give_back()
        self._changed(self)

    def give_back(self) -> None:
        if self._held:
            self._held = False
            self._lanes.finish(self.entry)

    def _withdraw(self) -> None:
        if self.wanted:
            self._lanes.remove(self.entry)
            self.wanted.set()
            self.wanted = None
