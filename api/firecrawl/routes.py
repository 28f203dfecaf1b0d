"""The routes of `/v2`."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, Router, WebSocketRoute

from api.firecrawl import mapping, monitors, parse, search, watcher
from api.firecrawl.bodies import BatchBody, CrawlBody, MapBody, ScrapeBody
from api.firecrawl.status import PAGE_DOCUMENTS, JobSnapshot, build_document
from api.firecrawl.validation import CLOUD, MODEL, Options, firecrawl_errors, firecrawl_name
from api.problems import reply
from api.service import Json, Service
from models import firecrawl
from models.errors import Cancelled, Invalid, NotFound, Precondition, Unavailable, Upstream, job_error
from models.requests.crawl import ScrapeRequest
from models.requests.listing import JobFilter
from models.results import ACTIVE
from models.store.keys import Caller
from models.store.results import Cursor

_MAX_INT = 2**31 - 1
_REFUSED = {
    **dict.fromkeys(("extract", "agent", "crawl/params-preview"), MODEL),
    **dict.fromkeys(("browser", "team", "concurrency-check", "scrape/{id}/interact"), CLOUD),
    **dict.fromkeys(("search/research", "search/developer", "search/gov", "developer", "gov"), CLOUD),
}


class Call(NamedTuple):
    http: Request
    service: Service
    caller: Caller

    @property
    def idempotency_key(self) -> str | None:
        return self.http.headers.get("x-idempotency-key")

    async def snapshot(self) -> JobSnapshot:
        return await JobSnapshot.of(self.service, self.caller, self.http.path_params["id"])

    def started(self, job: Json) -> Json:
        url = self.http.url
        return {"id": job["id"], "url": str(url.replace(path=f"{url.path}/{job['id']}", query=""))}


class Paging(Options):
    skip: int = Field(default=0, ge=0, le=_MAX_INT)
    limit: int = Field(default=PAGE_DOCUMENTS, ge=1)
    after: int = Field(default=0, ge=0, le=_MAX_INT)  # Unlike `skip`, needs no count of the earlier results.


async def scrape(call: Call) -> Json:
    with firecrawl_errors():
        body = ScrapeBody.model_validate_json(await call.http.body())
        request = body.request()
    return await _scrape_one(call, request, body.url)


async def parse_file(call: Call) -> Json:
    async with parse.uploaded(call.http, call.service, call.caller) as (request, name):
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
    with firecrawl_errors():
        request = CrawlBody.model_validate_json(await call.http.body()).request()
    return call.started(await call.service.submit(request, call.caller, call.idempotency_key))


async def start_batch(call: Call) -> Json:
    with firecrawl_errors():
        body = BatchBody.model_validate_json(await call.http.body())
        request, invalid = await asyncio.to_thread(body.request)  # It checks up to 100,000 URLs.
    if not body.append_to_id:
        job = await call.service.submit(request, call.caller, call.idempotency_key)
    else:
        try:
            job = await call.service.extend(body.append_to_id, request, call.caller)
        except Invalid as error:
            field, _, problem = error.message.partition(": ")
            raise Invalid(error.code, f"{firecrawl_name(field)}: {problem}") from None
    return call.started(job) | {"invalidURLs": invalid}


async def map_site(call: Call) -> Json:
    with firecrawl_errors():
        body = MapBody.model_validate_json(await call.http.body())
        request = body.request()
    return await mapping.run(call.service, call.caller, body, request)


async def search_web(call: Call) -> Json:
    with firecrawl_errors():
        body = search.SearchBody.model_validate_json(await call.http.body())
        requests = body.requests()
    return await search.run(call.service, call.caller, body, requests)


async def status(call: Call) -> Json:
    with firecrawl_errors():
        query = Paging.model_validate(dict(call.http.query_params))
    job = await call.snapshot()
    page = await job.page(query.after, query.skip, min(query.limit, PAGE_DOCUMENTS))
    url = call.http.url.remove_query_params("skip").include_query_params(after=page.after)
    return await job.status() | {"data": page.documents} | ({"next": str(url)} if page.more else {})


async def cancel(call: Call) -> Json:
    job = await call.service.cancel((await call.snapshot()).job["id"], call.caller)
    if job["status"] != "cancelled":
        raise Precondition("job_ended", f"Job {job['id']} has already {firecrawl.status(job)}")
    return {"status": "cancelled"}


async def errors(call: Call) -> Json:
    return await (await call.snapshot()).errors()


async def active(call: Call) -> Json:
    crawls = {}
    for state in ACTIVE:  # In the order that a job passes through them, so that none is missed.
        for job in (await call.service.listing(call.caller, _MAX_INT, JobFilter(status=state, kind="crawl")))["jobs"]:
            asked = job["request"]
            options = {"limit": asked["max_pages"], "sitemap": asked["sitemap"]}
            head = {"id": job["id"], "teamId": call.caller.id or "operator", "created_at": job["created_at"]}
            crawls[job["id"]] = head | {"url": asked["url"], "options": options}
    return {"crawls": list(crawls.values())}


def _route(method: str, path: str, answer: Callable[[Call], Awaitable[Json]]) -> Route:
    async def endpoint(http: Request) -> Response:
        return reply({"success": True} | await answer(Call(http, http.app.state.service, http.state.caller)))

    return Route(path, endpoint, methods=[method])


def _refusals(path: str, why: str) -> list[Route]:
    async def endpoint(_: Request) -> Response:
        raise Invalid("invalid_request", f"This server does not offer /v2/{path}: {why}")

    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    return [Route(f"/{path}{tail}", endpoint, methods=methods) for tail in ("", "/{rest:path}")]


async def _unknown(*_: object) -> None:
    raise NotFound(
        "no_such_route", "No such route. /v2 has scrape, parse, crawl, batch/scrape, map, search and monitor"
    )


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
        _route("POST", "/map", map_site),
        _route("POST", "/search", search_web),
        _route("GET", "/crawl/active", active),
        _route("GET", "/crawl/ongoing", active),
        *(_route(*route) for route in monitors.ROUTES),
        *_job_routes("/crawl"),
        *_job_routes("/batch/scrape"),
        *(route for path, why in _REFUSED.items() for route in _refusals(path, why)),
    ],
    default=_unknown,
)
