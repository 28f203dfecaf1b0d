"""Choosing among jobs: the filters of the list, and the ids of a cancel or delete of many."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from models.requests.fields import JobId, Query, Schema
from models.status import Status


class JobFilter(Schema):
    status: Status | None = None
    kind: Literal["crawl", "scrape", "map", "search", "research", "code", "docs"] | None = None
    schedule: JobId | None = None
    """Only the runs of the schedule with this id."""
    search: Query | None = None
    """Words that must all be in a job's URLs, query, note or id. Case, accents and percent-encoding are ignored."""
    created_after: datetime | None = None
    """At or after this time. A time with no zone is in UTC."""
    created_before: datetime | None = None
    ended_within: float | None = Field(default=None, gt=0)
    """Only jobs that ended in the last so many seconds."""
    needs_attention: bool = False
    """Only jobs that a site is holding up, or that went badly within the last day."""


class JobIds(Schema):
    ids: list[JobId] = Field(min_length=1, max_length=1_000)
