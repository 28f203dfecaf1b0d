"""Shares a worker between jobs. A job runs in a job slot, and gives way after a while if other jobs wait for one."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import sqlalchemy as sa

from models.status import ACTIVE, FRONTIER_KINDS
from models.store import jobs
from workers.context import WorkerContext
from workers.scheduling.runner import SHORT_JOB, JobRunner, Work

log = logging.getLogger(__name__)

JOB_SLOTS = 24

# Each worker keeps further slots for new jobs and for query jobs, so that they never wait behind long crawls.
_POOLS = {"shared": JOB_SLOTS, "new": 8, "new scrapes": 32, "search": 32, "research": 4}
_QUANTUM = 10.0  # Giving way costs CPU, so a job keeps its slot for at least this long.


class Scheduler:
    def __init__(self, context: WorkerContext) -> None:
        self._context = context
        self._pools = {name: asyncio.Semaphore(count) for name, count in _POOLS.items()}
        self._queued: Counter[str] = Counter()  # Jobs that wait for a slot, by pool.
        self._accepted: set[str] = set()
        self._stopping = False
        self.running: dict[str, tuple[JobRunner, asyncio.Task[None]]] = {}

    @property
    def waiting(self) -> set[str]:
        return self._accepted - self.running.keys()

    async def run(self, job_id: str, start: Callable[[JobRunner], Work]) -> None:
        """Work on a job for the length of one lease. A second message for a job that is here already does nothing."""
        if job_id in self._accepted:
            return
        self._accepted.add(job_id)
        try:
            row = await self._context.db.read(jobs.find, job_id)
            if row and row.status in ACTIVE:
                await self._run_in_slot(row, start)
        finally:
            self._accepted.discard(job_id)
            self.running.pop(job_id, None)

    async def stop(self) -> None:
        """Save what is done and hand the rest back."""
        self._stopping = True
        for runner, _ in self.running.values():
            runner.stop()
        await asyncio.gather(*(task for _, task in self.running.values()), return_exceptions=True)

    def _pool_for(self, row: sa.Row[Any]) -> str:
        if row.kind not in FRONTIER_KINDS:
            return "research" if row.kind == "research" else "search"
        if row.status == "queued" and self._pools["shared"].locked():
            return "new scrapes" if row.kind == "scrape" else "new"
        return "shared"

    async def _run_in_slot(self, row: sa.Row[Any], start: Callable[[JobRunner], Work]) -> None:
        pool = self._pool_for(row)
        self._queued[pool] += 1
        async with self._pools[pool]:
            self._queued[pool] -= 1
            if self._stopping:
                return
            runner = JobRunner(self._context, row)
            task = asyncio.create_task(runner.run(start))
            self.running[row.id] = runner, task
            is_short = row.status == "queued" and (row.max_pages or 0) <= SHORT_JOB
            with self._context.extraction.head_start() if is_short else nullcontext():
                await asyncio.wait([task], timeout=_QUANTUM)
            # A query job would have to begin again, so it never gives way.
            while not task.done() and not (self._queued[pool] and row.kind in FRONTIER_KINDS):
                await asyncio.wait([task], timeout=0.5)
        runner.drain()  # The sweep then sends the job to the back of the queue.
        await task
