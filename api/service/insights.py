"""Summaries of one job's results."""

from dataclasses import dataclass

from api.service.jobs import Json
from models.db import Database
from models.store import jobs, overview
from models.store.keys import Caller


@dataclass
class Insights:
    db: Database

    async def summary(self, job_id: str, caller: Caller) -> Json:
        """Progress over time, failures and skips by cause, and a re-crawl's pages by change."""
        job = await self.db.read(jobs.get, job_id, caller)
        return await self.db.scan(overview.insights, job)

    async def changes(self, job_id: str, caller: Caller, change: str, after: int, limit: int) -> Json:
        """The pages of a re-crawl that have one kind of change, without their text."""
        job = await self.db.read(jobs.get, job_id, caller)
        return await self.db.scan(overview.changed, job, change, after, limit)
