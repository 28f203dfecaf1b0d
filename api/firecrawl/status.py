"""The status, documents and errors of a crawl or a batch, in Firecrawl's shape."""

import asyncio
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

import orjson

from api.firecrawl import errors
from api.service import Service
from common import limits
from common.times import timestamp
from models import Json, firecrawl
from models.firecrawl import Extras, present
from models.status import ACTIVE
from models.store import locking
from models.store.callers.keys import Caller
from models.store.results import Cursor

PAGE_DOCUMENTS = 100
_PAGE_BYTES = 10 * limits.MIB
_NO_ERRORS = ("duplicate", "not_content", "unsupported_type")  # Clients do not expect these skips among the errors.
_INLINE_CHARS = 200_000  # More HTML than this is parsed off the event loop.


@dataclass
class DocumentPage:
    documents: list[orjson.Fragment]
    after: int
    more: bool  # Results are stored past `after`.


@dataclass
class JobSnapshot:
    """A job's row, read before its results, so that a finished status never comes with documents missing."""

    service: Service
    caller: Caller
    job: Json

    @classmethod
    async def of(cls, service: Service, caller: Caller, job_id: str) -> Self:
        job = await service.get(job_id, caller)
        if job["kind"] not in ("crawl", "scrape"):
            raise locking.no_such_job(job_id)
        return cls(service, caller, job)

    async def status(self) -> Json:
        job, counts = self.job, self.job["counts"]
        failures = await self.service.insights.failures(job["id"], self.caller) if counts["failed"] else {}
        completed = counts["ok"] + sum(count for code, count in failures.items() if firecrawl.is_status(code))
        budget = job["request"].get("max_pages", limits.PAGES_PER_JOB) - counts["ok"] - counts["failed"]
        status, message = firecrawl.status(job), firecrawl.shortfall(job)
        return present(
            status=status,
            completed=completed,
            total=completed + (min(counts["queued"], budget) if job["status"] in ACTIVE else 0),
            creditsUsed=0,
            createdAt=job["created_at"],
            error=message if status == "failed" else None,
            warning=message,
            **self._times(),
        )

    def _times(self) -> Json:
        if not self.job["finished_at"]:
            return {}
        start, end = (datetime.fromisoformat(self.job[name]) for name in ("created_at", "finished_at"))
        days = self.service.settings.retention_days
        expires = timestamp((end + timedelta(days)).timestamp()) if days else None
        return {"completedAt": self.job["finished_at"], "duration": (end - start).total_seconds(), "expiresAt": expires}

    async def page(self, after: int = 0, skip: int = 0, limit: int = PAGE_DOCUMENTS) -> DocumentPage:
        """The documents after the cursor, without the first `skip` of them. Empty only if none are left."""
        extras, page, size = Extras.of(self.job), DocumentPage([], after, more=False), 0
        async for result in self.service.all_results(self.job["id"], self.caller, Cursor(after, limit + 1)):
            if firecrawl.is_document(result) and (skip := skip - 1) < 0:
                if len(page.documents) >= limit or size >= _PAGE_BYTES:
                    page.more = True
                    break
                text = orjson.dumps(await build_document(result, extras))
                page.documents.append(orjson.Fragment(text))
                size += len(text)
            page.after = result["seq"]
        return page

    async def errors(self) -> Json:
        found, blocked = [], []
        for outcome in ("failed", "skipped"):
            async for result in self.service.all_results(self.job["id"], self.caller, Cursor(outcome=outcome)):
                error, url = result["error"], result["requested_url"]
                if error["code"] == "robots_disallowed":
                    blocked.append(url)
                elif not (firecrawl.is_document(result) or (outcome == "skipped" and error["code"] in _NO_ERRORS)):
                    head = {"id": f"{self.job['id']}-{result['seq']}", "url": url, "timestamp": result["fetched_at"]}
                    found.append(head | errors.describe(error["code"], error["message"]))
        return {"errors": found, "robotsBlocked": blocked}


async def build_document(result: Json, extras: Extras) -> Json:
    if len(result.get("raw_html") or "") > _INLINE_CHARS:
        return await asyncio.to_thread(firecrawl.document, result, extras)
    return firecrawl.document(result, extras)
