"""Downloads of a job's results."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from api.exports import FORMATS, Name
from api.exports.job import ExportedJob
from api.routes import Jobs, Who
from models.errors import Precondition
from models.requests.fields import Schema

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


class ExportQuery(Schema):
    format: Name = "jsonl"
    chunk_chars: int = Field(default=2_000, ge=200, le=10_000_000)
    """The longest text of a chunk."""


@router.get(
    "/{job_id}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {format.media_type: {} for format in FORMATS.values()}}},
)
async def export(job_id: str, query: Annotated[ExportQuery, Query()], service: Jobs, caller: Who) -> StreamingResponse:
    """All that the job has stored so far."""
    job, format = await service.get(job_id, caller), FORMATS[query.format]
    asked = job["request"].get("formats", ["markdown"])
    if format.needs and (job["kind"] == "map" or not set(format.needs).intersection(asked)):
        raise Precondition("no_text", f"This {job['kind']} kept no Markdown or text: export it as jsonl or llms")
    headers = {
        "Content-Disposition": f'attachment; filename="longline-{job["id"]}{format.suffix}"',
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingResponse(
        format.write(ExportedJob(service, caller, job, query.chunk_chars)), 200, headers, format.media_type
    )
