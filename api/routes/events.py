"""Notifications: a job's server-sent events, and the status of its webhooks."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse

from api.exports.texts import json_line
from api.problems import reply
from api.routes import CallerDep, ServiceDep
from api.service import Service
from models import Json
from models.errors import LonglineError
from models.requests.fields import Position, Schema
from models.results import Error, Reply
from models.status import ACTIVE
from models.store.callers.keys import Caller
from models.store.results import Cursor

router = APIRouter(prefix="/v1", tags=["events"])

KEEP_ALIVE = 10.0
_PROGRESS = 0.25  # The fewest seconds between two `progress` events.
_POLL = 0.1


class EventsQuery(Schema):
    after: Position = 0
    """Leave out results up to this `seq`. `Last-Event-ID` takes precedence."""
    results: bool = True
    """False sends only `progress` and `done`."""
    max_chars: Position | None = None


class Deliveries(Reply):
    receiver: str
    status: Literal["pending", "delivered", "failed"]
    delivered: int
    dropped: int
    attempts: int
    """Failed attempts to deliver the next event."""
    next_attempt_at: str | None
    error: Error | None


class Webhooks(Reply):
    webhooks: list[Deliveries]


class Secret(Reply):
    secret: str | None
    """Null where the operator has set `LONGLINE_WEBHOOK_SECRET`, which then signs instead."""


@router.get(
    "/jobs/{job_id}/events", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}}
)
async def events(
    job_id: str,
    query: Annotated[EventsQuery, Query()],
    service: ServiceDep,
    caller: CallerDep,
    last_event_id: Annotated[Position | None, Header()] = None,
) -> StreamingResponse:
    """`progress` and `done` carry the job. `result` carries a result, and its `seq` as the event's id."""
    await service.get(job_id, caller)
    after = query.after if last_event_id is None else last_event_id
    cursor = Cursor(after, max_chars=query.max_chars) if query.results else None
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(stream(service, job_id, caller, cursor), 200, headers, "text/event-stream")


async def stream(service: Service, job_id: str, caller: Caller, cursor: Cursor | None) -> AsyncIterator[bytes]:
    reported, reported_at, sent_at = None, 0.0, time.monotonic()
    with contextlib.suppress(LonglineError):  # The stream ends without `done`; a reconnect then gets the error.
        while not service.closing:
            job = await service.get(job_id, caller)
            data, now, done = b"", time.monotonic(), job["status"] not in ACTIVE
            if job != reported and now - reported_at >= _PROGRESS:
                data, reported, reported_at = _event("progress", job), job, now
            if cursor:
                page = await service.results(job_id, caller, cursor)
                data += b"".join(b"id: %d\n" % result["seq"] + _event("result", result) for result in page["results"])
                cursor, done = replace(cursor, after=page["next"]), done and page["done"]
            if done:
                yield data + _event("done", job)
                return
            if data or now - sent_at >= KEEP_ALIVE:
                sent_at = now
                yield data or b": keep-alive\n\n"
            await asyncio.sleep(0 if data else _POLL)


def _event(name: str, data: Json) -> bytes:
    return b"event: %s\ndata: %s\n" % (name.encode(), json_line(data))


@router.get("/jobs/{job_id}/webhooks", responses={200: {"model": Webhooks}})
async def webhooks(job_id: str, service: ServiceDep, caller: CallerDep) -> Response:
    """One entry for each run of the job that had a webhook."""
    return reply({"webhooks": await service.insights.deliveries(job_id, caller)})


@router.get("/webhook-secret", responses={200: {"model": Secret}})
async def webhook_secret(service: ServiceDep, caller: CallerDep) -> Response:
    """The secret that signs the caller's webhooks, unless one has its own `secret`."""
    return reply({"secret": await service.keys.webhook_secret(caller)}, headers={"Cache-Control": "no-store"})
