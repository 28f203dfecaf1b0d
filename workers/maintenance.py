"""What every worker does by the clock, with no message."""

import asyncio
import contextlib
import faulthandler
import logging
from collections.abc import Awaitable, Callable

import psutil

from common import limits
from common.settings import SERVE
from models.errors import NotFound, Unavailable
from models.store import cache, fleet, hosts, purge, sweep
from workers.context import WorkerContext
from workers.slices import SEATS, Slices
from workers.webhooks import WebhookDispatcher

log = logging.getLogger(__name__)

_HUNG = 20  # Seconds without a step of the event loop.
_BACKLOG = 100  # With this many messages waiting, one more helps no job.
_LAST_TRY = 2.0  # Seconds that webhooks may add to the end of a command.


class Maintenance:
    def __init__(self, context: WorkerContext, slices: Slices) -> None:
        self.context, self.slices = context, slices
        self.webhooks = WebhookDispatcher(context)
        self._process = psutil.Process()

    def start(self) -> list[asyncio.Task[None]]:
        expiry = min(60, max(1, (self.context.settings.retention_days or 1) * 86_400))
        chores = {self.watchdog: 2, self.beat: fleet.BEAT, self.sweep: 1, self.webhooks.dispatch: 0.25}
        chores |= {self.purge: 2, self.tidy: expiry}
        return [asyncio.create_task(_repeat(chore, seconds)) for chore, seconds in chores.items()]

    async def stop(self) -> None:
        """A private stack is never restarted, so it gives its webhooks a last try. `serve` takes over the rest."""
        if self.context.settings.stack != SERVE:
            await self.webhooks.flush(_LAST_TRY)
        await self.webhooks.stop()

    async def watchdog(self) -> None:
        """A thread cannot be killed, so a hung loop ends the process. This timer fires even while native code runs."""
        faulthandler.dump_traceback_later(_HUNG, exit=True)

    async def beat(self) -> None:
        context = self.context
        status = {
            "pid": self._process.pid,
            "jobs": len(self.slices.shifts),
            "cpu_percent": self._process.cpu_percent(),
            "memory_mb": self._process.memory_info().rss // limits.MIB,
            "browser": context.web.browser_status(),
        }
        gains = dict(context.meter.gains)
        await context.db.write(fleet.beat, context.name, context.settings.stack, status, gains)
        for name, amount in gains.items():
            context.meter.gains[name] -= amount
            if not context.meter.gains[name]:
                del context.meter.gains[name]

    async def sweep(self) -> None:
        context = self.context
        if waiting := self.slices.attended - self.slices.shifts.keys():
            workers = await context.db.read(fleet.live, context.settings.stack)
            if all(worker.status["jobs"] >= SEATS for worker in workers):  # No message would find them a seat sooner.
                await context.db.write(sweep.put_off, waiting)
        needy = await context.db.read(sweep.needy, context.settings.stack)
        backlog = len(needy) > 10 and (await asyncio.to_thread(context.queue.depth) or 0) > _BACKLOG
        for job_id in needy:
            with contextlib.suppress(NotFound):
                recovered, wake = await context.db.write(sweep.tend, job_id)
                if recovered:
                    log.warning("Recovered %d expired leases", recovered, extra={"job_id": job_id})
                    context.meter.count("recovered", recovered)
                if wake and not backlog:
                    context.queue.send(job_id)
            await asyncio.sleep(0)

    async def purge(self) -> None:
        context = self.context
        while job_id := await context.db.read(purge.pending):
            await context.db.write(purge.step, job_id)
            context.erased = True
            await asyncio.sleep(0.05)
        if context.erased:
            context.erased = False
            if not await context.db.scan(purge.shrink):
                context.erased = True
        if context.cache_grew:
            context.cache_grew = False
            await context.db.write(cache.trim, context.settings.cache_mb * limits.MIB)

    async def tidy(self) -> None:
        context = self.context
        await context.db.write(hosts.forget_old)
        for worker in await context.db.write(fleet.forget_old):
            context.queue.forget(worker)
        if context.settings.retention_days:
            await context.db.write(purge.expire, context.settings.retention_days)


async def _repeat(chore: Callable[[], Awaitable[None]], seconds: float) -> None:
    while True:
        try:
            await chore()
        except Unavailable as error:
            log.warning("%s", error.message)
        except Exception:  # The sweep is what recovers from everything else, so it must outlive any fault.
            log.exception("The %s failed", chore.__name__)
        await asyncio.sleep(seconds)
