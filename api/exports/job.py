"""The job that an export reads its results from."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool

from api.service import Json, Service
from models.store.keys import Caller
from models.store.results import Cursor

_BATCH = 500


@dataclass
class ExportedJob:
    service: Service
    caller: Caller
    job: Json
    chunk_chars: int

    def each(self, write: Callable[[Json], bytes], outcome: str | None = "ok") -> AsyncIterator[bytes]:
        """The bytes that `write` returns for each result."""
        return self.each_batch(lambda results: b"".join(map(write, results)), outcome)

    async def each_batch(self, write: Callable[[list[Json]], bytes], outcome: str | None) -> AsyncIterator[bytes]:
        """`write` runs in a thread, so that other requests do not wait for it."""
        cursor = Cursor(limit=_BATCH, outcome=outcome)
        async for results in self.service.result_batches(self.job["id"], self.caller, cursor):
            yield await run_in_threadpool(write, results)
