"""A worker's periodic tasks. No message starts them."""

import asyncio
import contextlib
import faulthandler
import logging
from collections.abc import Awaitable, Callable

import psutil

from common import limits
from common.settings import SERVE
from models.errors import NotFound, Unavailable
from models.store import purge
from models.store.callers import uploads
from models.store.crawl import cache
from models.store.recurring import runs
from models.store.reports import monitoring
from models.store.scheduling import hosts, sweep
from workers.context import WorkerContext
from workers.events import JobEvents
from workers.scheduling.scheduler import JOB_SLOTS, Scheduler
from workers.webhooks import WebhookDispatcher

log = logging.getLogger(__name__)

_HUNG = 20  # Seconds without a step of the event loop.
_MOST_MESSAGES = 100  # With this many messages waiting, one more helps no job.
_FLUSH_SECONDS = 2.0  # What webhooks may add to the end of a command.


class Maintenance:
    def __init__(self, context: WorkerContext, scheduler: Scheduler) -> None:
        self.context, self.scheduler = context, scheduler
        self.webhooks = WebhookDispatcher(context)
        self.events = JobEvents(context)
        self._process = psutil.Process()
        self._tasks: list[asyncio.Task[None]] = []

    def start(self) -> None:
        settings = self.context.settings
        expiry = min(60, max(1, (settings.retention_days or 1) * 86_400))
        periods = {self.watchdog: 2, self.beat: monitoring.BEAT, self.sweep: 1, self.webhooks.dispatch: 0.25}
        periods |= {self.purge: 2, self.tidy: expiry}
        if settings.stack == SERVE:  # A private stack has no monitor, and would end in the middle of a run.
            periods |= {self.events.publish: 1, self.start_schedules: 1}
        self._tasks = [asyncio.create_task(_repeat(action, seconds)) for action, seconds in periods.items()]

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def finish(self) -> None:
        """A private stack is never restarted, so it gives its webhooks a last try. `serve` takes over the rest."""
        if self.context.settings.stack != SERVE:
            await self.webhooks.flush(_FLUSH_SECONDS)
        await self.webhooks.stop()

    async def watchdog(self) -> None:
        """A thread cannot be killed, so a hung loop ends the process. This timer fires even while native code runs."""
        faulthandler.dump_traceback_later(_HUNG, exit=True)

    async def beat(self) -> None:
        """Store the worker's heartbeat, and what its counters have gained since the last."""
        context = self.context
        status = {
            "pid": self._process.pid,
            "jobs": len(self.scheduler.running),
            "cpu_percent": self._process.cpu_percent(),
            "memory_mb": self._process.memory_info().rss // limits.MIB,
            "browser": context.web.browser_status(),
        }
        gains = dict(context.meter.gains)
        await context.db.write(monitoring.beat, context.name, context.settings.stack, status, gains)
        for name, amount in gains.items():
            context.meter.gains[name] -= amount
            if not context.meter.gains[name]:
                del context.meter.gains[name]

    async def sweep(self) -> None:
        context = self.context
        if waiting := self.scheduler.waiting:
            workers = await context.db.read(monitoring.live, context.settings.stack)
            if all(worker.status["jobs"] >= JOB_SLOTS for worker in workers):  # No message would find a slot sooner.
                await context.db.write(sweep.postpone, waiting)
        due = await context.db.read(sweep.due, context.settings.stack)
        depth = await asyncio.to_thread(context.queue.depth) if due else 0
        for job in due:
            if depth is None and not job.has_expired_lease:  # The broker is down. This time will count as downtime.
                continue
            with contextlib.suppress(NotFound):
                recovered, wake = await context.db.write(sweep.recover, job.id)
                if recovered:
                    log.warning("Recovered %d expired leases", recovered, extra={"job_id": job.id})
                    context.meter.count("recovered", recovered)
                if wake and (depth or 0) <= _MOST_MESSAGES:
                    context.queue.send(job.kind, job.id)
            await asyncio.sleep(0)

    async def start_schedules(self) -> None:
        context = self.context
        while await context.db.read(runs.any_due) and (
            started := await context.db.write(runs.start_due, context.settings, context.providers)
        ):
            for job in started:
                if job.error:
                    log.warning("Schedule %s: %s", job.schedule_id, job.error["message"], extra={"job_id": job.id})
                else:
                    context.queue.send(job.kind, job.id)
            await asyncio.sleep(0.01)  # Running jobs need SQLite's write lock too.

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
        """Expire old hosts, uploads, workers and jobs."""
        context = self.context
        await context.db.write(hosts.forget_old)
        await context.db.write(uploads.expire)
        for worker in await context.db.write(monitoring.forget_old):
            context.queue.forget(worker)
        if context.settings.retention_days:
            await context.db.write(purge.expire, context.settings.retention_days)


async def _repeat(action: Callable[[], Awaitable[None]], seconds: float) -> None:
    while True:
        try:
            await action()
        except Unavailable as error:
            log.warning("%s", error.message)
        except Exception:  # The sweep is what recovers from everything else, so it must outlive any fault.
            log.exception("The %s failed", action.__name__)
        await asyncio.sleep(seconds)
