"""Runs a search or research job from start to end, and publishes its results at once."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

import sqlalchemy as sa

from models.errors import LonglineError, Upstream
from models.requests.pages import PageRequest
from models.store import ending, holds, results
from models.store.ledger import Ledger
from workers.errand import Errand, Findings
from workers.reader import Reader
from workers.shift import Shift
from workers.shop import Shop

log = logging.getLogger(__name__)
_RENEW = 0.5  # This is also how a cancel is noticed.


def _runner(kind: str) -> Callable[[Any, Errand], Awaitable[Findings]]:
    """Imported on first use, so that a worker that only crawls starts sooner."""
    package = import_module("workers.research" if kind == "research" else "workers.search")
    return getattr(package, f"run_{kind}")  # type: ignore[no-any-return]


class ErrandShift(Shift):
    def __init__(self, shop: Shop, row: sa.Row[Any], seats: asyncio.Semaphore) -> None:
        super().__init__(shop, row)
        self.seats = seats

    async def run(self) -> None:
        async with self.seats:
            if not self.stopping:
                await super().run()

    async def work(self, job: Ledger) -> None:
        task = asyncio.create_task(self._find(job))
        task.add_done_callback(lambda _: self.stir.set())
        try:
            while not task.done():
                await self.nap(_RENEW)
                if not task.done() and (self.stopping or not await self.shop.db.write(holds.renew, self.hold_id)):
                    return
        finally:
            task.cancel()
        findings, error = task.result()
        rows = [results.pack(fields) for fields in findings.results]
        arguments = (job.id, self.hold_id, rows, findings.summary, findings.stop_reason, error)
        self.job = await self.shop.db.write(ending.publish, *arguments)

    async def _find(self, job: Ledger) -> tuple[Findings, LonglineError | None]:
        options = self.request if isinstance(self.request, PageRequest) else PageRequest()
        reader = Reader(self.shop, options, self.trusted, anchors=job.kind == "research")
        errand = Errand(self.shop.settings, self.shop.providers, reader.read, job.deadline or 0, self.shop.meter.count)
        try:
            return await _runner(job.kind)(self.request, errand), None
        except LonglineError as error:
            return Findings([]), error
        except Exception as error:  # A bug must end the job with a cause, not be retried as a crash.
            log.exception("The job failed unexpectedly")
            return Findings([]), Upstream("internal_error", f"Longline failed with {type(error).__name__}; see its log")
        finally:
            await reader.close()
