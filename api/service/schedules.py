"""Creating, editing, running and deleting schedules."""

import asyncio
import time

from api.service.jobs import JobService
from common.settings import SERVE
from common.urls import host_of
from common.urls.guard import Guard
from models import Json
from models.errors import Invalid, PageError
from models.requests import JobRequest
from models.requests.schedules import NewSchedule, ScheduleChanges, parse_request
from models.store import jobs, purge
from models.store.callers.keys import Caller
from models.store.recurring import runs, schedules
from models.store.reports import monitoring

_DNS_SECONDS = 2
_NO_WORKER = (
    "No server's worker is running, so no schedule will start. Keep `longline serve` running with the same"
    " LONGLINE_DATA_DIR or LONGLINE_DATABASE_URL. It starts an overdue schedule at once"
)


class Schedules:
    def __init__(self, service: JobService) -> None:
        self._service, self._db = service, service.db

    async def create(self, new: NewSchedule, caller: Caller) -> Json:
        request = await asyncio.to_thread(parse_request, new.kind, new.request)  # It may have 100,000 URLs.
        blocked = await self.check(request, caller)
        schedule = await self.get(await self._db.write(schedules.create, new, request, caller), caller)
        warnings = [schedule["warning"], blocked and f"A server could not read it: {blocked}"]
        return schedule | {"warning": ". ".join(filter(None, warnings)) or None}

    async def check(self, request: JobRequest, caller: Caller) -> str | None:
        """Refuse now what would make every run fail.

        A command may itself reach private hosts, so for it this only returns why a server could not.
        """
        self._service.providers.check(request)
        await self._service.check_webhook(request.webhook)
        hosts = set(map(host_of, request.start_urls()))
        # Among several hosts, a forbidden one fails only its own pages.
        blocked = await self._why_blocked(hosts.pop()) if len(hosts) == 1 else None
        if blocked and not caller.is_command:
            raise Invalid("blocked_address", f"request: {blocked}")
        return blocked

    async def _why_blocked(self, host: str) -> str | None:
        """A name that cannot be resolved now may well be by the first run."""
        try:
            await asyncio.wait_for(Guard(self._service.settings.allow_hosts).resolve(host, 443), _DNS_SECONDS)
        except PageError as error:
            return error.message.rstrip(".") if error.code == "blocked_address" else None
        except TimeoutError:
            pass
        return None

    async def get(self, schedule_id: str, caller: Caller) -> Json:
        return await self._db.read(schedules.describe, schedule_id, caller) | await self._warning()

    async def listing(self, caller: Caller, limit: int, offset: int = 0) -> Json:
        return await self._db.scan(schedules.page, caller, limit, offset) | await self._warning()

    async def _warning(self) -> Json:
        return {"warning": None if await self._db.read(monitoring.live, SERVE) else _NO_WORKER}

    async def update(self, schedule_id: str, changes: ScheduleChanges, caller: Caller) -> Json:
        if changes.request is not None:
            schedule = await self._db.read(schedules.get, schedule_id, caller)
            await self.check(await asyncio.to_thread(schedules.edited_request, schedule, changes.request), caller)
        await self._db.write(schedules.update, schedule_id, changes, caller)
        if changes.request is not None:
            await self.erase_log()
        return await self.get(schedule_id, caller)

    async def run(self, schedule_id: str, caller: Caller) -> Json:
        """Start a run now, and return its job."""
        service = self._service
        job = await self._db.write(
            runs.start_now, schedule_id, caller, service.settings, service.providers, time.time()
        )
        service.queue.send(job.kind, job.id)
        return jobs.describe(job)

    async def delete(self, schedule_id: str, caller: Caller) -> None:
        await self._db.write(schedules.delete, schedule_id, caller)
        await self.erase_log()

    async def erase_log(self) -> None:
        """Empty SQLite's log, which still has copies of erased credentials. Readers may be in the way for a moment."""
        for _ in range(10):
            if await self._db.scan(purge.shrink):
                return
            await asyncio.sleep(0.05)
