"""Submitting, reading, cancelling and deleting jobs."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from api.service import bulk, submission
from common.providers import Providers
from common.queue import Queue
from common.settings import Settings
from common.urls import host_of
from common.urls.guard import Guard
from models import Json
from models.db import Database
from models.errors import Invalid, PageError
from models.requests.crawl import ResumeRequest, ScrapeRequest
from models.requests.job import JobRequest, Webhook
from models.requests.listing import JobFilter
from models.status import ACTIVE
from models.store import ending, jobs, purge, results
from models.store.callers.keys import Caller
from models.store.crawl import resuming
from models.store.reports import listing
from models.store.results import Cursor

_TOP_RATE = 5_000  # Pages a second. No job is faster, so a long poll can sleep while many pages are still to come.


class JobService:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.providers = Providers()
        self.db = Database(settings)
        self.queue = Queue(settings)
        self.closing = False  # Long polls and streams end early, so that the server can stop.

    async def submit(self, request: JobRequest, caller: Caller, idempotency_key: str | None = None) -> Json:
        self.providers.check(request)
        await self.check_webhook(request.webhook)
        job, new = await submission.store(self.db, request, caller, self.settings.stack, idempotency_key)
        if new:
            self.queue.send(job.kind, job.id)
        return jobs.describe(job)

    async def resume(self, job_id: str, changes: ResumeRequest, caller: Caller) -> Json:
        await self.check_webhook(changes.webhook)
        job = await self.db.write(resuming.resume, job_id, changes, caller, self.settings.stack)
        self.queue.send(job.kind, job.id)
        return jobs.describe(job)

    async def extend(self, job_id: str, request: ScrapeRequest, caller: Caller) -> Json:
        await self.check_webhook(request.webhook)
        job = await submission.extend(self.db, job_id, request, caller, self.settings.stack)
        self.queue.send(job.kind, job.id)
        return jobs.describe(job)

    async def check_webhook(self, webhook: Webhook | None) -> None:
        if webhook:
            try:
                await Guard(self.settings.allow_hosts).resolve(host_of(webhook.url), 443)
            except PageError as error:
                raise Invalid(error.code, f"webhook: {error.message}") from None

    async def get(self, job_id: str, caller: Caller, wait: float = 0) -> Json:
        """A job, as soon as it has ended or `wait` seconds have passed."""
        return jobs.describe(await self._long_poll(job_id, caller, math.inf, wait))

    async def _long_poll(self, job_id: str, caller: Caller, after: float, wait: float) -> sa.Row[Any]:
        """The job's row, once it has ended, has results past `after`, or `wait` seconds have passed."""
        start, job = time.monotonic(), await self.db.share(jobs.get, job_id, caller)
        if not wait or job.status not in ACTIVE or job.last_seq > after:
            return job
        ahead: float | None = 0  # The pages that must be read first, or None once the wait is over.
        while ahead is not None and (waited := time.monotonic() - start) < wait and not self.closing:
            pause = max(0.004 + waited / 100, ahead / _TOP_RATE)  # Polling adds about 1% to the time waited.
            await asyncio.sleep(min(pause, 0.25, wait - waited))
            ahead = await self.db.read(jobs.pages_to_wait_for, job_id, after)
        return await self.db.read(jobs.get, job_id, caller)

    async def listing(
        self, caller: Caller, limit: int, wanted: JobFilter | None = None, before: float | None = None, offset: int = 0
    ) -> Json:
        return await self.db.scan(listing.page, caller, wanted or JobFilter(), limit, before, offset)

    async def results(self, job_id: str, caller: Caller, cursor: Cursor, wait: float = 0) -> Json:
        """`{results, next, done}`. With `wait`, it waits until there is a new result or the job ends."""
        job = await self._long_poll(job_id, caller, cursor.after, wait)
        few = min(cursor.limit, job.last_seq - cursor.after) <= 5 and not (cursor.outcome or cursor.url_contains)
        return await (self.db.read if few else self.db.scan)(results.read, job, cursor)

    async def all_results(self, job_id: str, caller: Caller, cursor: Cursor | None = None) -> AsyncIterator[Json]:
        """Every result that is stored now, in constant memory."""
        async for batch in self.result_batches(job_id, caller, cursor or Cursor()):
            for result in batch:
                yield result

    async def result_batches(self, job_id: str, caller: Caller, cursor: Cursor) -> AsyncIterator[list[Json]]:
        """Every result that is stored now, at most `cursor.limit` at a time."""
        job = await self.db.read(jobs.get, job_id, caller)
        while cursor.after < job.last_seq:
            page = await self.db.scan(self._read_page, job, caller, cursor)
            yield page["results"]
            cursor = replace(cursor, after=page["next"])

    @staticmethod
    def _read_page(conn: Connection, job: sa.Row[Any], caller: Caller, cursor: Cursor) -> Json:
        page = results.read(conn, job, cursor)
        jobs.get(conn, job.id, caller)  # Raises if the job was deleted, so that no export looks whole but is not.
        return page

    async def cancel(self, job_id: str, caller: Caller) -> Json:
        await self.db.read(jobs.get, job_id, caller)
        await self.db.write(ending.cancel, job_id)
        return await self.get(job_id, caller)

    async def delete(self, job_id: str, caller: Caller) -> None:
        await self.db.read(jobs.get, job_id, caller, expired_too=True)
        await self.db.write(purge.delete, job_id)

    async def cancel_many(self, job_ids: list[str], caller: Caller) -> Json:
        return await bulk.apply(lambda job_id: self.cancel(job_id, caller), job_ids)

    async def delete_many(self, job_ids: list[str], caller: Caller) -> Json:
        return await bulk.apply(lambda job_id: self.delete(job_id, caller), job_ids)

    async def interrupt(self, stack: str) -> None:
        """End the unfinished jobs of a local stack whose processes have died."""
        await self.db.write(ending.interrupt, stack)
