"""The commands that list, read, export, cancel, resume and delete jobs."""

import codecs
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cli.client import Client, Json, job_path
from cli.commands.submit import run
from cli.connect import connect
from cli.flags import Request, takes
from cli.follow import Follower
from cli.output import progress, report
from cli.output.folder import replacing
from cli.output.options import Detach, Output
from cli.output.sinks import Sink
from cli.output.terminal import count, one_line, say, show, show_json, show_table, write, write_text
from cli.settings import settings
from models.errors import Invalid
from models.status import Outcome, Status

_PAGE = 1_000

JobId = Annotated[str, typer.Argument(metavar="ID", help="As `longline jobs` lists it.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def jobs(
    status: Annotated[Status | None, typer.Option(help="Only jobs with this status.")] = None,
    kind: Annotated[str | None, typer.Option(metavar="KIND", help="Only jobs of this kind, such as crawl.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="The most jobs to list.")] = 20,
    json: AsJson = False,
) -> None:
    """List jobs, newest first."""
    found: list[Json] = []
    with connect() as client:
        page: Json = {"next": None}
        while len(found) < limit and (page["next"] or "jobs" not in page):
            size = min(_PAGE, limit - len(found))
            page = client.get("/v1/jobs", status=status, kind=kind, limit=size, before=page["next"])
            found += page["jobs"]
    if json:
        show_json({"jobs": found})
    elif found:
        show_table([("ID", "KIND", "STATUS", "OK", "FAILED", "CREATED", "SUBJECT"), *map(_row, found)])
    else:
        say("There is no such job." if status or kind else "There are no jobs yet. Try: longline crawl URL -o out/")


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
    lines += [*report.changes(job, insights), *report.causes(job, insights), *report.notes(job, in_full=True)]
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
        Literal["jsonl", "zip", "llms", "llms-full", "chunks"] | None,
        typer.Option("--format", help="Without it, zip for a FILE that ends in .zip, and otherwise jsonl."),
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write here, once whole.")] = None,
) -> None:
    """Export a job: JSONL, a zip of Markdown files, llms.txt, llms-full.txt, or chunks for retrieval."""
    path = f"{job_path(job_id)}/export"
    format = format or ("zip" if out and out.suffix.lower() == ".zip" else "jsonl")
    if format == "zip" and not out and os.isatty(1):
        raise Invalid("invalid_request", "A zip cannot be shown: add -o FILE")
    if out and (os.path.isdir(out) or not os.path.isdir(out.parent)):  # noqa: PTH112 - it never raises.
        raise Invalid("invalid_request", f"-o: {out} is not a file's name in a folder that exists")
    with connect() as client:
        chunks = client.stream(path, format=format)
        if out:
            _save(chunks, out)
        elif os.isatty(1):
            for text in codecs.iterdecode(chunks, "utf-8", "replace"):
                write_text(text)
        else:
            for chunk in chunks:
                write(chunk)


def _save(chunks: Iterator[bytes], path: Path) -> None:
    is_device = path.exists() and not path.is_file()
    with path.open("wb") if is_device else replacing(str(path.resolve())) as file:
        file.writelines(chunks)


def cancel(job_id: JobId, json: AsJson = False) -> None:
    """Stop a job and keep what it saved."""
    path = f"{job_path(job_id)}/cancel"
    with connect() as client:
        _show(client, client.post(path), json)


@takes("resume", Output)
def resume(job_id: JobId, detach: Detach = False, **options: Any) -> None:
    """Go on with a job that ended early, fetching nothing twice. The output has all of its results, old and new."""
    run(f"{job_path(job_id)}/resume", [Request.of("resume", options)], Output.of(options), detach)


def delete(job_ids: Annotated[list[str], typer.Argument(metavar="ID...")]) -> None:
    """Delete jobs and their results."""
    paths = list(dict.fromkeys(map(job_path, job_ids)))
    with connect() as client:
        for path in paths:  # One mistyped id deletes nothing.
            client.get(path)
        for path in paths:
            client.delete(path)
        if client.endpoint.socket:
            _purge()
    say(f"Deleted {count(len(paths), 'job')}.")


def _purge() -> None:
    """A server's workers remove a deleted job's rows bit by bit. Without a server, nobody else would."""
    from cli.database import transaction
    from models.store import purge

    while True:
        with transaction(settings()) as conn:
            if not (job_id := purge.pending(conn)):
                return
            purge.step(conn, job_id)
