"""Firecrawl's monitors, each of which is a group of schedules."""

from api.service.jobs import JobService
from api.service.schedules import Schedules
from models import Json
from models.monitors import Check
from models.store.callers.keys import Caller
from models.store.recurring import monitors
from models.store.recurring.monitors import MonitorChanges


class Monitors:
    def __init__(self, service: JobService, schedules: Schedules) -> None:
        self._service, self._schedules, self._db = service, schedules, service.db

    async def create(self, new: MonitorChanges, caller: Caller) -> Json:
        await self._check(new, caller)
        return await self.get(await self._db.write(monitors.create, new, caller), caller)

    async def update(self, monitor_id: str, changes: MonitorChanges, caller: Caller) -> Json:
        await self._check(changes, caller)
        await self._db.write(monitors.update, monitor_id, changes, caller)
        await self._schedules.erase_log()
        return await self.get(monitor_id, caller)

    async def _check(self, changes: MonitorChanges, caller: Caller) -> None:
        await self._service.check_webhook(changes.webhook)
        for part in changes.parts or ():
            await self._schedules.check(part.request, caller)

    async def get(self, monitor_id: str, caller: Caller) -> Json:
        return await self._db.scan(monitors.describe, monitor_id, caller)

    async def listing(self, caller: Caller, limit: int, offset: int) -> list[Json]:
        return await self._db.scan(monitors.listing, caller, limit, offset)

    async def delete(self, monitor_id: str, caller: Caller) -> None:
        await self._db.write(monitors.delete, monitor_id, caller)
        await self._schedules.erase_log()

    async def run(self, monitor_id: str, caller: Caller) -> Check:
        service = self._service
        check = await self._db.write(monitors.run, monitor_id, caller, service.settings, service.providers)
        for job in check.jobs:
            service.queue.send(job["kind"], job["id"])
        return check

    async def checks(self, monitor_id: str, caller: Caller, limit: int, offset: int) -> list[Check]:
        return await self._db.scan(monitors.checks, monitor_id, caller, limit, offset)

    async def check(self, monitor_id: str, check_id: str, caller: Caller) -> Check:
        return await self._db.scan(monitors.check, monitor_id, check_id, caller)
