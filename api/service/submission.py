"""Storing a job's URLs without making other requests wait, however many there are."""

import asyncio
import contextlib
from typing import Any

import sqlalchemy as sa

from models.db import Database
from models.errors import Unavailable
from models.requests import JobRequest, ScrapeRequest
from models.store import jobs
from models.store.callers.keys import Caller
from models.store.crawl import staging

_BATCH = 1_000  # URLs in one transaction, which takes about 15 ms.
_PAUSE = 0.003  # Seconds between transactions, so that workers get SQLite's write lock.


async def store(
    db: Database, request: JobRequest, caller: Caller, stack: str, idempotency_key: str | None
) -> tuple[sa.Row[Any], bool]:
    """The job, and whether it is new."""
    if len(request.start_urls()) <= _BATCH:
        return await db.write(jobs.create, request, caller, stack, idempotency_key)
    if not idempotency_key:  # Refuse before the work. A repeated request is answered even at the limit.
        await db.read(jobs.check_room, caller)
    links = await asyncio.to_thread(jobs.start_links, request)
    staged = await db.write(staging.begin, stack)
    try:
        for start in range(0, len(links), _BATCH):
            await db.write(staging.add, staged, links[start : start + _BATCH])
            await asyncio.sleep(_PAUSE)
        return await db.write(jobs.create, request, caller, stack, idempotency_key, staged)
    finally:
        with contextlib.suppress(Unavailable):
            await db.write(staging.discard, staged)


async def extend(db: Database, job_id: str, request: ScrapeRequest, caller: Caller, stack: str) -> sa.Row[Any]:
    """Add URLs to a scrape. If this fails halfway, the caller can send them all again, since known URLs are ignored."""
    await db.read(jobs.check_same_options, job_id, request, caller)
    links = await asyncio.to_thread(jobs.start_links, request)
    for start in range(0, len(links), _BATCH):
        await asyncio.sleep(_PAUSE if start else 0)
        job = await db.write(jobs.extend, job_id, request, links[start : start + _BATCH], caller, stack)
    return job
