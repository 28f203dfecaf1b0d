"""The commands that list, read, export, cancel, resume and delete jobs."""

import codecs
import os
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cli.client import Client, Json, error_of, job_path
from cli.commands.submit import run
from cli.connect import connect
from cli.flags import Request, takes
from cli.follow import Follower
from cli.options import AsJson, none_for_stdout
from cli.output import progress, report
from cli.output.files import check_writable, save
from cli.output.options import Detach, Output
from cli.output.sinks import Sink
from cli.output.terminal import count, one_line, say, show, show_json, show_table, write, write_text
from cli.selection import BATCH, Filters, select
from models.errors import Cancelled, Invalid
from models.status import ACTIVE, Outcome

_PREVIEWED = 10

_BY_SUFFIX: dict[str, Literal["zip", "csv"]] = {".zip": "zip", ".csv": "csv"}

JobId = Annotated[str, typer.Argument(metavar="ID", help="As `longline jobs` lists it.")]
JobIds = Annotated[list[str] | None, typer.Argument(metavar="[ID...]", help="Or choose jobs by filters.")]
All = Annotated[bool, typer.Option("--all", help="Every job.")]


@takes(Filters)
def jobs(
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="The most jobs to list.")] = 20,
    json: AsJson = False,
    **options: Any,
) -> None:
    """List jobs, newest first."""
    filters = Filters.of(options)
    with connect() as client:
        pages = list(filters.pages(client, limit))
    found, total = [job for page in pages for job in page["jobs"]], pages[0]["total"]
    if json:
        show_json({"jobs": found, "total": total})
    elif found:
        _show_table(found, total)
    else:
        say("There is no such job." if filters else "There are no jobs yet. Try: longline crawl URL -o out/")


def _show_table(found: list[Json], total: int) -> None:
    show_table([("ID", "KIND", "STATUS", "OK", "FAILED", "CREATED", "SUBJECT"), *map(_row, found)])
    if total > len(found):
        say(f"These are the newest {len(found):,} of {count(total, 'job')}.")


def _row(job: Json) -> tuple[object, ...]:
    created = f"{datetime.fromisoformat(job['created_at']).astimezone():%Y-%m-%d %H:%M}"
    return job["id"], job["kind"], job["status"], job["counts"]["ok"], job["counts"]["failed"], created, _subject(job)


def _subject(job: Json) -> str:
    request = job["request"]
    if urls := request.get("urls"):
        return f"{urls[0]}{' and others' if len(urls) > 1 else ''}"
    return one_line(request.get("query") or request.get("url"))


def status(job_id: JobId, json: AsJson = False) -> None:
    """Show a job's status, and why pages are missing."""
    path = job_path(job_id)
    with connect() as client:
        _show(client, client.get(path), json)


def _show(client: Client, job: Json, as_json: bool) -> None:
    if as_json:
        return show_json(job)
    error = job["error"] and f"{one_line(job['error']['message'])} [{job['error']['code']}]"
    insights = client.get(f"{job_path(job['id'])}/insights")
    lines = [report.headline(job), _subject(job), error, progress.waiting(job)]
    lines += [*report.changes(job), *report.causes(job, insights), *report.notes(job, in_full=True)]
    show("\n".join(filter(None, lines)))


class _Problems(Sink):
    def add(self, results: list[Json]) -> None:
        for result in results:
            error = result["error"] or {}
            show(f"{result['url']}\t{error.get('code')}\t{one_line(error.get('message'))}")


@takes(Output)
def results(
    job_id: JobId,
    outcome: Annotated[Outcome | None, typer.Option(help="Only results with this outcome.")] = None,
    url_contains: Annotated[str | None, typer.Option(metavar="TEXT", help="Only URLs that hold this text.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Read on until the job ends.")] = False,
    **options: Any,
) -> None:
    """Print or save a job's results. Ctrl-C here leaves the job running."""
    path, output = job_path(job_id), Output.of(options)
    sinks: list[Sink] = [_Problems()] if output.is_text and outcome in ("failed", "skipped") else output.sinks()
    with connect() as client:
        follower = Follower(client, output, sinks)
        follower.deliver([client.get(path)], follow=follow, outcome=outcome, url_contains=url_contains)


def export(
    job_id: JobId,
    format: Annotated[
        Literal["jsonl", "zip", "llms", "llms-full", "chunks", "csv", "records", "broken-links"] | None,
        typer.Option("--format", help="Without it, zip or csv for a FILE that ends so, and otherwise jsonl."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write to this file.", callback=none_for_stdout)
    ] = None,
    changes_only: Annotated[
        bool | None, typer.Option(help="For a job with --since: only the changes, or every page.", show_default=False)
    ] = None,
) -> None:
    """Export a job: JSONL, a zip of Markdown, llms.txt, llms-full.txt, chunks, its records, or its broken links."""
    path = f"{job_path(job_id)}/export"
    format = format or _BY_SUFFIX.get(out.suffix.lower() if out else "", "jsonl")
    if format == "zip" and not out and os.isatty(1):
        raise Invalid("invalid_request", "A zip cannot be shown: add -o FILE")
    if out:
        check_writable(out)
    with connect() as client:
        chunks = client.stream(path, format=format, changes_only=changes_only)
        if out:
            save(out, chunks)
        elif os.isatty(1):
            for text in codecs.iterdecode(chunks, "utf-8", "replace"):
                write_text(text)
        else:
            for chunk in chunks:
                write(chunk)


@takes(Filters)
def cancel(job_ids: JobIds = None, everything: All = False, json: AsJson = False, **options: Any) -> None:
    """Stop jobs and keep what they saved."""
    with connect() as client:
        chosen = select(client, job_ids, Filters.of(options), everything)
        if job_ids and len(job_ids) == 1:
            return _show(client, client.post(f"{job_path(job_ids[0])}/cancel"), json)
        outcome = _apply(client, "cancel", [job for job in chosen if job["status"] in ACTIVE])
    _report(outcome, "Cancelled", json)


def _apply(client: Client, action: str, chosen: list[Json]) -> Json:
    ids = [job["id"] for job in chosen]
    replies = [client.post(f"/v1/jobs/{action}", {"ids": ids[n : n + BATCH]}) for n in range(0, len(ids), BATCH)]
    errors = {job_id: error for reply in replies for job_id, error in reply["errors"].items()}
    return {"done": [job_id for reply in replies for job_id in reply["done"]], "errors": errors}


def _report(outcome: Json, verb: str, as_json: bool) -> None:
    """Every error is shown, and the last gives the exit code."""
    if as_json:
        show_json(outcome)
    else:
        say(f"{verb} {count(len(outcome['done']), 'job')}.")
    if errors := list(outcome["errors"].values()):
        for error in errors[:-1]:
            say(error["message"])
        raise error_of(errors[-1])


@takes("resume", Output)
def resume(job_id: JobId, detach: Detach = False, **options: Any) -> None:
    """Go on with a job that ended early, fetching nothing twice. The output has all of its results, old and new."""

    def original() -> Json:
        with connect() as client:
            request: Json = client.get(job_path(job_id))["request"]
            return request

    run(f"{job_path(job_id)}/resume", [Request.of("resume", options, original)], Output.of(options), detach)


@takes(Filters)
def delete(
    job_ids: JobIds = None,
    everything: All = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Delete what filters match without asking.")] = False,
    json: AsJson = False,
    **options: Any,
) -> None:
    """Delete jobs and their results."""
    with connect() as client:
        chosen = select(client, job_ids, Filters.of(options), everything)
        if chosen and not (job_ids or yes):
            _confirm_deletion(chosen)
        outcome = _apply(client, "delete", chosen)
        if client.endpoint.socket:
            from cli.database import purge_deleted_jobs

            purge_deleted_jobs()
    _report(outcome, "Deleted", json)


def _confirm_deletion(chosen: list[Json]) -> None:
    what = f"{count(len(chosen), 'job')} with all results"
    if not os.isatty(0):
        raise Invalid("invalid_request", f"This would delete {what}. Add --yes to do so")
    _show_table(chosen[:_PREVIEWED], len(chosen))
    if not typer.confirm(f"Delete {what}?", err=True):
        raise Cancelled("cancelled", "Nothing was deleted")
