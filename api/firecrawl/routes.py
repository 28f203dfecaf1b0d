"""The routes of `/v2`."""

import asyncio
from collections.abc import Awaitable, Callable

from pydantic import Field, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, Router, WebSocketRoute

from api.firecrawl import mapping, monitors, parse, search, watcher
from api.firecrawl.bodies import BatchBody, CrawlBody, ScrapeBody
from api.firecrawl.call import Call
from api.firecrawl.status import PAGE_DOCUMENTS, JobSnapshot, build_document
from api.firecrawl.validation import CLOUD, MODEL, Options, bad_request, firecrawl_name
from api.problems import reply
from models import Json, firecrawl
from models.errors import Cancelled, Invalid, NotFound, Precondition, Unavailable, Upstream, job_error
from models.requests import JobRequest, ScrapeRequest
from models.requests.fields import MAX_INT, Position
from models.requests.listing import JobFilter
from models.status import ACTIVE
from models.store.results import Cursor

_REFUSED = {
    **dict.fromkeys(("extract", "agent", "crawl/params-preview"), MODEL),
    **dict.fromkeys(("browser", "team", "concurrency-check", "scrape/{id}/interact"), CLOUD),
    **dict.fromkeys(("search/research", "search/developer", "search/gov", "developer", "gov"), CLOUD),
}


class Paging(Options):
    skip: Position = 0
    limit: int = Field(default=PAGE_DOCUMENTS, ge=1)
    after: Position = 0  # Unlike `skip`, needs no count of the earlier results.


async def scrape(call: Call) -> Json:
    body = await call.body(ScrapeBody)
    return await _scrape_one(call, body.request(), body.url)


async def parse_file(call: Call) -> Json:
    async with parse.uploaded(call) as (request, name):
        return await _scrape_one(call, request, name)


async def parse_formats(call: Call) -> Json:
    return {"data": {"formats": parse.formats()}}


async def _scrape_one(call: Call, request: ScrapeRequest, source: str) -> Json:
    job = await call.service.submit(request, call.caller)
    page = await call.service.results(job["id"], call.caller, Cursor(), request.timeout)
    if not page["results"]:
        ended = await call.service.get(job["id"], call.caller)
        await call.service.cancel(job["id"], call.caller)
        if ended["status"] == "cancelled":
            raise Cancelled("cancelled", "The scrape was cancelled")
        if call.service.closing:
            raise Unavailable("stopping", "The server is stopping")
        raise Upstream("timeout", f"The page was not read within the timeout of {request.timeout:g} s")
    result = page["results"][0]
    if not firecrawl.is_document(result):
        raise job_error(**result["error"])
    document = await build_document(result, firecrawl.Extras.of(job))
    document["metadata"] |= {"sourceURL": source, "scrapeId": job["id"]}
    return {"data": document}


async def start_crawl(call: Call) -> Json:
    return _started(call, await _submit(call, (await call.body(CrawlBody)).request()))


async def start_batch(call: Call) -> Json:
    body = await call.body(BatchBody)
    request, invalid = await asyncio.to_thread(body.request)  # It checks up to 100,000 URLs.
    job = await (_append(call, body.append_to_id, request) if body.append_to_id else _submit(call, request))
    return _started(call, job) | {"invalidURLs": invalid}


async def _submit(call: Call, request: JobRequest) -> Json:
    return await call.service.submit(request, call.caller, call.http.headers.get("x-idempotency-key"))


async def _append(call: Call, job_id: str, request: ScrapeRequest) -> Json:
    try:
        return await call.service.extend(job_id, request, call.caller)
    except Invalid as error:
        field, _, problem = error.message.partition(": ")
        raise Invalid(error.code, f"{firecrawl_name(field)}: {problem}") from None


def _started(call: Call, job: Json) -> Json:
    url = call.http.url
    return {"id": job["id"], "url": str(url.replace(path=f"{url.path}/{job['id']}", query=""))}


async def status(call: Call) -> Json:
    query, job = call.query(Paging), await JobSnapshot.of(call.service, call.caller, call.id)
    page = await job.page(query.after, query.skip, min(query.limit, PAGE_DOCUMENTS))
    url = call.http.url.remove_query_params("skip").include_query_params(after=page.after)
    return await job.status() | {"data": page.documents} | ({"next": str(url)} if page.more else {})


async def cancel(call: Call) -> Json:
    await JobSnapshot.of(call.service, call.caller, call.id)  # Refuses a job of another kind.
    job = await call.service.cancel(call.id, call.caller)
    if job["status"] != "cancelled":
        raise Precondition("job_ended", f"Job {job['id']} has already {firecrawl.status(job)}")
    return {"status": "cancelled"}


async def errors(call: Call) -> Json:
    return await (await JobSnapshot.of(call.service, call.caller, call.id)).errors()


async def active(call: Call) -> Json:
    crawls = {}
    for state in ACTIVE:  # In the order that a job passes through them, so that none is missed.
        for job in (await call.service.listing(call.caller, MAX_INT, JobFilter(status=state, kind="crawl")))["jobs"]:
            asked = job["request"]
            options = {"limit": asked["max_pages"], "sitemap": asked["sitemap"]}
            head = {"id": job["id"], "teamId": call.caller.id or "operator", "created_at": job["created_at"]}
            crawls[job["id"]] = head | {"url": asked["url"], "options": options}
    return {"crawls": list(crawls.values())}


def _route(method: str, path: str, answer: Callable[[Call], Awaitable[Json]]) -> Route:
    async def endpoint(http: Request) -> Response:
        try:
            return reply({"success": True} | await answer(Call(http, http.app.state.service, http.state.caller)))
        except ValidationError as error:
            raise bad_request(error) from None

    return Route(path, endpoint, methods=[method])


def _refusals(path: str, why: str) -> list[Route]:
    async def endpoint(_: Request) -> Response:
        raise Invalid("invalid_request", f"This server does not offer /v2/{path}: {why}")

    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    return [Route(f"/{path}{tail}", endpoint, methods=methods) for tail in ("", "/{rest:path}")]


async def _unknown(*_: object) -> None:
    raise NotFound("no_such_route", "No such route: /v2 has scrape, parse, crawl, batch/scrape, map, search, monitor")


def _job_routes(path: str) -> list[BaseRoute]:
    return [
        _route("GET", f"{path}/{{id}}", status),
        _route("DELETE", f"{path}/{{id}}", cancel),
        _route("GET", f"{path}/{{id}}/errors", errors),
        WebSocketRoute(f"{path}/{{id}}", watcher.watch),
    ]


router = Router(
    [
        _route("POST", "/scrape", scrape),
        _route("POST", "/parse", parse_file),
        _route("GET", "/parse/formats", parse_formats),
        _route("POST", "/crawl", start_crawl),
        _route("POST", "/batch/scrape", start_batch),
        _route("POST", "/map", mapping.answer),
        _route("POST", "/search", search.answer),
        _route("GET", "/crawl/active", active),
        _route("GET", "/crawl/ongoing", active),
        *(_route(*route) for route in monitors.ROUTES),
        *_job_routes("/crawl"),
        *_job_routes("/batch/scrape"),
        *(route for path, why in _REFUSED.items() for route in _refusals(path, why)),
    ],
    default=_unknown,
)
