"""Schedules: a job's request, and the times at which it runs."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints, ValidationError

from common import limits
from common.cron import parse_cron, parse_timezone
from common.uploads import upload_id_of
from models.errors import Invalid
from models.requests import KINDS, JobRequest
from models.requests.explain import explain
from models.requests.fields import Schema

KEEP_RUNS = 30

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=256, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")
]
Cron = Annotated[str, StringConstraints(max_length=500), AfterValidator(parse_cron), Field(examples=["0 3 * * *"])]
Timezone = Annotated[str, StringConstraints(max_length=100), AfterValidator(parse_timezone), Field(examples=["UTC"])]
KeptRuns = Annotated[int, Field(ge=2, le=limits.KEPT_RUNS)]  # A run needs the one before it to compare with.


class Timing(Schema):
    cron: Cron
    """Minute, hour, day, month and weekday, such as `0 3 * * *`; or `@hourly`, `@daily`, `@weekly`, `@monthly`."""
    timezone: Timezone = "UTC"
    """The zone that `cron` is read in, such as `Europe/Berlin`."""
    name: Name | None = None
    """Without it, the schedule is named after its first URL or its query."""
    keep_runs: KeptRuns = KEEP_RUNS
    """Older runs are deleted."""


class NewSchedule(Timing):
    kind: Literal["crawl", "scrape", "search"]
    request: dict[str, Any]
    """As for `POST /v1/{kind}`. Each run is compared with the one before, so `since` applies only to the first."""
    paused: bool = False


class ScheduleChanges(Schema):
    name: Name | None = None
    cron: Cron | None = None
    timezone: Timezone | None = None
    keep_runs: KeptRuns | None = None
    paused: bool | None = None
    request: dict[str, Any] | None = None
    """The options to replace. Null resets one. A credential that is left out, or sent back masked, is kept."""


def parse_request(kind: str, fields: dict[str, Any]) -> JobRequest:
    """A schedule's request. Unlike a single job's, it may have `changes_only` without `since`."""
    needs_since = bool(fields.get("changes_only")) and not fields.get("since")
    try:
        request = KINDS[kind].model_validate(fields | {"since": "none"} if needs_since else fields)
    except ValidationError as error:
        raise explain([problem | {"loc": ("request", *problem["loc"])} for problem in error.errors()]) from None
    if any(map(upload_id_of, request.start_urls())):
        raise Invalid("invalid_request", "request: an uploaded file never changes and is kept only for a day")
    return request.model_copy(update={"since": None}) if needs_since else request
