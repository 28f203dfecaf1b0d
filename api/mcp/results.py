"""Filling a reply from what a job has stored."""

from api.mcp import entries, reports
from api.mcp.arguments import PAGE_CHARS, Docs, Results
from api.mcp.reply import Reply, call_of, format_call
from api.service import Service
from models import Json
from models.errors import NotFound
from models.status import ACTIVE
from models.store.callers.keys import Caller
from models.store.results import Cursor

_BATCH = 25


async def report(service: Service, caller: Caller, job: Json, *, is_error: bool = False) -> Reply:
    """A job without its results. With `is_error`, a failed job makes the tool call an error."""
    reply = reports.begin(job)
    if job["error"]:
        reply.fail(job["error"], is_error=is_error)
    reports.explain(reply, job, await _too_deep(service, caller, job))
    return reply


async def _too_deep(service: Service, caller: Caller, job: Json) -> str | None:
    """A URL that `max_depth` kept out. The deepest pages also link to pages that were read, which do not count."""
    for url in job["summary"].get("left_out", {}).get("max_depth", ()) if job["status"] == "completed" else ():
        alike = await service.results(job["id"], caller, Cursor(limit=_BATCH, url_contains=url, max_chars=0))
        if not any(url in (result["url"], result["requested_url"]) for result in alike["results"]):
            return str(url)
    return None


async def add_results(service: Service, caller: Caller, job: Json, asked: Results, reply: Reply) -> None:
    def continuation(**place: int) -> Json:
        return call_of("results", **asked.model_copy(update={"offset": 0, **place}).model_dump(exclude_defaults=True))

    after, offset = asked.seq - 1 if asked.seq else asked.after, asked.offset
    hides_skipped = job["kind"] in reports.SITE_KINDS and not (asked.outcome or asked.seq or asked.url_contains)
    size = {"max_chars": asked.max_chars} if asked.max_chars not in (0, PAGE_CHARS) else {}
    while True:
        cursor = Cursor(after, 1 if asked.seq else _BATCH, asked.outcome, url_contains=asked.url_contains)
        page = await service.results(job["id"], caller, cursor)
        if asked.seq and [result["seq"] for result in page["results"]] != [asked.seq]:
            raise NotFound("result_not_found", f"Job {job['id']} has no result {asked.seq}")
        for result in page["results"]:
            if hides_skipped and result["outcome"] == "skipped" and not result.get("change"):
                continue
            entry = entries.of_result(result, job["kind"])
            end = reply.add(entry, offset, asked.max_chars, call_of("results", job_id=job["id"], seq=entry.seq, **size))
            if end is None or end < min(offset + asked.max_chars, len(entry.text)):
                return reply.overflow(continuation(after=0 if asked.seq else entry.seq - 1, offset=end or 0))
            offset = 0
        if asked.seq or page["done"]:
            return None
        if page["next"] == after:
            return reply.set_next(
                "The job has not ended. Wait with `status`, then read on with", continuation(after=after)
            )
        after = page["next"]


async def passages(service: Service, caller: Caller, job_id: str, asked: Docs) -> Reply:
    job = await service.get(job_id, caller)
    found = await service.search.passages(job_id, caller, asked.query, asked.limit, asked.timeout)
    reply = Reply(f"Passages of {job['kind']} {job_id}: {len(found['passages'])}, best first.")
    if not found["complete"]:
        reply.note(f"Only {found['indexed']:,} of {found['total']:,} pages are indexed yet. Call again for them all.")
    if job["status"] in ACTIVE:
        reply.note("The job has not ended, so more pages may come.")
    if found["passages"]:
        whole = call_of("results", job_id=job_id, seq=found["passages"][0]["seq"])
        reply.note(f"A result's number is its page's `seq`. Read a whole page as in {format_call(whole)}")
    else:
        reply.note("Nothing was found. Try other words.")
    for number, passage in list(enumerate(found["passages"]))[asked.after :]:
        page = call_of("results", job_id=job_id, seq=passage["seq"], offset=0)
        if reply.add(entries.of_passage(passage), 0, PAGE_CHARS, page) is None:
            reply.overflow(call_of("docs", **asked.model_dump(exclude_defaults=True) | {"after": number}))
            break
    return reply
