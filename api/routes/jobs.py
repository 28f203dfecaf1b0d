"""Listing, reading, cancelling, resuming and deleting jobs."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from api.problems import reply
from api.routes import CallerDep, ServiceDep, Wait
from models.requests.crawl import ResumeRequest
from models.requests.fields import Position, Schema, ShortText
from models.requests.listing import JobFilter, JobIds
from models.results import BulkReply, Job, JobList, ResultPage
from models.status import Outcome
from models.store.results import Cursor

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


class JobsQuery(JobFilter):
    limit: int = Field(default=50, ge=1, le=1_000)
    offset: Position = 0
    """Skip this many jobs."""
    before: str | None = Field(default=None, pattern=r"^[0-9]{1,12}(\.[0-9]{1,20})?$")


class ResultsQuery(Schema):
    after: Position = 0
    limit: int = Field(default=100, ge=1, le=1_000)
    outcome: Outcome | None = None
    error_code: ShortText | None = None
    url_contains: ShortText | None = None
    max_chars: Position | None = None
    """Cut each page's text to this length."""
    offset: Position = 0
    """Start each page's text at this character."""
    changes_only: bool | None = None
    """For a job with `since`, in place of its request's: only the changes, or every page."""
    wait: float = Field(default=0, ge=0, le=3_600)
    """The most seconds to wait for a new result."""


@router.get("", responses={200: {"model": JobList}})
async def list_jobs(query: Annotated[JobsQuery, Query()], service: ServiceDep, caller: CallerDep) -> Response:
    before = float(query.before) if query.before else None
    return reply(await service.listing(caller, query.limit, query, before, query.offset))


@router.post("/cancel", responses={200: {"model": BulkReply}})
async def cancel_jobs(chosen: JobIds, service: ServiceDep, caller: CallerDep) -> Response:
    return reply(await service.cancel_many(chosen.ids, caller))


@router.post("/delete", responses={200: {"model": BulkReply}})
async def delete_jobs(chosen: JobIds, service: ServiceDep, caller: CallerDep) -> Response:
    return reply(await service.delete_many(chosen.ids, caller))


@router.get("/{job_id}", responses={200: {"model": Job}})
async def get_job(job_id: str, service: ServiceDep, caller: CallerDep, wait: Wait = 0) -> Response:
    return reply(await service.get(job_id, caller, wait))


@router.get("/{job_id}/results", responses={200: {"model": ResultPage}})
async def get_results(
    job_id: str, query: Annotated[ResultsQuery, Query()], service: ServiceDep, caller: CallerDep
) -> Response:
    return reply(await service.results(job_id, caller, Cursor(**query.model_dump(exclude={"wait"})), query.wait))


@router.post("/{job_id}/cancel", responses={200: {"model": Job}})
async def cancel_job(job_id: str, service: ServiceDep, caller: CallerDep) -> Response:
    return reply(await service.cancel(job_id, caller))


@router.post("/{job_id}/resume", status_code=202, responses={202: {"model": Job}})
async def resume_job(
    job_id: str, service: ServiceDep, caller: CallerDep, changes: ResumeRequest | None = None
) -> Response:
    return reply(await service.resume(job_id, changes or ResumeRequest(), caller), 202)


@router.delete("/{job_id}", status_code=204)
async def delete_job(job_id: str, service: ServiceDep, caller: CallerDep) -> Response:
    await service.delete(job_id, caller)
    return Response(status_code=204)
