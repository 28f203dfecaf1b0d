"""What callers read back. These schemas describe the API; the store hands out plain dicts of the same shape."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from models.status import Change, Outcome, Status


class Reply(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True, use_attribute_docstrings=True)


class Error(Reply):
    code: str
    message: str


class Counts(Reply):
    ok: int
    failed: int
    skipped: int
    queued: int


class Job(Reply):
    id: str
    kind: str
    status: Status
    stop_reason: str | None
    counts: Counts
    error: Error | None
    summary: dict[str, Any]
    """Details that depend on the kind of job, such as its providers or samples of the links that it left out."""
    request: dict[str, Any]
    """With secrets masked, and the first 100 of a scrape's URLs."""
    schedule: str | None
    """The id of the schedule that started it."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Owner(Reply):
    id: str
    name: str


class ListedJob(Job):
    owner: Owner | None
    """The key that submitted it. Null for LONGLINE_API_KEY, and on a server without keys."""


class JobList(Reply):
    jobs: list[ListedJob]
    next: str | None
    """Pass as `before` to read on."""
    total: int
    """How many jobs match the filters."""


class BulkReply(Reply):
    done: list[str]
    errors: dict[str, Error]
    """By job id."""


class Schedule(Reply):
    id: str
    name: str
    kind: str
    request: dict[str, Any]
    """With credentials masked. A list of schedules shows the first 100 of a scrape's URLs."""
    cron: str
    timezone: str
    description: str
    """`cron` in words."""
    keep_runs: int
    paused: bool
    revoked: bool
    """Its key was revoked, so it is paused for good and its credentials are erased."""
    next_run_at: datetime | None
    last_run: Job | None
    created_at: datetime
    updated_at: datetime
    warning: str | None = None
    """Says what is needed, if no worker is there to start schedules."""


class ScheduleList(Reply):
    schedules: list[Schedule]
    total: int
    warning: str | None


class Result(Reply):
    """A page or a hit. It also has the other formats that were asked for, and the fields of its kind of job."""

    seq: int
    url: str
    requested_url: str
    outcome: Outcome
    error: Error | None
    status_code: int | None
    depth: int | None
    referrer: str | None = None
    """The page or sitemap on which a crawl found it."""
    title: str | None
    markdown: str | None
    metadata: dict[str, Any]
    rendered: bool
    truncated: bool
    """`max_chars` cut it. Pass `next_offset` as `offset` to read on."""
    fetched_at: datetime
    next_offset: int | None = None
    change: Change | None = None
    diff: str | None = None
    """A unified diff against the last good version."""
    word_diff: str | None = None
    """The same, with the changed words marked: `[-old-]{+new+}`."""
    moved_to: str | None = None
    """Where a removed page's URL now leads."""
    records: list[dict[str, Any]] | None = None
    """From `fields` or `extract`, or else the things in `data`."""
    record_urls: list[str | None] | None = None
    """The page that each record is about, where that is known."""
    record_errors: list[Error] | None = None
    """Why a value, a block of JSON-LD or the model's answer is missing."""
    record_changes: list[dict[str, Any]] | None = None
    """`{record, url, field, old, new}` for each value that has changed."""
    data: list[dict[str, Any]] | None = None
    """What the page declares, in the shape of JSON-LD."""
    summary: str | None = None
    rank: int | None = None
    score: float | None = None
    excerpt: str | None = None


class ResultPage(Reply):
    results: list[Result]
    next: int
    """Pass as `after` to read on."""
    done: bool
    """The job has ended and nothing is left to read."""


class FinishedJob(Job, ResultPage):
    """A job that ended within `wait`, with its first results."""


class Problem(Reply):
    """An RFC 9457 problem document."""

    title: str
    status: int
    detail: str
    code: str
    kind: Literal["validation", "not_found", "upstream", "precondition", "cancelled"]
