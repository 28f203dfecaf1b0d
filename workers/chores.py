"""What every worker does by the clock, with no message."""

import asyncio
import contextlib
import faulthandler
import logging
from collections.abc import Awaitable, Callable

import psutil

from models import limits
from models.errors import NotFound, Unavailable
from models.settings import SERVE
from models.store import cache, fleet, hosts, purge, sweep
from workers.shop import Shop
from workers.slices import SEATS, Slices
from workers.webhooks import Courier

log = logging.getLogger(__name__)

_HUNG = 20  # Seconds without a step of the event loop.
_BACKLOG = 100  # With this many messages waiting, one more helps no job.
_LAST_TRY = 2.0  # Seconds that webhooks may add to the end of a command.


class Chores:
    def __init__(self, shop: Shop, slices: Slices) -> None:
        self.shop, self.slices = shop, slices
        self.courier = Courier(shop)
        self._process = psutil.Process()

    def start(self) -> list[asyncio.Task[None]]:
        expiry = min(60, max(1, (self.shop.settings.retention_days or 1) * 86_400))
        chores = {self.watchdog: 2, self.beat: fleet.BEAT, self.sweep: 1, self.courier.dispatch: 0.25}
        chores |= {self.purge: 2, self.tidy: expiry}
        return [asyncio.create_task(_repeat(chore, seconds)) for chore, seconds in chores.items()]

    async def stop(self) -> None:
        """A private stack is never restarted, so it gives its webhooks a last try. `serve` takes over the rest."""
        if self.shop.settings.stack != SERVE:
            await self.courier.flush(_LAST_TRY)
        await self.courier.stop()

    async def watchdog(self) -> None:
        """A thread cannot be killed, so a hung loop ends the process. This timer fires even while native code runs."""
        faulthandler.dump_traceback_later(_HUNG, exit=True)

    async def beat(self) -> None:
        shop = self.shop
        status = {
            "pid": self._process.pid,
            "jobs": len(self.slices.shifts),
            "cpu_percent": self._process.cpu_percent(),
            "memory_mb": self._process.memory_info().rss // limits.MIB,
            "browser": shop.web.browser_status(),
        }
        gains = dict(shop.meter.gains)
        await shop.db.write(fleet.beat, shop.name, shop.settings.stack, status, gains)
        for name, amount in gains.items():
            shop.meter.gains[name] -= amount
            if not shop.meter.gains[name]:
                del shop.meter.gains[name]

    async def sweep(self) -> None:
        shop = self.shop
        if waiting := self.slices.attended - self.slices.shifts.keys():
            workers = await shop.db.read(fleet.live, shop.settings.stack)
            if all(worker.status["jobs"] >= SEATS for worker in workers):  # No message would find them a seat sooner.
                await shop.db.write(sweep.put_off, waiting)
        needy = await shop.db.read(sweep.needy, shop.settings.stack)
        backlog = len(needy) > 10 and (await asyncio.to_thread(shop.queue.depth) or 0) > _BACKLOG
        for job_id in needy:
            with contextlib.suppress(NotFound):
                recovered, wake = await shop.db.write(sweep.tend, job_id)
                if recovered:
                    log.warning("Recovered %d expired leases", recovered, extra={"job_id": job_id})
                    shop.meter.count("recovered", recovered)
                if wake and not backlog:
                    shop.queue.send(job_id)
            await asyncio.sleep(0)

    async def purge(self) -> None:
        shop = self.shop
        while job_id := await shop.db.read(purge.pending):
            await shop.db.write(purge.step, job_id)
            shop.erased = True
            await asyncio.sleep(0.05)
        if shop.erased:
            shop.erased = False
            if not await shop.db.scan(purge.shrink):
                shop.erased = True
        if shop.cache_grew:
            shop.cache_grew = False
            await shop.db.write(cache.trim, shop.settings.cache_mb * limits.MIB)

    async def tidy(self) -> None:
        shop = self.shop
        await shop.db.write(hosts.forget_old)
        for worker in await shop.db.write(fleet.forget_old):
            shop.queue.forget(worker)
        if shop.settings.retention_days:
            await shop.db.write(purge.expire, shop.settings.retention_days)


async def _repeat(chore: Callable[[], Awaitable[None]], seconds: float) -> None:
    while True:
        try:
            await chore()
        except Unavailable as error:
            log.warning("%s", error.message)
        except Exception:  # The sweep is what recovers from everything else, so it must outlive any fault.
            log.exception("The %s failed", chore.__name__)
        await asyncio.sleep(seconds)
