"""Web, code and docs searches."""

from typing import ClassVar

from pydantic import Field

from models.requests.fields import Query
from models.requests.job import JobRequest


class SearchRequest(JobRequest):
    kind: ClassVar[str] = "search"

    query: Query
    limit: int = Field(default=10, ge=1, le=100)


class CodeRequest(JobRequest):
    kind: ClassVar[str] = "code"

    query: Query


class DocsRequest(JobRequest):
    kind: ClassVar[str] = "docs"

    query: Query
