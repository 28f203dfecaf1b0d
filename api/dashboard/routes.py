"""What the dashboard reads besides jobs and their results."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from pydantic import Field

from api.problems import reply
from api.routes import CallerDep, ServiceDep
from models.errors import NotFound
from models.requests.fields import MAX_INT, Position, Schema, ShortText
from models.status import Change, Outcome
from models.store.reports.browsing import Selection
from models.store.results import Cursor

router = APIRouter(prefix="/v1", tags=["dashboard"])
_SPANS = {"10m": 600, "1h": 3_600, "24h": 86_400}
Limit = Annotated[int, Query(ge=1, le=1_000)]


class RowsQuery(Schema):
    start: Position = 0
    """The `seq` to start beyond."""
    limit: int = Field(default=100, ge=1, le=1_000)
    backwards: bool = False
    outcome: Outcome | None = None
    error_code: ShortText | None = None
    change: Change | None = None
    find: ShortText | None = None
    """Words that must all be in the title or the address. Case, accents and percent-encoding are ignored."""


@router.get("/overview")
async def get_overview(
    service: ServiceDep, caller: CallerDep, span: Literal["10m", "1h", "24h"] = "10m", hosts: Limit = 10
) -> Response:
    """The caller's jobs by status. An admin also gets `service`: workers, queue depth, pages over time and hosts."""
    return reply(await service.monitoring.overview(caller, _SPANS[span], hosts))


@router.get("/jobs/{job_id}/insights")
async def get_insights(job_id: str, service: ServiceDep, caller: CallerDep) -> Response:
    """`progress` as pairs of time and `seq`, failures and skips by cause, and a re-crawl's pages by change."""
    return reply(await service.insights.summary(job_id, caller))


@router.get("/jobs/{job_id}/rows")
async def get_rows(
    job_id: str, query: Annotated[RowsQuery, Query()], service: ServiceDep, caller: CallerDep
) -> Response:
    """Results without their content. While `more` is true, pass `next` as `start` to read on."""
    return reply(await service.insights.rows(job_id, caller, Selection(**query.model_dump())))


@router.get("/jobs/{job_id}/changes")
async def get_changes(
    job_id: str, change: Change, service: ServiceDep, caller: CallerDep, after: Position = 0, limit: Limit = 100
) -> Response:
    """The pages of a re-crawl that have one kind of change, without their text."""
    return reply(await service.insights.rows(job_id, caller, Selection(after, limit, change=change)))


@router.get("/jobs/{job_id}/preview/{seq}")
async def get_preview(
    job_id: str,
    seq: Annotated[int, Path(ge=1, le=MAX_INT)],
    service: ServiceDep,
    caller: CallerDep,
    offset: Position = 0,
) -> Response:
    """One result. `markdown` is the part that holds `offset`, and `preview` is that as HTML that runs nothing."""
    from api.dashboard.preview import preview

    for result in (await service.results(job_id, caller, Cursor(after=seq - 1, limit=1)))["results"]:
        if result["seq"] == seq:
            return reply(result | await asyncio.to_thread(preview, result["markdown"], result["url"], offset))
    raise NotFound("result_not_found", f"Job {job_id} has no result {seq}")
