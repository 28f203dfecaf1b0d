"""Full-text search of one job. Its index is built when it is first searched, so a crawl pays nothing for it."""

import asyncio
import time
from collections.abc import Callable

from models import Json
from models.db import Database
from models.errors import LonglineError
from models.store import jobs
from models.store.callers.keys import Caller
from models.store.reports import passages

_PAUSE = 0.005  # Seconds between transactions, so that running crawls get the write lock.


class PassageSearch:
    def __init__(self, db: Database, is_closing: Callable[[], bool]) -> None:
        self._db, self._is_closing = db, is_closing
        self._indexers: dict[str, asyncio.Task[LonglineError | None]] = {}

    async def passages(self, job_id: str, caller: Caller, query: str, limit: int, wait: float) -> Json:
        """The best passages among the results that are indexed within `wait` seconds."""
        job, deadline = await self._db.read(jobs.get, job_id, caller), time.monotonic() + wait
        total = job.last_seq
        while job.indexed_seq < total:
            if job_id not in self._indexers:
                self._indexers[job_id] = asyncio.create_task(self._index(job_id, total))
            if (left := deadline - time.monotonic()) <= 0 or self._is_closing():
                break
            ended, _ = await asyncio.wait([self._indexers[job_id]], timeout=min(left, 0.5))
            if ended and (error := ended.pop().result()):
                raise error
            job = await self._db.read(jobs.get, job_id, caller)
        found = await self._db.scan(passages.search, job_id, query, limit)
        indexed = min(job.indexed_seq, total)
        return {"passages": found, "indexed": indexed, "total": total, "complete": indexed == total}

    async def _index(self, job_id: str, upto: int) -> LonglineError | None:
        """Outlives the request that started it. Each batch is committed, so a later search continues from there."""
        try:
            while (job := await self._db.read(jobs.get, job_id, Caller())).indexed_seq < upto:
                if self._is_closing():
                    break
                for batch in await self._db.scan(passages.prepare, job):
                    await self._db.write(passages.add, batch)
                    await asyncio.sleep(_PAUSE)
        except LonglineError as error:
            return error
        finally:
            del self._indexers[job_id]
        return None
