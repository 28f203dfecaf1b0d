"""The flags that turn a job's command into a schedule."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Annotated, Any

from cli.client import Json
from cli.connect import connect
from cli.flags import Request, flag
from cli.options import OptionGroup, option
from cli.output.options import Output
from cli.output.terminal import say, show, show_json
from models.errors import Invalid


def _option(metavar: str, text: str) -> Any:
    return option("Schedule", metavar=metavar, help=text)


@dataclass(frozen=True)
class Timing(OptionGroup):
    cron: Annotated[str | None, _option("LINE", "Run it at these times, such as '0 3 * * *' or @daily.")] = None
    timezone: Annotated[str | None, _option("ZONE", "Such as Europe/Berlin. The default is this machine's.")] = None
    name: Annotated[str | None, _option("TEXT", "The schedule's name.")] = None
    keep_runs: Annotated[int | None, _option("N", "Delete older runs. A new schedule keeps 30.")] = None

    def given(self) -> Json:
        return {name: value for name, value in asdict(self).items() if value is not None}


def create(request: Request, timing: Timing, output: Output) -> None:
    """Store a schedule in place of starting a job, and print its id."""
    if timing.cron is None:
        raise Invalid("invalid_request", f"{flag(next(iter(timing.given())))} needs --cron")
    output.refuse_result_flags("--cron starts no job now", "`longline schedules run` or `longline results`")
    zone = {"timezone": _local_zone()} if timing.timezone is None else {}
    body = {"kind": request.schema, "request": request.body, **zone, **timing.given()}
    with connect() as client, _as_first_run(request).explaining_errors():
        schedule = client.post("/v1/schedules", body)
    if not output.json:
        show(schedule["id"])
    report(schedule, output.json, quiet=output.quiet)


def _as_first_run(request: Request) -> Request:
    """A schedule supplies `since`, so `--changes-only` alone is no error."""
    since = {"since": "none"} if request.body.get("changes_only") else {}
    return Request(request.schema, since | request.body, request.arguments)


def _local_zone() -> str:
    from tzlocal import get_localzone_name

    try:
        return get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        raise Invalid("invalid_request", "This machine's time zone has no IANA name: give --timezone") from None


def report(schedule: Json, as_json: bool, *, quiet: bool = False) -> None:
    """Say when a schedule runs next, and what is missing for that."""
    if as_json:
        show_json(schedule)
    elif not quiet:
        say(f"Schedule {schedule['id']}: {when(schedule)}. Next run: {next_run(schedule)}.")
    if schedule["warning"] and not schedule["paused"]:
        say(f"{schedule['warning']}.")


def when(schedule: Json) -> str:
    return f"{schedule['description']} ({schedule['timezone']})"


def next_run(schedule: Json) -> str:
    if schedule["paused"]:
        return "key revoked" if schedule["revoked"] else "paused"
    return local_time(schedule["next_run_at"])


def local_time(timestamp: str) -> str:
    return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M %Z}"
