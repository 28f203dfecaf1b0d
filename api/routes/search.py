"""Full-text search of one job. Its index is made when it is first searched, so a crawl pays nothing for it."""

import asyncio
import time
from typing import Annotated

import fastapi
from fastapi import APIRouter, Response
from pydantic import Field

from api.problems import reply
from api.routes import Jobs, Who
from api.service import Json, Service
from models.errors import LonglineError
from models.requests.fields import Query, Schema
from models.results import Reply
from models.store import jobs, passages
from models.store.keys import Caller

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])
_PAUSE = 0.005  # Between transactions, so that crawls get the lock.
_indexers: dict[str, asyncio.Task[LonglineError | None]] = {}


class SearchQuery(Schema):
    query: Query
    limit: int = Field(default=10, ge=1, le=100)
    wait: float = Field(default=10, ge=0, le=3_600)
    """Seconds to wait for the index to catch up. After that, the reply covers what is indexed."""


class Passage(Reply):
    seq: int
    url: str
    title: str | None
    heading: str
    """The headings above it, joined by ` > `."""
    text: str
    score: float
    """Its share of the best passage's."""


class Passages(Reply):
    passages: list[Passage]
    indexed: int
    """How many of the `total` results were searched. Indexing goes on after the reply."""
    total: int
    complete: bool


@router.get("/{job_id}/search", responses={200: {"model": Passages}})
async def search_job(
    job_id: str, query: Annotated[SearchQuery, fastapi.Query()], service: Jobs, caller: Who
) -> Response:
    return reply(await search(service, job_id, caller, query))


async def search(service: Service, job_id: str, caller: Caller, query: SearchQuery) -> Json:
    job, deadline = await service.db.read(jobs.get, job_id, caller), time.monotonic() + query.wait
    total = job.last_seq
    while job.indexed_seq < total:
        if job_id not in _indexers:
            _indexers[job_id] = asyncio.create_task(_index(service, job_id, total))
        if (left := deadline - time.monotonic()) <= 0 or service.closing:
            break
        ended, _ = await asyncio.wait([_indexers[job_id]], timeout=min(left, 0.5))
        if ended and (error := ended.pop().result()):
            raise error
        job = await service.db.read(jobs.get, job_id, caller)
    found = await service.db.scan(passages.search, job_id, query.query, query.limit)
    indexed = min(job.indexed_seq, total)
    return {"passages": found, "indexed": indexed, "total": total, "complete": indexed == total}


async def _index(service: Service, job_id: str, upto: int) -> LonglineError | None:
    """Outlives the request that started it. Each batch is saved, so another search takes up where it stopped."""
    try:
        while (job := await service.db.read(jobs.get, job_id, Caller())).indexed_seq < upto and not service.closing:
            for batch in await service.db.scan(passages.prepare, job):
                await service.db.write(passages.add, batch)
                await asyncio.sleep(_PAUSE)
    except LonglineError as error:
        return error
    finally:
        del _indexers[job_id]
    return None
