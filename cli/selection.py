"""Choosing jobs by their ids or by filters, for the commands that list, cancel and delete them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from cli.client import Client, Json, job_path
from cli.flags import flag
from cli.options import OptionGroup, option
from models.errors import Invalid
from models.status import Status

BATCH = 1_000  # The most jobs that the API lists, cancels or deletes in one request.


def _option(metavar: str | None, text: str) -> Any:
    return option("Filters", metavar=metavar, help=text)


@dataclass(frozen=True)
class Filters(OptionGroup):
    status: Annotated[Status | None, _option(None, "Only jobs with this status.")] = None
    kind: Annotated[str | None, _option("KIND", "Only jobs of this kind, such as crawl.")] = None
    schedule: Annotated[str | None, _option("ID", "Only the runs of this schedule.")] = None
    search: Annotated[str | None, _option("WORDS", "Only jobs with these words in their URLs, query or note.")] = None
    created_after: Annotated[str | None, _option("DATE", "From this local time on, such as 2027-01-31T09:00.")] = None
    created_before: Annotated[str | None, _option("DATE", "Before this local time, such as 2027-01-31.")] = None

    def __bool__(self) -> bool:
        return self != Filters()

    def pages(self, client: Client, limit: float) -> Iterator[Json]:
        """The API's pages of the first `limit` jobs that match, newest first."""
        query = vars(self) | {name: self._time(name) for name in ("created_after", "created_before")}
        before = None
        while limit > 0:
            page = client.get("/v1/jobs", **query, limit=min(BATCH, limit), before=before)
            yield page
            before = page["next"]
            limit = limit - len(page["jobs"]) if before else 0

    def _time(self, name: str) -> str | None:
        if (text := getattr(self, name)) is None:
            return None
        try:
            return datetime.fromisoformat(text.strip()).astimezone().isoformat()
        except (ValueError, OverflowError):
            raise Invalid("invalid_request", f"{flag(name)}: write a date as 2027-01-31 or 2027-01-31T09:00") from None


def select(client: Client, job_ids: list[str] | None, filters: Filters, everything: bool) -> list[Json]:
    """The jobs that a command is to act on. One mistyped id is an error, so that nothing is done by half."""
    if bool(job_ids) == bool(filters or everything):
        raise Invalid("invalid_request", "Give either the jobs' ids, or filters such as --status, or --all")
    if job_ids:
        return [client.get(path) for path in dict.fromkeys(map(job_path, job_ids))]
    return [job for page in filters.pages(client, float("inf")) for job in page["jobs"]]
