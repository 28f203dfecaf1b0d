"""Chunks for retrieval: all of a job's, or those to upsert and to delete since its earlier job."""

from bisect import bisect_right
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from hashlib import sha256

from starlette.concurrency import run_in_threadpool

from api.exports.job import ExportedJob
from api.exports.texts import json_line
from common.markdown.passages import split, text_of
from common.urls.noise import without_noise
from models import Json


async def chunks(export: ExportedJob) -> AsyncIterator[bytes]:
    def write(results: list[Json], previous: dict[int, Json]) -> bytes:
        return b"".join(
            json_line(line) for result in results for line in _lines(result, previous.get(result["seq"]), export)
        )

    insights, job_id, caller = export.service.insights, export.job["id"], export.caller
    is_feed = export.job["request"].get("changes_only") if export.changes_only is None else export.changes_only
    async for results in export.batches(outcome=None if is_feed else "ok"):
        seqs = [result["seq"] for result in results if is_feed and result.get("change") in ("changed", "removed")]
        previous = await insights.previous_versions(job_id, caller, seqs) if seqs else {}
        yield await run_in_threadpool(write, results, previous)
    # A full export must hold all that the feeds of changes add up to, so it includes pages that this job did not read.
    after = 0
    while export.changes_only is False and (pages := await insights.unsettled_pages(job_id, caller, after)):
        yield await run_in_threadpool(write, [page | {"seq": None, "outcome": "ok"} for page in pages.values()], {})
        after = max(pages)


def _lines(result: Json, previous: Json | None, export: ExportedJob) -> Iterator[Json]:
    """What turns the chunks of a page's `previous` version into those that it has now."""
    old = _chunks_of(previous, export.chunk_chars) if previous else {}
    new = _chunks_of(result, export.chunk_chars) if result["outcome"] == "ok" else {}
    yield from (chunk | {"seq": result["seq"]} for id_, chunk in new.items() if chunk != old.get(id_))
    yield from ({"id": id_, "url": chunk["url"], "deleted": True} for id_, chunk in old.items() if id_ not in new)


def _chunks_of(page: Json, max_chars: int) -> dict[str, Json]:
    """By id. An id is made from the URL and the text, so an edit leaves the ids of the page's other chunks alone."""
    url, offsets = page["url"], page.get("metadata", {}).get("page_offsets")  # Only a PDF has offsets.
    found, copies = {}, Counter[str]()
    for headings, text, start in split(text_of(page), max_chars):
        digest = _digest(without_noise(text))
        copies[digest] += 1
        id_ = _digest(f"{url} {digest} {copies[digest]}")
        found[id_] = {
            "id": id_,
            "url": url,
            "title": page.get("title"),
            "headings": headings,
            "text": text,
            "hash": digest,
        }
        if offsets:
            found[id_]["page"] = bisect_right(offsets, start)
    return found


def _digest(text: str) -> str:
    """32 hex digits, which stores that want a UUID accept too."""
    return sha256(text.encode(errors="replace")).hexdigest()[:32]
