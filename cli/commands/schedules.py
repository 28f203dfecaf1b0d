"""The commands that list, run, edit, pause and delete schedules. `--cron` on a job's command creates one."""

from typing import Annotated, Any

import orjson
import typer

from cli import scheduling
from cli.client import Json, schedule_path
from cli.commands import submit
from cli.connect import connect
from cli.flags import Request, takes
from cli.group import Command, default_of, new_app
from cli.options import AsJson
from cli.output.options import Detach, Output
from cli.output.terminal import one_line, say, show, show_json, show_table
from cli.scheduling import Timing
from cli.selection import BATCH, Filters
from models.errors import Invalid

app = new_app(name="schedules", help="Look after schedules. To create one: longline crawl URL --cron '0 3 * * *'")

ScheduleId = Annotated[str, typer.Argument(metavar="ID", help="As `longline schedules list` shows it.")]
_CHANGES = ("new", "changed", "removed")


@default_of(app)
@app.command("list")
def list_(json: AsJson = False) -> None:
    """List the schedules, with how each one's last run went."""
    with connect() as client:
        page = client.get("/v1/schedules", limit=BATCH)
        for offset in range(BATCH, page["total"], BATCH):
            page["schedules"] += client.get("/v1/schedules", limit=BATCH, offset=offset)["schedules"]
    if json:
        return show_json(page)
    if not page["schedules"]:
        return say("There are no schedules yet. Try: longline crawl URL --cron '0 3 * * *'")
    show_table([("ID", "KIND", "CRON", "ZONE", "NEXT RUN", "LAST RUN", "NAME"), *map(_row, page["schedules"])])
    if page["warning"]:
        say(f"{page['warning']}.")


def _row(schedule: Json) -> tuple[str, ...]:
    last = schedule["last_run"]["status"] if schedule["last_run"] else "-"
    head = (schedule[name] for name in ("id", "kind", "cron", "timezone"))
    return (*head, scheduling.next_run(schedule), last, schedule["name"])


@app.command("show")
def show_(
    schedule_id: ScheduleId,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="The most runs to list.")] = 30,
    json: AsJson = False,
) -> None:
    """Show a schedule and its runs, with what each found changed."""
    path = schedule_path(schedule_id)
    with connect() as client:
        schedule = client.get(path)
        runs = [job for page in Filters(schedule=schedule["id"]).pages(client, limit) for job in page["jobs"]]
    if json:
        return show_json(schedule | {"runs": runs})
    show(f"{schedule['name']}\n{scheduling.when(schedule)}. Next run: {scheduling.next_run(schedule)}.")
    if runs:
        show_table([("JOB", "CREATED", "STATUS", "OK", "FAILED", *map(str.upper, _CHANGES), ""), *map(_run_row, runs)])
    if schedule["warning"]:
        say(f"{schedule['warning']}.")


def _run_row(job: Json) -> tuple[object, ...]:
    changes = (job["summary"].get("changes", {}).get(name, "-") for name in _CHANGES)
    cause = one_line(job["error"]["message"] if job["error"] else job["stop_reason"])
    created, counts = scheduling.local_time(job["created_at"]), job["counts"]
    return job["id"], created, job["status"], counts["ok"], counts["failed"], *changes, cause


@app.command(cls=Command)
@takes(Output)
def run(schedule_id: ScheduleId, detach: Detach = False, **options: Any) -> None:
    """Run a schedule now and give its results. It needs no server, and the next due time stays as it is."""
    no_options = Request.of("resume", {})  # As with a resume, the server already has the request.
    submit.run(f"{schedule_path(schedule_id)}/run", [no_options], Output.of(options), detach)


@app.command(cls=Command)
@takes(Timing)
def edit(
    schedule_id: ScheduleId,
    request: Annotated[
        str | None, typer.Option(metavar="JSON", help="""Options to replace, as in '{"max_pages": 5000}'.""")
    ] = None,
    json: AsJson = False,
    **options: Any,
) -> None:
    """Change a schedule's times, name or request. Its history stays."""
    changes = Timing.of(options).given()
    if request is not None:
        try:
            changes["request"] = orjson.loads(request)
        except orjson.JSONDecodeError as error:
            raise Invalid("invalid_request", f"--request: it is not JSON ({error})") from None
    if not changes:
        raise Invalid("invalid_request", "Give --cron, --timezone, --name, --keep-runs or --request")
    _update(schedule_id, changes, json)


@app.command()
def pause(schedule_id: ScheduleId, json: AsJson = False) -> None:
    """Start no more runs. One that has started goes on."""
    _update(schedule_id, {"paused": True}, json)


@app.command()
def resume(schedule_id: ScheduleId, json: AsJson = False) -> None:
    """Start runs again, from the next due time on."""
    _update(schedule_id, {"paused": False}, json)


def _update(schedule_id: str, changes: Json, as_json: bool) -> None:
    path = schedule_path(schedule_id)
    with connect() as client:
        scheduling.report(client.patch(path, changes), as_json)


@app.command()
def delete(schedule_id: ScheduleId) -> None:
    """Delete a schedule and its credentials, and cancel its unfinished run. Past runs stay as jobs."""
    path = schedule_path(schedule_id)
    with connect() as client:
        client.delete(path)
    say(f"Deleted schedule {schedule_id}. To delete its runs too: longline delete --schedule {schedule_id}")
