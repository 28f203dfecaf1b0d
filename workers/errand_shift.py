"""Runs a search or research job from start to end, and publishes its results at once."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

import sqlalchemy as sa

from models.errors import LonglineError, Upstream
from models.requests.pages import PageRequest
from models.store import ending, leases, results
from models.store.locking import LockedJob
from workers.context import WorkerContext
from workers.errand_pace import Pacer
from workers.query import QueryJob, QueryOutput
from workers.reader import Reader
from workers.shift import Shift

log = logging.getLogger(__name__)


def _runner(kind: str) -> Callable[[Any, QueryJob], Awaitable[QueryOutput]]:
    """Imported on first use, so that a worker that only crawls starts sooner."""
    package = import_module("workers.research" if kind == "research" else "workers.search")
    return getattr(package, f"run_{kind}")  # type: ignore[no-any-return]


class ErrandShift(Shift):
    def __init__(self, context: WorkerContext, row: sa.Row[Any], seats: asyncio.Semaphore) -> None:
        super().__init__(context, row)
        self.seats = seats

    async def run(self) -> None:
        async with self.seats:
            if not self.stopping:
                await super().run()

    async def work(self, job: LockedJob) -> None:
        options = self.request if isinstance(self.request, PageRequest) else PageRequest()
        reader = Reader(self.context, options, self.trusted, anchors=job.kind == "research")
        pacer = Pacer(reader, options, self.stir.set)
        task = asyncio.create_task(self._find(job, pacer))
        task.add_done_callback(lambda _: self.stir.set())
        try:
            while not task.done():
                if self.stopping or (time.time() >= pacer.turn_at() and not await self._turn(pacer)):
                    return
                now = time.time()
                pacer.start()
                await self.nap(max(0.001, min(pacer.turn_at(), pacer.lanes.next_opening(now)) - now))
            if pacer.has_backoff:
                await self._turn(pacer)
        finally:
            task.cancel()
            await asyncio.wait([task])
            await reader.close()
        findings, error = task.result()
        rows = [results.pack(fields) for fields in findings.results]
        arguments = (job.id, self.lease_id, rows, findings.summary, findings.stop_reason, error)
        self.job = await self.context.db.write(ending.publish, *arguments)

    async def _turn(self, pacer: Pacer) -> bool:
        """False if the hold is lost."""
        now, lanes, allowance = time.time(), pacer.lanes, self.context.settings.host_concurrency
        permits = await self.context.db.write(
            leases.pace, self.lease_id, self.since, lanes.demands(), lanes.slots, allowance
        )
        pacer.grant(now, permits or {})
        return permits is not None

    async def _find(self, job: LockedJob, pacer: Pacer) -> tuple[QueryOutput, LonglineError | None]:
        errand = QueryJob(
            self.context.settings, self.context.providers, pacer.read, job.deadline or 0, self.context.meter.count
        )
        try:
            return await _runner(job.kind)(self.request, errand), None
        except LonglineError as error:
            return QueryOutput([]), error
        except Exception as error:  # A bug must end the job with a cause, not be retried as a crash.
            log.exception("The job failed unexpectedly")
            return QueryOutput([]), Upstream(
                "internal_error", f"Longline failed with {type(error).__name__}; see its log"
            )
