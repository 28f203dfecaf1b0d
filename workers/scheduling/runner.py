"""Runs one worker's lease on one job, of any kind: take the lease, checkpoint until done, release it."""

import asyncio
import contextlib
import logging
import secrets
import time
from collections.abc import Callable
from typing import Any, Protocol

import sqlalchemy as sa
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_delay, wait_fixed

from common import logs
from models.errors import LonglineError, NotFound, Unavailable
from models.requests import JobRequest
from models.status import FRONTIER_KINDS
from models.store import jobs
from models.store.crawl.crawling import FrontierProgress
from models.store.locking import LockedJob
from models.store.scheduling import checkpoints, leases
from models.store.scheduling.checkpoints import Checkpoint, QueryProgress, Report
from workers.context import WorkerContext
from workers.scheduling.invitations import Invitations
from workers.scheduling.limiter import HostLimiter

log = logging.getLogger(__name__)

SHORT_JOB = 20  # Pages. Somebody is probably waiting for such a job.
TICK = 0.25  # The usual time between checkpoints, and so the time in which a cancel is noticed.
EAGER = 0.01  # The time between checkpoints while requests wait for one.

_LONGEST = 1.0  # The time between checkpoints on a crowded worker.
_ROTATION = 3.0  # A lease's priority is renewed this often, so that jobs alternate where a host has too few slots.


class Work(Protocol):
    """What differs between kinds of job."""

    def progress(self, *, wants_more: bool) -> FrontierProgress | QueryProgress:
        """What the next checkpoint is to save."""

    def receive(self, checkpoint: Checkpoint) -> None: ...

    def checkpoint_in(self) -> float:
        """How soon after the last checkpoint it wants the next."""

    def idle_until(self, *, draining: bool) -> float | None:
        """If the lease can be released now, when to wake the job again."""

    async def aclose(self) -> None: ...


class JobRunner:
    def __init__(self, context: WorkerContext, row: sa.Row[Any]) -> None:
        self.context = context
        self.job_id: str = row.id
        self.owner: str | None = row.owner
        self.request: JobRequest = jobs.request_of(row)
        self.job: LockedJob | None = None  # As of the last checkpoint.
        self.limiter = HostLimiter(self.notify)
        self.concurrency: int = getattr(self.request, "concurrency", 1)
        self.invitations = Invitations(context, row.id, row.kind, self.concurrency)
        # The hosts that a command named, which its own private stack may reach.
        self.trusted: set[str] | None = set() if row.trusted and context.settings.trust_command else None
        self._may_be_long = row.kind in FRONTIER_KINDS and (row.max_pages or 0) > SHORT_JOB
        self._lease_id = secrets.token_hex(8)
        self._draining = self._stopping = self._rebalancing = False
        self._work: Work | None = None
        self._waiting: dict[str, Any] | None = None  # Why the lease is released early.
        self._wake = asyncio.Event()
        self._began = self._checkpointed_at = self._sleeps_until = time.time()

    def drain(self) -> None:
        """Finish the pages that have begun, then release the lease."""
        self._draining = True
        self._wake.set()

    def stop(self) -> None:
        """Save what is done and release the lease now."""
        self._stopping = True
        self.drain()

    def notify(self) -> None:
        """Something has changed that may bring the next checkpoint forward."""
        if not self._wake.is_set() and self._checkpoint_at() < self._sleeps_until:
            self._wake.set()

    @property
    def slowdown(self) -> float:
        """On a crowded worker, long jobs take fewer and larger checkpoints."""
        is_long = self.job and self.job.last_seq + min(self.job.queued, self.job.budget) > SHORT_JOB
        return self._crowding if is_long else 1

    @property
    def _crowding(self) -> float:
        return max(1, self.context.extraction.jobs / 2)

    async def run(self, start: Callable[["JobRunner"], Work]) -> None:
        logs.job_id.set(self.job_id)
        db, name, wake_at = self.context.db, self.context.name, 0.0
        try:
            self.job = await db.write(leases.take, self.job_id, self._lease_id, name, self.context.settings.stack)
            if not self.job:
                return
            if self._may_be_long:
                await self.invitations.expect()
            async with contextlib.aclosing(work := start(self)):
                self._work = work
                wake_at = await self._checkpoint_until_done(work)
        except Unavailable as error:
            # Whether the last commit happened is unknown, so only the database can say what is left to do.
            log.warning("%s", error.message)
        except LonglineError as error:
            with contextlib.suppress(NotFound):  # It was deleted, which may be the error too.
                self.job = await db.write(checkpoints.fail, self.job_id, self._lease_id, error)
        if self.job and not self.job.active:
            log.info("The job ended as %s: %d ok, %d failed", self.job.status, self.job.ok, self.job.failed)
        else:
            await self._release(wake_at)
        self.context.erased |= bool(self.request.secrets() or (self.job and self.job.cookie_version))

    async def _checkpoint_until_done(self, work: Work) -> float:
        """Gives the time at which the job needs a worker again."""
        while True:
            stopping = self._stopping
            if not await self._checkpoint(work) or stopping:
                return 0
            await asyncio.sleep(0)  # New visits queue for their hosts.
            if (wake_at := work.idle_until(draining=self._draining)) is not None:
                self._waiting = self.limiter.long_wait()
                return wake_at
            while not self._stopping and (due := self._checkpoint_at()) > time.time():
                await self._sleep_until(due)

    async def _sleep_until(self, moment: float) -> None:
        self._sleeps_until = moment
        self._wake.clear()
        alarm = asyncio.get_running_loop().call_later(max(0.001, moment - time.time()), self._wake.set)
        await self._wake.wait()
        alarm.cancel()

    def _checkpoint_at(self) -> float:
        if not self._work or self.limiter.has_pause_to_report:
            return 0
        pause = self._work.checkpoint_in() * self.slowdown
        if self._rebalancing or self.limiter.lacks_permit:
            # A crowd of new crawls would spend the worker's time on asking, so only a job that must be short may hurry.
            pause = min(pause, self.poll_interval() * (self._crowding if self._may_be_long else 1))
        return self._checkpointed_at + min(pause, _LONGEST)

    def poll_interval(self) -> float:
        """The time between checkpoints while it waits on other workers. It grows with the time spent idle."""
        return min(TICK, EAGER + max(0, self._checkpointed_at - self.limiter.active_at) / 4)

    async def _checkpoint(self, work: Work) -> bool:
        """False once there is nothing more to do here: the job has ended, or the lease is lost."""
        context, limiter, is_slowed = self.context, self.limiter, self.slowdown > 1
        async with context.slowed_checkpoints if is_slowed else contextlib.nullcontext():
            report = Report(
                self.job_id,
                self._lease_id,
                work.progress(wants_more=not self._draining),
                self.concurrency,
                context.settings.host_concurrency,
                priority=time.time() - (time.time() - self._began) % _ROTATION,
                slow_to_yield=is_slowed,
                reserved=limiter.reserved,
                kept_free=self.invitations.kept_free,
                demands=limiter.demands(),
                waiting=limiter.long_wait(),
            )
            began = time.time()
            checkpoint = await context.db.write(checkpoints.commit, report)
        self._checkpointed_at = time.time()
        if not checkpoint:
            return False
        self.job = checkpoint.job
        work.receive(checkpoint)
        if not self.job.active:
            return False
        limiter.grant(checkpoint.slots, checkpoint.permits, until=began + leases.LEASE)
        wanted = limiter.waiting + limiter.running + len(checkpoint.assignment.entries)
        fair = min(self.concurrency // len(checkpoint.workers), wanted)
        self._rebalancing = checkpoint.slots < max(report.reserved, fair)  # Slots are passing between workers.
        await self.invitations.update(
            checkpoint.workers, has_surplus=checkpoint.assignment.surplus, is_spaced=limiter.is_spaced
        )
        return True

    async def _release(self, wake_at: float) -> None:
        """If the database stays away, the lease expires instead."""
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Unavailable),
            stop=stop_after_delay(0 if self._stopping else leases.LEASE),
            wait=wait_fixed(0.5),
            reraise=True,
        )
        try:
            await retrying(self.context.db.write, leases.release, self.job_id, self._lease_id, wake_at, self._waiting)
        except (NotFound, Unavailable) as error:
            log.debug("%s", error.message)
