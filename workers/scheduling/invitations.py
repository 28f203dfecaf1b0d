"""Brings further workers to a job that has more work than one can do."""

import math
import time

from models.store.reports import monitoring
from workers.context import WorkerContext
from workers.scheduling.extraction import CROWD

_JOIN_SECONDS = 0.25  # For so long, slots are kept free for the workers that were invited.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 3.0  # Between invitations.


class Invitations:
    def __init__(self, context: WorkerContext, job_id: str, kind: str, concurrency: int) -> None:
        self.workers = 1  # Those that share the job's concurrency: the ones with a lease, or else the ones expected.
        self._context, self._job_id, self._kind, self._concurrency = context, job_id, kind, concurrency
        self._expected_until = 0.0
        # Heartbeats show only later whether the jobs that crowd this worker have crowded the others too.
        self._next_at = time.time() + monitoring.BEAT if context.extraction.jobs >= CROWD else 0
        self._pause = _FIRST_PAUSE

    async def expect(self) -> None:
        """Count on the workers that have time. Handing slots over to them later would take several checkpoints."""
        if not self._next_at:
            self.workers += len(await self._with_time([self._context.name]))
            self._expected_until = math.inf

    @property
    def kept_free(self) -> int:
        """The slots of the invited workers that are about to join."""
        are_joining = time.time() < self._expected_until < math.inf
        return self._concurrency * (self.workers - 1) // self.workers if are_joining else 0

    async def update(self, present: list[str], *, has_surplus: bool, is_spaced: bool) -> None:
        """`present` have a lease. Where requests are spaced by a delay, more workers would not help."""
        now = time.time()
        if has_surplus:
            self._expected_until = min(self._expected_until, now + _JOIN_SECONDS)
        if now > self._expected_until or len(present) > 1:
            self.workers, self._expected_until = len(present), 0
        if has_surplus and not is_spaced and now >= self._next_at and len(present) < self._concurrency:
            self._next_at, self._pause = now + self._pause, min(1.5 * self._pause, _LONGEST_PAUSE)
            for worker in await self._with_time(present):
                self._context.queue.send(self._kind, self._job_id, worker)

    async def _with_time(self, present: list[str]) -> list[str]:
        context = self._context
        busy = max(CROWD, context.extraction.jobs // 2)
        live = await context.db.read(monitoring.live, context.settings.stack)
        absent = [worker.name for worker in live if worker.name not in present and worker.status["jobs"] < busy]
        return absent[: self._concurrency - len(present)]
