"""Firecrawl's map, which answers at once: the sitemaps' URLs, and the links that a two-second crawl finds."""

import re
import time
from urllib.parse import unquote

from api.firecrawl.bodies import MapBody
from api.firecrawl.call import Call
from api.service import Service
from models import Json
from models.errors import Upstream, job_error
from models.firecrawl import found_nothing, present
from models.requests import MapRequest
from models.status import ACTIVE
from models.store.callers.keys import Caller

_CRAWL_SECONDS = 2.0
_POLL_SECONDS = 0.2
_CUT_SHORT = "Links were followed for only a moment, so the site may have more pages. POST /v1/map follows them all"


async def answer(call: Call) -> Json:
    service, caller, body = call.service, call.caller, await call.body(MapBody)
    request = body.request()
    job = await service.submit(request, caller)
    try:
        job = await _wait_for_links(service, caller, job, request)
    finally:
        if job["status"] in ACTIVE:
            job = await service.cancel(job["id"], caller)

    links = [
        present(url=result["url"], title=result["title"])
        async for result in service.all_results(job["id"], caller)
        if result["outcome"] == "ok"
    ]
    if job["counts"]["queued"] and (links or job["counts"]["skipped"]):
        links += [{"url": url} for url in (await service.insights.unread(job["id"], caller, request.max_pages))[0]]
    cut_short = job["status"] == "cancelled" or job["stop_reason"] == "timeout"
    if not links and cut_short:
        raise Upstream("map_timeout", f"Nothing was found within the timeout of {request.timeout:g} s")
    if job["error"] and not found_nothing(job):
        raise job_error(job["error"]["code"], job["error"]["message"])

    if words := set(_words(body.search)):
        links.sort(key=lambda link: _sort_key(link, words))
    warning = _CUT_SHORT if cut_short and len(links) < request.max_pages else None
    if job["error"] and not links:
        warning = job["error"]["message"]
    return present(id=job["id"], links=links[: body.limit], warning=warning)


async def _wait_for_links(service: Service, caller: Caller, job: Json, request: MapRequest) -> Json:
    """Let the job crawl for `_CRAWL_SECONDS`, and longer only until the start page and the sitemaps are read."""
    deadline = time.monotonic() + request.timeout
    job = await service.get(job["id"], caller, min(_CRAWL_SECONDS, request.timeout))
    while job["status"] in ACTIVE and (left := deadline - time.monotonic()) > 0 and not service.closing:
        counts = job["counts"]
        if counts["ok"] + counts["queued"] > request.max_pages:
            break
        if (counts["ok"] or counts["skipped"]) and not (await service.insights.unread(job["id"], caller, 0))[1]:
            break
        job = await service.get(job["id"], caller, min(_POLL_SECONDS, left))
    return job


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _sort_key(link: Json, words: set[str]) -> tuple[int, int]:
    """Links that hold more of the words come first, and among those the shortest."""
    text = f"{unquote(link['url']).partition('://')[2]} {link.get('title', '')}".casefold()
    found = sum(word in text for word in words)
    return -found, len(link["url"]) if found else 0
