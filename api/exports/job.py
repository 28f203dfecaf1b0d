"""The job that an export reads its results from."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

from api.service import Service
from models import Json
from models.store.callers.keys import Caller
from models.store.results import Cursor

T = TypeVar("T")

_BATCH = 500


@dataclass
class ExportedJob:
    service: Service
    caller: Caller
    job: Json
    chunk_chars: int = 2_000
    repeats: bool = False  # A table keeps the records that an earlier page already gave.
    changes_only: bool | None = None  # In place of the job's own.

    def each(self, write: Callable[[Json], bytes], outcome: str | None = "ok") -> AsyncIterator[bytes]:
        """The bytes that `write` returns for each result."""
        return self.each_batch(lambda results: b"".join(map(write, results)), outcome)

    async def each_batch(self, write: Callable[[list[Json]], T], outcome: str | None) -> AsyncIterator[T]:
        """`write` runs in a thread, so that other requests do not wait for it."""
        async for results in self.batches(outcome):
            yield await run_in_threadpool(write, results)

    def batches(self, outcome: str | None) -> AsyncIterator[list[Json]]:
        cursor = Cursor(limit=_BATCH, outcome=outcome, changes_only=self.changes_only)
        return self.service.result_batches(self.job["id"], self.caller, cursor)
