"""Shares a worker between jobs. Each Celery task is one slice: a few more seconds for one job's shift."""

import asyncio
import logging
from contextlib import nullcontext
from typing import Any

import sqlalchemy as sa

from models.results import ACTIVE
from models.store import jobs
from workers.context import WorkerContext
from workers.crawl.loop import SHORT_JOB, CrawlShift
from workers.errand_shift import ErrandShift
from workers.shift import Shift

log = logging.getLogger(__name__)

SEATS = 24

_SLICE = 3.0
_CONTESTED_SLICE = 10.0  # Handing a seat over costs CPU, so it must stay rare however many jobs there are.
_OVERRUN = 1.0  # A shift goes on this long after its slice, which is time enough for the next one to arrive.


class Slices:
    def __init__(self, context: WorkerContext) -> None:
        self.context = context
        self.shifts: dict[str, tuple[Shift, asyncio.Task[None]]] = {}
        self.stopping = False
        self.attended: set[str] = set()  # Running here, or waiting for a seat.
        # New jobs have seats in reserve, so that they never wait behind long ones.
        self._seats = {
            name: asyncio.Semaphore(count)
            for name, count in (("long", SEATS), ("new", 8), ("scrape", 32), ("search", 32), ("research", 4))
        }

    async def run(self, job_id: str) -> tuple[bool, str]:
        """Whether the job needs another slice here, and how it stands."""
        if job_id in self.attended:
            return False, f"{job_id}: already running on this worker"
        self.attended.add(job_id)
        try:
            row = await self.context.db.read(jobs.find, job_id)
            if not row or row.status not in ACTIVE or self.stopping:
                return False, f"{job_id}: {row.status if row else 'deleted'}"
            if row.max_pages is None:
                return await self._extend(row, _SLICE)
            seats = self._seats["long"]
            if row.status == "queued" and seats.locked():
                async with self._seats["scrape" if row.kind == "scrape" else "new"]:
                    return await self._extend(row, _SLICE)
            async with seats:
                return await self._extend(row, _CONTESTED_SLICE if seats.locked() else _SLICE)
        finally:
            self.attended.discard(job_id)

    async def _extend(self, row: sa.Row[Any], seconds: float) -> tuple[bool, str]:
        if self.stopping:
            return False, f"{row.id}: handed back"
        if row.id not in self.shifts:
            self._begin(row)
        shift, task = self.shifts[row.id]
        shift.extend(seconds + _OVERRUN)
        is_short = row.status == "queued" and (row.max_pages or 0) <= SHORT_JOB
        with self.context.line.head_start() if is_short else nullcontext():
            await asyncio.wait([task], timeout=seconds)
        return not task.done(), describe(shift)

    def _begin(self, row: sa.Row[Any]) -> None:
        seats = self._seats["research" if row.kind == "research" else "search"]
        shift = ErrandShift(self.context, row, seats) if row.max_pages is None else CrawlShift(self.context, row)
        task = asyncio.create_task(shift.run())
        self.shifts[row.id] = shift, task

        def ended(_: object) -> None:
            del self.shifts[row.id]
            if not task.cancelled() and (error := task.exception()):
                log.error("The shift broke off; its lease will expire", exc_info=error, extra={"job_id": row.id})

        task.add_done_callback(ended)

    def progress(self, job_id: str) -> str:
        shift, _ = self.shifts.get(job_id, (None, None))
        return describe(shift) if shift else f"{job_id}: waiting for its turn"

    async def stop(self) -> None:
        """Save what is done and hand the rest back."""
        self.stopping = True
        for shift, _ in self.shifts.values():
            shift.stop()
        await asyncio.gather(*(task for _, task in self.shifts.values()), return_exceptions=True)


def describe(shift: Shift) -> str:
    if not (job := shift.job):
        return f"{shift.job_id}: waiting for its turn"
    return f"{job.id}: {job.kind} {job.status}, {job.ok} ok, {job.failed} failed, {job.queued} queued"
