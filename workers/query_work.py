"""The work of a search or research job, which one worker does from start to end."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

from models.errors import LonglineError, PageError, Upstream
from models.requests.pages import PageRequest
from models.store import results
from models.store.scheduling.checkpoints import Checkpoint, QueryProgress
from models.store.scheduling.hosts import HORIZON
from workers.document import Document, Page
from workers.fetch import redirects
from workers.query import QueryJob, QueryOutput
from workers.reader import Reader
from workers.scheduling import retries
from workers.scheduling.runner import TICK, JobRunner

log = logging.getLogger(__name__)

T = TypeVar("T")


class QueryWork:
    def __init__(self, runner: JobRunner, find: Callable[[Any, QueryJob], Awaitable[QueryOutput]]) -> None:
        assert runner.job
        context, request = runner.context, runner.request
        options = request if isinstance(request, PageRequest) else PageRequest()
        self._limiter = runner.limiter
        self._limiter.max_wait = max(options.page_timeout, options.delay + HORIZON)
        self._reader = Reader(
            context, options, runner.limiter, runner.trusted, runner.owner, anchors=request.kind == "research"
        )
        self._drafts: list[dict[str, Any]] = []
        job = QueryJob(
            context.settings,
            context.providers,
            read=self._read,
            fetch=self._fetch,
            deadline=runner.job.deadline or 0,
            count=context.meter.count,
            keep=self._keep,
        )
        self._task = asyncio.create_task(_guarded(find(request, job)))
        self._task.add_done_callback(lambda _: runner.notify())

    def progress(self, *, wants_more: bool) -> QueryProgress:
        drafts, self._drafts = self._drafts, []
        # A job's last checkpoint shares no pause with other jobs, so a pause goes out in one of its own.
        if not self._task.done() or self._limiter.has_pause_to_report:
            return QueryProgress(drafts)
        output = self._task.result()
        return QueryProgress([], list(map(results.pack, output.results)), output.summary, output.stop_reason)

    def receive(self, checkpoint: Checkpoint) -> None:
        """It needs nothing but the permits, which go to the limiter."""

    def checkpoint_in(self) -> float:
        return 0 if self._task.done() or self._drafts else 2 * TICK

    def idle_until(self, *, draining: bool) -> None:
        """It keeps its lease to the end."""

    async def aclose(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        await self._reader.close()

    def _keep(self, pages: list[dict[str, Any]]) -> None:
        self._drafts += map(results.pack, pages)

    async def _read(self, url: str) -> tuple[Document, Page]:
        return await self._with_retries(url, partial(self._reader.read, url))

    async def _fetch(self, url: str, admit: redirects.Admit) -> Document:
        return await self._with_retries(url, partial(redirects.follow, url, self._reader.fetcher.request, admit))

    async def _with_retries(self, url: str, attempt: Callable[[], Awaitable[T]]) -> T:
        """Somebody is waiting for the job, so a long pause is not waited out."""
        attempts = 0
        while True:
            try:
                return await attempt()
            except PageError as error:
                if pause := retries.host_pause(error, attempts):
                    self._limiter.pause(error.url or url, pause, overloaded=not attempts)
                if (seconds := retries.backoff(error, attempts)) is None or pause > HORIZON:
                    raise
                await asyncio.sleep(max(seconds, pause))
                attempts += 1


async def _guarded(output: Awaitable[QueryOutput]) -> QueryOutput:
    """A bug must end the job with a cause, and not be retried as if its worker had crashed."""
    try:
        return await output
    except LonglineError:
        raise
    except Exception as error:
        log.exception("The job failed unexpectedly")
        raise Upstream("internal_error", f"Longline failed with {type(error).__name__}; see its log") from None
