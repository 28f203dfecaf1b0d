"""What a reply says about its job: the status, the limit that stopped it, and why results may be missing."""

from api.mcp.reply import Reply, call_of, format_call
from models import Json

SITE_KINDS = ("crawl", "map")
_NOUNS = {"crawl": "page", "scrape": "page", "map": "URL", "research": "source"}
_REASONS = {
    "interrupted": "The process that ran it ended first. Start it again for the rest.",
    "provider_failed": "A provider failed, so some results may be missing.",
}


def headline(job: Json) -> str:
    counts = job["counts"]
    tally = [f"{counts['ok']:,} {_NOUNS.get(job['kind'], 'result')}{'' if counts['ok'] == 1 else 's'}"]
    tally += [f"{counts[name]:,} {name}" for name in ("failed", "skipped", "queued") if counts[name]]
    tally += [f"{count:,} {change}" for change, count in job["summary"].get("changes", {}).items() if count]
    return f"{job['kind'].capitalize()} {job['id']} {job['status']}: {', '.join(tally)}."


def begin(job: Json) -> Reply:
    brief = {name: job[name] for name in ("id", "kind", "status", "stop_reason", "counts")}
    return Reply(headline(job), as_list=job["kind"] == "map", job=brief)


def explain(reply: Reply, job: Json, too_deep: str | None) -> None:
    """`too_deep` is a link that only `max_depth` kept the job from."""
    summary, request, reason = job["summary"], job["request"], job["stop_reason"]
    if reason in ("max_pages", "timeout"):
        reply.data["stopped_by"] = reason
        longer = ", or use `start_crawl`" if job["kind"] == "crawl" else ""
        bound = f"{request['timeout']:g} s" if reason == "timeout" else f"{request['max_pages']:,}"
        reply.note(f"Stopped by {reason} ({bound}) with more to read. If this is too little, raise it{longer}.")
    elif outage := summary.get("outage"):
        reply.note(f"Stopped by {reason}, so pages are missing. The user can resume the job. Cause:", outage["cause"])
    elif reason in ("max_tokens", "provider_failed") and "records" in summary:
        reply.note(f"Every page was kept, but the language model left some out ({reason}): see their record_errors.")
    elif reason:
        reply.note(_REASONS.get(reason, f"Stopped by the limit `{reason}`."))
    elif too_deep:
        reply.data["stopped_by"] = "max_depth"
        reply.note(f"Stopped by max_depth ({request['max_depth']}). Raise it for deeper links, such as", too_deep)
    elif "max_depth" in summary.get("left_out", {}):
        reply.note(f"Links on pages at max_depth ({request['max_depth']}) were not followed.")
    if records := summary.get("records"):
        rates = ", ".join(f"{name} {field['rate']:.0%}" for name, field in records["fields"].items())
        reply.note(f"{records['count']:,} records. The share of them that has each field:", rates or "none")
    if waiting := summary.get("waiting"):
        reply.note(f"It is waiting ({waiting.get('reason', 'throttled')}) for this host:", waiting["host"])
    if job["kind"] in SITE_KINDS:
        _left_out(reply, job)
    if job["status"] == "completed" and not job["counts"]["ok"]:
        reply.note("Nothing was found. Try other words, or fewer filters.")
    if summary.get("scorer_fallback"):
        reply.note("Pages were ranked by their words alone:", str(summary["scorer_fallback"]))
    if error := summary.get("scorer_error"):
        reply.note("The scorer failed part of the way:", error["message"])
    if not job["error"]:
        _providers(reply, summary.get("search", summary))


def _left_out(reply: Reply, job: Json) -> None:
    if job["counts"]["skipped"]:
        reply.note(f"Skipped URLs are listed by {format_call(call_of('results', job_id=job['id'], outcome='skipped'))}")
    for name, patterns in job["summary"].get("unmatched_patterns", {}).items() if job["finished_at"] else ():
        if patterns:
            reply.note(f"These patterns of `{name}` matched no link:", ", ".join(patterns))
    if job["counts"]["ok"] <= 1:
        for rule, samples in job["summary"].get("left_out", {}).items():
            if rule != "max_depth":
                reply.note(f"Links were left out as {rule}, such as", samples[0])


def _providers(reply: Reply, summary: Json) -> None:
    for name, filters in summary.get("unapplied", {}).items():
        reply.note(f"Not applied by {name}: {', '.join(filters)}. Its hits may not meet these filters.")
    answers = summary.get("providers", {})
    for name, answer in answers.items():
        if error := answer["error"]:
            reply.note(f"{name} failed ({error['code']}):", error["message"])
    for name, answer in answers.items():
        for note in answer.get("notes", ()):
            reply.note(f"{name} notes:", note)
