"""What the dashboard reads besides jobs and their results."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response

from api.problems import reply
from api.routes import Jobs, Who
from models.errors import NotFound
from models.results import Change
from models.store.results import Cursor

router = APIRouter(prefix="/v1", tags=["dashboard"])
PREVIEW_CHARS = 100_000
_MAX_INT = 2**31 - 1
_SPANS = {"10m": 600, "1h": 3_600, "24h": 86_400}
Position = Annotated[int, Query(ge=0, le=_MAX_INT)]


@router.get("/overview")
async def get_overview(service: Jobs, caller: Who, span: Literal["10m", "1h", "24h"] = "10m") -> Response:
    """The caller's jobs by status. An admin also gets `service`: workers, queue depth, pages over time and hosts."""
    return reply(await service.monitoring.overview(caller, _SPANS[span]))


@router.get("/jobs/{job_id}/insights")
async def get_insights(job_id: str, service: Jobs, caller: Who) -> Response:
    """`progress` as pairs of time and `seq`, failures and skips by cause, and a re-crawl's pages by change."""
    return reply(await service.insights.summary(job_id, caller))


@router.get("/jobs/{job_id}/changes")
async def get_changes(
    job_id: str,
    change: Change,
    service: Jobs,
    caller: Who,
    after: Position = 0,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 100,
) -> Response:
    """The pages of a re-crawl that have one kind of change, without their text."""
    return reply(await service.insights.changes(job_id, caller, change, after, limit))


@router.get("/jobs/{job_id}/preview/{seq}")
async def get_preview(
    job_id: str, seq: Annotated[int, Path(ge=1, le=_MAX_INT)], service: Jobs, caller: Who, offset: Position = 0
) -> Response:
    """One result, with `preview`: its Markdown as HTML that runs nothing and loads nothing."""
    from api.dashboard.preview import render

    cursor = Cursor(after=seq - 1, limit=1, max_chars=PREVIEW_CHARS, offset=offset)
    for result in (await service.results(job_id, caller, cursor))["results"]:
        if result["seq"] == seq:
            return reply(result | {"preview": await asyncio.to_thread(render, result["markdown"] or "", result["url"])})
    raise NotFound("result_not_found", f"Job {job_id} has no result {seq}")
