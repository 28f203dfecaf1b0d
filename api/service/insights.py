"""Summaries of one job's results."""

from dataclasses import dataclass

from api.service.jobs import Json
from common.settings import Settings
from models.db import Database
from models.store import broken_links, browsing, insights, jobs
from models.store.keys import Caller


@dataclass
class Insights:
    db: Database
    settings: Settings

    async def summary(self, job_id: str, caller: Caller) -> Json:
        """Progress over time, failures and skips by cause, and a re-crawl's pages by change."""
        job = await self.db.read(jobs.get, job_id, caller)
        summary = await self.db.scan(insights.summary, job)
        if caller.admin:
            summary |= await self.db.read(insights.for_admin, job) | {"flower_url": self.settings.flower_url}
        return summary

    async def rows(self, job_id: str, caller: Caller, wanted: browsing.Selection) -> Json:
        """Results without their content."""
        job = await self.db.read(jobs.get, job_id, caller)
        return await self.db.scan(browsing.read, job, wanted)

    async def broken_links(self, job_id: str, caller: Caller) -> list[Json]:
        """Each dead URL, with its cause and the pages that link to it."""
        job = await self.db.read(jobs.get, job_id, caller)
        return await self.db.scan(broken_links.find, job)
