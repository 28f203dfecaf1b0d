"""The state of the whole service: readiness, metrics and the dashboard's overview."""

import asyncio
from dataclasses import dataclass

from common.queue import Queue
from common.settings import Settings
from models import Json
from models.db import Database
from models.errors import Forbidden, Unavailable
from models.store.callers.keys import Caller
from models.store.reports import monitoring, overview


def database_down() -> Unavailable:
    """The error for callers whose key has not been checked. The driver's own message may name hosts and users."""
    return Unavailable("database_unavailable", "The database is down")


@dataclass
class Monitoring:
    db: Database
    queue: Queue
    settings: Settings

    async def ready_workers(self) -> int:
        """How many workers are alive. Raises, naming the part that is down, if a new job would not run."""
        try:
            workers = await self.db.read(monitoring.live, self.settings.stack)
        except Unavailable:
            raise database_down() from None
        if await self._queue_depth() is None:
            raise Unavailable("broker_unavailable", "The broker is down")
        if not workers:
            raise Unavailable("no_workers", "No worker is running")
        return len(workers)

    async def metrics(self, caller: Caller) -> tuple[monitoring.Census, int | None]:
        """The database's totals, and the broker's queue depth, which is None while the broker is down."""
        if not caller.admin:
            raise Forbidden("admin_only", "Metrics cover every key's jobs, so they need an admin key")
        return await asyncio.gather(self.db.scan(monitoring.census, self.settings.stack), self._queue_depth())

    async def overview(self, caller: Caller, seconds: int, hosts: int) -> Json:
        """The caller's jobs by status. An admin also gets the workers, the hosts, and pages in the last `seconds`."""
        shared = None
        if caller.admin:
            shared = await self.db.scan(overview.service, self.settings.stack, seconds, hosts)
            shared |= {"queue_depth": await self._queue_depth(), "flower_url": self.settings.flower_url}
        has_workers = bool(await self.db.read(monitoring.live, self.settings.stack))
        return {"jobs": await self.db.scan(overview.job_counts, caller), "has_workers": has_workers, "service": shared}

    async def _queue_depth(self) -> int | None:
        return await asyncio.to_thread(self.queue.depth)
