"""Downloads of a job's results."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from api.exports import FORMATS, Name
from api.exports.job import ExportedJob
from api.exports.table import Table, check_has_records
from api.problems import reply
from api.routes import CallerDep, ServiceDep
from models import Json
from models.errors import Precondition
from models.requests.fields import Schema

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


class ExportQuery(Schema):
    format: Name = "jsonl"
    chunk_chars: int = Field(default=2_000, ge=200, le=10_000_000)
    """The longest text of a chunk."""
    repeats: bool = False
    """In `csv` and `records`, give a row for each page that lists a thing, and not one for the thing."""
    changes_only: bool | None = None
    """For a job with `since`, in place of its request's: only the changes, or every page."""


@router.get(
    "/{job_id}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {format.media_type: {} for format in FORMATS.values()}}},
)
async def export(
    job_id: str, query: Annotated[ExportQuery, Query()], service: ServiceDep, caller: CallerDep
) -> StreamingResponse:
    """All that the job has stored so far."""
    job, format = await service.get(job_id, caller), FORMATS[query.format]
    asked = job["request"].get("formats", ["markdown"])
    if format.needs and (job["kind"] == "map" or not set(format.needs).intersection(asked)):
        raise Precondition("no_text", f"This {job['kind']} kept no Markdown or text: export it as jsonl or llms")
    if format.needs_records:
        check_has_records(job)
    headers = {
        "Content-Disposition": f'attachment; filename="longline-{job["id"]}{format.suffix}"',
        "X-Content-Type-Options": "nosniff",
    }
    parts = format.write(ExportedJob(service, caller, job, query.chunk_chars, query.repeats, query.changes_only))
    first = await anext(parts, b"")  # An error up to here can still be a proper reply, and not a broken download.

    async def body() -> AsyncIterator[bytes]:
        yield first
        async for part in parts:
            yield part

    return StreamingResponse(body(), 200, headers, format.media_type)


@router.get("/{job_id}/records")
async def first_records(
    job_id: str, service: ServiceDep, caller: CallerDep, limit: Annotated[int, Query(ge=1, le=10_000)] = 100
) -> Response:
    """The first rows of the `csv` export, as `{columns, rows, more}`."""
    job = await service.get(job_id, caller)
    check_has_records(job)
    table, rows = Table(ExportedJob(service, caller, job)), list[Json]()
    async with aclosing(table.batches()) as batches:
        async for batch in batches:
            rows += batch
            if len(rows) > limit:
                break
    return reply({"columns": table.columns, "rows": rows[:limit], "more": len(rows) > limit})
