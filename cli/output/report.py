"""The report on a job: its counts, what went wrong, why it stopped, and what to type next."""

import shlex
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from cli.client import Json
from cli.output import records
from cli.output.terminal import count, one_line
from models.status import FRONTIER_KINDS

FAILURES_SHOWN = 5
OUTAGES = {"site_unavailable": "is down", "blocked": "refuses our requests", "login_required": "asks for a login"}
_NOUNS = {"crawl": "page", "scrape": "page", "map": "URL", "research": "source"}
_LEFT_OUT = {
    "out_of_scope": "outside --scope",
    "excluded": "matching --exclude",
    "not_included": "matching no --include",
    "max_depth": "past --max-depth",
}
_CHANGES = ("new", "changed", "removed", "same")
_REASONS = {
    "interrupted": "The command that ran it ended first.",
    "only_failed": "Only the failed pages were tried again.",
    "provider_failed": "A provider failed.",
}


def tally(job: Json) -> str:
    counts = job["counts"]
    others = [f"{counts[name]:,} {name}" for name in ("failed", "skipped", "queued") if counts[name]]
    return ", ".join([count(counts["ok"], _NOUNS.get(job["kind"], "result")), *others])


def headline(job: Json) -> str:
    took = ""
    if job["started_at"] and job["finished_at"]:
        span = datetime.fromisoformat(job["finished_at"]) - datetime.fromisoformat(job["started_at"])
        took = f" in {span.total_seconds() - job['summary'].get('paused_seconds', 0):,.1f} s"
    return f"{job['kind'].capitalize()} {job['id']} {job['status']}{took}: {tally(job)}."


def failures(job: Json, first: list[Json]) -> Iterator[str]:
    for result in first:
        label = "removed" if result.get("change") == "removed" else result["outcome"]
        url, message = result["url"], one_line((result["error"] or {}).get("message"))
        yield f"  {label} {message if message.startswith(f'{url} ') else f'{url}: {message}'}"
    if (more := job["counts"]["failed"] + job["counts"]["skipped"] - len(first)) > 0:
        outcome = (
            "failed" if job["counts"]["failed"] > sum(each["outcome"] == "failed" for each in first) else "skipped"
        )
        yield f"  {more:,} more; list them with: longline results {job['id']} --outcome {outcome}"


def causes(job: Json, insights: Json) -> Iterator[str]:
    for cause in insights["causes"]:
        yield f"  {cause['count']:,} {cause['code']}, such as: {one_line(cause['example'])}"
    for outcome in ("failed", "skipped"):
        if job["counts"][outcome]:
            yield f"To list the {outcome} pages: longline results {job['id']} --outcome {outcome}"


def changes(job: Json) -> Iterator[str]:
    if found := job["summary"].get("changes"):
        base = f"Since {job['summary']['since']}" if "since" in job["summary"] else "With no earlier job"
        yield f"{base}: {', '.join(f'{found.get(name, 0):,} {name}' for name in _CHANGES)}."
        if found.get("removed"):
            yield f"The removed pages are listed by: longline results {job['id']} --outcome skipped"


def notes(job: Json, out: Path | None = None, *, in_full: bool = False) -> Iterator[str]:
    """Why results may be missing.

    Nearly every crawl leaves some links out, so those are listed only `in_full`, or if it found at most one page.
    """
    summary = job["summary"]
    search = summary.get("search", summary)
    if job["status"] != "failed":
        for name, answer in search.get("providers", {}).items():
            if answer["error"]:
                yield f"Provider {name}: {one_line(answer['error']['message'])}"
    for name, filters in search.get("unapplied", {}).items():
        yield f"{name} could not apply: {', '.join(filters)}."
    if cause := summary.get("scorer_fallback"):
        yield f"Pages were scored by matching words: {one_line(cause)}"
    if error := summary.get("scorer_error"):
        yield f"The scorer failed: {one_line(error['message'])}"
    if in_full or job["counts"]["ok"] <= 1:
        yield from _left_out(summary)
    for option, patterns in summary.get("unmatched_patterns", {}).items() if job["finished_at"] else ():
        yield from (f"--{option} {one_line(shlex.quote(pattern))} matched no link." for pattern in patterns)
    if in_full:
        yield from records.fill_rates(job)
    yield from records.problems(job)
    if _found_no_links(job):
        yield "It found no link to follow. If scripts write the links, add --render always"
    if job["status"] in ("partial", "cancelled"):
        yield from _how_to_continue(job, out)


def _left_out(summary: Json) -> Iterator[str]:
    for rule, samples in summary.get("left_out", {}).items():
        counts = [row for row in summary.get("left_out_counts", ()) if row["rule"] == rule]
        links = count(sum(row["count"] for row in counts), "link") if counts else "links"
        yield f"It left out {links} {_LEFT_OUT.get(rule, f'by the limit `{rule}`')}, such as {samples[0]}"
        yield from (f"  {row['count']:,} by {one_line(row['pattern'])}" for row in counts if row["pattern"])


def _found_no_links(job: Json) -> bool:
    if job["kind"] not in ("crawl", "map") or job["status"] != "completed" or job["request"]["render"] == "always":
        return False
    return sum(job["counts"].values()) == 1 and job["summary"].get("left_out", {}).keys() <= {"out_of_scope"}


def _how_to_continue(job: Json, out: Path | None) -> Iterator[str]:
    reason, request, flag = job["stop_reason"], job["request"], ""
    if reason == "max_pages":
        yield f"It stopped at --max-pages {request['max_pages']}, with more to read."
        flag = f" --max-pages {2 * (request['max_pages'] + job['counts']['queued'])}"  # Queued pages add more.
    elif reason == "timeout":
        yield f"It stopped at --timeout {request['timeout']:g}, with more to do."
        flag = f" --timeout {max(60, 4 * request['timeout']):.0f}"
    elif reason in OUTAGES:
        outage = job["summary"]["outage"]
        yield f"It stopped because {one_line(outage['host'])} {OUTAGES[reason]}: {one_line(outage['cause'])}"
        if reason == "login_required":
            yield "Resume it with new credentials: --cookie, --header or --login."
    elif reason in ("max_tokens", "provider_failed") and "records" in job["summary"]:
        yield f"Every page was kept. To ask the model only for what is missing, run it again with --since {job['id']}"
    elif reason:
        yield _REASONS.get(reason, f"It reached the limit `{reason}`.")
    if job["kind"] not in FRONTIER_KINDS:
        if flag:
            yield f"To go further, run it again with{flag}"
    elif job["counts"]["queued"] or reason in OUTAGES:
        yield f"To go on: longline resume {job['id']}{flag}{f' -o {shlex.quote(str(out))}' if out else ''}"
