"""The job that an export reads its results from."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool

from api.service import Json, Service
from models.store.keys import Caller
from models.store.results import Cursor

_BATCH = 500
_BATCH_CHARS = 1 << 20


@dataclass
class ExportedJob:
    service: Service
    caller: Caller
    job: Json
    chunk_chars: int

    async def each(self, write: Callable[[Json], bytes], outcome: str | None = "ok") -> AsyncIterator[bytes]:
        """The bytes that `write` returns for each result. It runs in a thread, so that other requests do not wait."""
        batch: list[Json] = []
        size = 0

        def write_all() -> bytes:
            return b"".join(map(write, batch))

        async for result in self.service.all_results(
            self.job["id"], self.caller, Cursor(limit=_BATCH, outcome=outcome)
        ):
            batch.append(result)
            size += sum(len(value) for value in result.values() if isinstance(value, str))
            if len(batch) == _BATCH or size > _BATCH_CHARS:
                yield await run_in_threadpool(write_all)
                batch, size = [], 0
        yield await run_in_threadpool(write_all)
