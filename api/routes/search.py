"""Full-text search of one job."""

from typing import Annotated

import fastapi
from fastapi import APIRouter, Response
from pydantic import Field

from api.problems import reply
from api.routes import CallerDep, ServiceDep
from models.requests.fields import Query, Schema
from models.results import Reply

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


class SearchQuery(Schema):
    query: Query
    limit: int = Field(default=10, ge=1, le=100)
    wait: float = Field(default=10, ge=0, le=3_600)
    """Seconds to wait for the index to catch up. After that, the reply covers what is indexed."""


class Passage(Reply):
    seq: int
    url: str
    title: str | None
    heading: str
    """The headings above it, joined by ` > `."""
    text: str
    offset: int
    """The character of the result's text at which it starts."""
    score: float
    """Relative to the best passage, which scores 1."""


class Passages(Reply):
    passages: list[Passage]
    indexed: int
    """How many of the `total` results were searched. Indexing goes on after the reply."""
    total: int
    complete: bool


@router.get("/{job_id}/search", responses={200: {"model": Passages}})
async def search_job(
    job_id: str, query: Annotated[SearchQuery, fastapi.Query()], service: ServiceDep, caller: CallerDep
) -> Response:
    return reply(await service.search.passages(job_id, caller, **query.model_dump()))
