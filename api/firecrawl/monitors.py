"""The answers to `/v2/monitor`."""

import asyncio
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from api.firecrawl.monitor_bodies import CreateBody, UpdateBody
from api.firecrawl.validation import Options, firecrawl_errors
from api.service import Json
from models import monitors
from models.store.monitors import MonitorChanges
from models.store.results import Cursor

if TYPE_CHECKING:
    from api.firecrawl.routes import Call

_MAX_INT = 2**31 - 1


class ListQuery(Options):
    limit: int = Field(default=25, ge=1, le=100)
    offset: int = Field(default=0, ge=0, le=_MAX_INT)


class PagesQuery(Options):
    limit: int = Field(default=100, ge=1, le=1_000)
    skip: int = Field(default=0, ge=0, le=_MAX_INT)
    status: Literal["same", "new", "changed", "removed", "error"] | None = None
    # `next` goes on from this result of this job of the check, which needs no count of the earlier pages.
    job: int = Field(default=0, ge=0, le=_MAX_INT)
    after: int = Field(default=0, ge=0, le=_MAX_INT)


async def _changes(call: "Call", schema: type[UpdateBody]) -> MonitorChanges:
    body = await call.http.body()
    with firecrawl_errors():
        return await asyncio.to_thread(lambda: schema.model_validate_json(body).changes())


def _list_query(call: "Call") -> tuple[int, int]:
    with firecrawl_errors():
        query = ListQuery.model_validate(dict(call.http.query_params))
    return query.limit, query.offset


async def create(call: "Call") -> Json:
    return {"data": await call.service.monitors.create(await _changes(call, CreateBody), call.caller)}


async def listing(call: "Call") -> Json:
    return {"data": await call.service.monitors.listing(call.caller, *_list_query(call))}


async def get(call: "Call") -> Json:
    return {"data": await call.service.monitors.get(call.http.path_params["id"], call.caller)}


async def update(call: "Call") -> Json:
    changes = await _changes(call, UpdateBody)
    return {"data": await call.service.monitors.update(call.http.path_params["id"], changes, call.caller)}


async def delete(call: "Call") -> Json:
    await call.service.monitors.delete(call.http.path_params["id"], call.caller)
    return {}


async def run(call: "Call") -> Json:
    check = await call.service.monitors.run(call.http.path_params["id"], call.caller)
    return {"id": check.id, "data": check.describe()}


async def list_checks(call: "Call") -> Json:
    checks = await call.service.monitors.checks(call.http.path_params["id"], call.caller, *_list_query(call))
    return {"data": [check.describe() for check in checks]}


async def get_check(call: "Call") -> Json:
    with firecrawl_errors():
        query = PagesQuery.model_validate(dict(call.http.query_params))
    path = call.http.path_params
    check = await call.service.monitors.check(path["id"], path["check"], call.caller)
    pages: list[Json] = []
    data, skip = check.describe() | {"pages": pages}, query.skip
    for number, job in enumerate(check.jobs[query.job :], query.job):
        cursor = Cursor(query.after if number == query.job else 0, max_chars=0)
        async for result in call.service.all_results(job["id"], call.caller, cursor):
            status = monitors.page_status(result)
            if not status or query.status not in (None, status) or (skip := skip - 1) >= 0:
                continue
            if len(pages) == query.limit:
                url = call.http.url.remove_query_params("skip")
                return {"data": data, "next": str(url.include_query_params(job=number, after=result["seq"] - 1))}
            pages.append(monitors.page(job, result))
    return {"data": data}


ROUTES = (
    ("POST", "/monitor", create),
    ("GET", "/monitor", listing),
    ("GET", "/monitor/{id}", get),
    ("PATCH", "/monitor/{id}", update),
    ("DELETE", "/monitor/{id}", delete),
    ("POST", "/monitor/{id}/run", run),
    ("GET", "/monitor/{id}/checks", list_checks),
    ("GET", "/monitor/{id}/checks/{check}", get_check),
)
