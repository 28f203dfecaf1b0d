"""The answers to `/v2/monitor`."""

import asyncio
from typing import Literal

from pydantic import Field

from api.firecrawl.call import Call
from api.firecrawl.monitor_bodies import CreateBody, UpdateBody
from api.firecrawl.validation import Options
from models import Json, monitors
from models.requests.fields import Position
from models.store.recurring.monitors import MonitorChanges
from models.store.results import Cursor


class ListQuery(Options):
    limit: int = Field(default=25, ge=1, le=100)
    offset: Position = 0


class PagesQuery(Options):
    limit: int = Field(default=100, ge=1, le=1_000)
    skip: Position = 0
    status: Literal["same", "new", "changed", "removed", "error"] | None = None
    # `next` goes on from this result of this job of the check, which needs no count of the earlier pages.
    job: Position = 0
    after: Position = 0


async def _changes(call: Call, schema: type[UpdateBody]) -> MonitorChanges:
    body = await call.http.body()
    return await asyncio.to_thread(lambda: schema.model_validate_json(body).changes())


async def create(call: Call) -> Json:
    return {"data": await call.service.monitors.create(await _changes(call, CreateBody), call.caller)}


async def listing(call: Call) -> Json:
    return {"data": await call.service.monitors.listing(call.caller, **call.query(ListQuery).model_dump())}


async def get(call: Call) -> Json:
    return {"data": await call.service.monitors.get(call.id, call.caller)}


async def update(call: Call) -> Json:
    changes = await _changes(call, UpdateBody)
    return {"data": await call.service.monitors.update(call.id, changes, call.caller)}


async def delete(call: Call) -> Json:
    await call.service.monitors.delete(call.id, call.caller)
    return {}


async def run(call: Call) -> Json:
    check = await call.service.monitors.run(call.id, call.caller)
    return {"id": check.id, "data": check.describe()}


async def list_checks(call: Call) -> Json:
    checks = await call.service.monitors.checks(call.id, call.caller, **call.query(ListQuery).model_dump())
    return {"data": [check.describe() for check in checks]}


async def get_check(call: Call) -> Json:
    query = call.query(PagesQuery)
    check = await call.service.monitors.check(call.id, call.http.path_params["check"], call.caller)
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
