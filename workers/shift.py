"""One worker's time on one job. It lasts as long as slices keep coming, so nothing pauses between them."""

import asyncio
import logging
import secrets
import time
from typing import Any

import sqlalchemy as sa
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_delay, wait_fixed

from common import logs
from common.urls import host_of
from models.errors import NotFound, Unavailable
from models.store import jobs, leases
from models.store.locking import LockedJob
from workers.context import WorkerContext

log = logging.getLogger(__name__)


class Shift:
    def __init__(self, context: WorkerContext, row: sa.Row[Any]) -> None:
        self.context = context
        self.job_id: str = row.id
        self.request = jobs.request_of(row)
        self.lease_id = secrets.token_hex(8)
        self.job: LockedJob | None = None
        self.since = self.until = 0.0
        self.stopping = False
        self.stir = asyncio.Event()
        self.leaving: dict[str, Any] = {}  # When the job should be woken, and why not sooner.
        # The hosts that a command named, which its own private stack may reach.
        self.trusted: set[str] | None = set() if row.trusted and context.settings.trust_command else None
        self.trust(*self.request.start_urls(), *filter(None, [getattr(self.request, "proxy", None)]))

    def extend(self, seconds: float) -> None:
        self.since = time.time()
        self.until = self.since + seconds
        self.stir.set()

    def stop(self) -> None:
        self.stopping = True
        self.stir.set()

    def trust(self, *urls: str) -> None:
        if self.trusted is not None:
            self.trusted.update(map(host_of, urls))

    async def nap(self, seconds: float) -> None:
        """Sleep until something happens, at most for this long."""
        alarm = asyncio.get_running_loop().call_later(seconds, self.stir.set)
        await self.stir.wait()
        self.stir.clear()
        alarm.cancel()

    async def work(self, job: LockedJob) -> None:
        raise NotImplementedError

    async def run(self) -> None:
        logs.job_id.set(self.job_id)
        context = self.context
        try:
            self.job = await context.db.write(
                leases.take, self.job_id, self.lease_id, context.name, context.settings.stack
            )
            if not self.job:
                return
            await self.work(self.job)
        except NotFound:
            return  # It was deleted.
        except Unavailable as error:
            # Whether the last commit happened is unknown, so only the database can say what is left to do.
            log.warning("%s", error.message)
        if self.job and not self.job.active:
            log.info("The job ended as %s: %d ok, %d failed", self.job.status, self.job.ok, self.job.failed)
        else:
            await self._leave()
        context.erased |= bool(self.request.secrets())

    async def _leave(self) -> None:
        """Hand the work back. If that cannot be done, the lease expires."""
        patience = stop_after_delay(0 if self.stopping else leases.LEASE)
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Unavailable), stop=patience, wait=wait_fixed(0.5), reraise=True
        )
        try:
            await retrying(self.context.db.write, leases.leave, self.job_id, self.lease_id, **self.leaving)
        except (NotFound, Unavailable) as error:
            log.debug("%s", error.message)
