"""Running a tool: its arguments become a job, and the job becomes a reply."""

import contextlib
import itertools
import time
from dataclasses import replace

import anyio
from pydantic import ValidationError

from api.mcp import reports, results, schedules
from api.mcp.arguments import (
    PAGE_CHARS,
    Arguments,
    Cancel,
    ChangeSchedule,
    Docs,
    Results,
    Schedule,
    Schedules,
    StartCrawl,
    Status,
)
from api.mcp.reply import Reply, call_of, failure
from api.mcp.tools import Progress, Tool
from api.service import Service
from models import Json
from models.errors import Cancelled, LonglineError, Unavailable
from models.requests import KINDS, JobRequest
from models.requests.explain import explain
from models.status import ACTIVE
from models.store.callers.keys import Caller

_PROGRESS_SECONDS = 1
_GRACE_SECONDS = 5  # Added to a job's timeout, which starts only when a worker takes the job.


class Call:
    def __init__(self, service: Service, caller: Caller, progress: Progress) -> None:
        self._service, self._progress = service, progress
        self._caller = replace(caller, is_command=False)  # A model chooses these URLs, not the user.

    async def run(self, tool: Tool, arguments: Json) -> Json:
        """MCP's `CallToolResult`. If this call is cancelled, so is the job that it started."""
        try:
            given = {name: value for name, value in arguments.items() if value is not None}
            return (await self._answer(tool, tool.takes.model_validate(given))).finish()
        except ValidationError as error:
            return failure(explain(error.errors()))
        except LonglineError as error:
            return failure(error)

    async def _answer(self, tool: Tool, asked: Arguments) -> Reply:
        service, caller = self._service, self._caller
        match asked:
            case Status():
                return await self._status(await self._follow(await service.get(asked.job_id, caller), asked.wait))
            case Cancel():
                return await self._status(await service.cancel(asked.job_id, caller))
            case Results():
                return await self._results(await service.get(asked.job_id, caller), asked)
            case Docs(job_id=str(job_id)):
                return await results.passages(service, caller, job_id, asked)
            case Schedule():
                return await schedules.create(service, caller, asked)
            case Schedules():
                return await schedules.show(service, caller, asked)
            case ChangeSchedule(action="run"):
                return await self._status(await service.schedules.run(asked.schedule_id, caller))
            case ChangeSchedule():
                return await schedules.change(service, caller, asked)
        assert tool.kind
        request = KINDS[tool.kind].model_validate(asked.fields())
        if isinstance(asked, StartCrawl):
            return await self._status(await service.submit(request, caller))
        job = await self._complete(request)
        reply = await results.report(service, caller, job, is_error=True)
        if job["status"] == "cancelled" and not job["stop_reason"]:
            reply.fail(Cancelled("cancelled", "Someone else cancelled the job").describe())
        if not job["error"] or job["counts"]["failed"] + job["counts"]["skipped"] > 1:  # Else the error is enough.
            first = Results(job_id=job["id"], max_chars=getattr(asked, "max_chars", PAGE_CHARS))
            await results.add_results(service, caller, job, first, reply)
        return reply

    async def _complete(self, request: JobRequest) -> Json:
        with anyio.CancelScope(shield=True):  # Cancelled here, the job could be stored without our learning its id.
            job = await self._service.submit(request, self._caller)
        try:
            job = await self._follow(job, request.timeout + _GRACE_SECONDS)
        except BaseException:
            with anyio.CancelScope(shield=True), contextlib.suppress(LonglineError):
                await self._service.cancel(job["id"], self._caller)
            raise
        if job["status"] not in ACTIVE or self._service.closing:
            return job
        job = await self._service.cancel(job["id"], self._caller)
        if not job["started_at"]:
            raise Unavailable("no_workers", "No worker took the job in time; `longline doctor` shows whether one runs")
        return job | {"stop_reason": "timeout"} if job["status"] == "cancelled" else job

    async def _follow(self, job: Json, seconds: float) -> Json:
        deadline = time.monotonic() + seconds
        for poll in itertools.count():
            if job["status"] not in ACTIVE or self._service.closing or (left := deadline - time.monotonic()) <= 0:
                break
            # The number has to grow even while no page ends, or clients time out.
            await self._progress(job["counts"]["ok"] + job["counts"]["failed"] + poll / 1_000, reports.headline(job))
            job = await self._service.get(job["id"], self._caller, min(_PROGRESS_SECONDS, left))
        return job

    async def _status(self, job: Json) -> Reply:
        reply = await results.report(self._service, self._caller, job)
        if job["status"] in ACTIVE:
            reply.set_next(
                "`results` reads what it has so far. Wait for it with", call_of("status", job_id=job["id"], wait=30)
            )
        elif job["counts"]["ok"] or job["counts"]["failed"]:
            reply.set_next("Read it with", call_of("results", job_id=job["id"]))
        return reply

    async def _results(self, job: Json, asked: Results) -> Reply:
        is_continuation = asked.after or asked.seq or asked.offset
        reply = reports.begin(job) if is_continuation else await results.report(self._service, self._caller, job)
        await results.add_results(self._service, self._caller, job, asked, reply)
        return reply
