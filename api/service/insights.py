"""What can be read about one job besides the job itself and its results."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from common.settings import Settings
from models import Json
from models.db import Database
from models.store import jobs, outbox, results
from models.store.callers.keys import Caller
from models.store.recrawl import earlier
from models.store.reports import broken_links, browsing, insights

T = TypeVar("T")


@dataclass
class Insights:
    db: Database
    settings: Settings

    async def _read(self, job_id: str, caller: Caller, query: Callable[..., T], *args: Any) -> T:
        """Run `query(conn, job, *args)`, if the caller may see the job."""
        found = await self.db.scan(query, await self.db.read(jobs.get, job_id, caller), *args)
        await self.db.read(jobs.get, job_id, caller)  # Raises if a deletion may have taken some of the rows.
        return found

    async def summary(self, job_id: str, caller: Caller) -> Json:
        """Progress over time, failures and skips by cause, and a re-crawl's pages by change."""
        summary = await self._read(job_id, caller, insights.summary)
        if caller.admin:
            summary |= await self._read(job_id, caller, insights.for_admin) | {"flower_url": self.settings.flower_url}
        return summary

    async def rows(self, job_id: str, caller: Caller, wanted: browsing.Selection) -> Json:
        return await self._read(job_id, caller, browsing.read, wanted)

    async def broken_links(self, job_id: str, caller: Caller) -> list[Json]:
        return await self._read(job_id, caller, broken_links.find)

    async def failures(self, job_id: str, caller: Caller) -> dict[str, int]:
        return await self._read(job_id, caller, insights.errors_by_code, "failed")

    async def unread(self, job_id: str, caller: Caller, limit: int) -> tuple[list[str], bool]:
        return await self._read(job_id, caller, insights.unread, limit)

    async def previous_versions(self, job_id: str, caller: Caller, seqs: list[int]) -> dict[int, Json]:
        return await self._read(job_id, caller, results.previous_versions, seqs)

    async def unsettled_pages(self, job_id: str, caller: Caller, after: int) -> dict[int, Json]:
        """The last good versions of the next pages that a job with `since` failed to read or did not reach."""
        return await self._read(job_id, caller, earlier.unsettled, after)

    async def deliveries(self, job_id: str, caller: Caller) -> list[Json]:
        return await self._read(job_id, caller, lambda conn, job: outbox.describe(conn, job.id))
