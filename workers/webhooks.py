"""Delivers the outbox: each run's `started`, its pages, `changed` and `finished`, in order and at least once."""

import asyncio
import base64
import contextlib
import hmac
import logging
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterator
from types import SimpleNamespace
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from common import logs
from models import firecrawl
from models.errors import PageError, Unavailable
from models.monitors import Check, page_status
from models.requests.job import Webhook
from models.store import jobs, outbox, results
from models.store.recurring import monitors
from workers.context import WorkerContext

log = logging.getLogger(__name__)
Json = dict[str, Any]

TIMEOUT = 10
WAITS = (1, 2, 5, 15, 60, 300, 900, 3_600, 7_200, 18_000, 28_800, 28_800)  # Between tries: a day in all.
_TRIES_IF_REFUSED = 3  # A page that the receiver itself refuses must not hold up the others for that long.
_NOT_ABOUT_THE_EVENT = (401, 404, 405, 408, 429)  # A receiver gives these to all while it is deployed or set up.
_CHECK_POLL = 2.0  # Seconds between looks at whether the other jobs of a monitor's check have ended.
_SENDERS = 256
_SENDERS_PER_RECEIVER = 16  # So that receivers that hang leave room for the others.
_QUANTUM = 5.0  # Seconds. After this long, a webhook with many pages lets other webhooks go first.


class Event(NamedTuple):
    name: str
    job: Json
    result: Json | None = None

    @property
    def time(self) -> str:
        if self.result:
            return str(self.result["fetched_at"])
        return str(self.job["started_at" if self.name == "started" else "finished_at"])


class WebhookDispatcher:
    """Runs each webhook that is due in a task of its own."""

    def __init__(self, context: WorkerContext) -> None:
        self.context = context
        self._senders: dict[asyncio.Task[None], str] = {}  # With their receivers.

    async def dispatch(self) -> None:
        context = self.context
        while len(self._senders) < _SENDERS and (
            due := await context.db.read(outbox.due, context.settings.stack, self._busy())
        ):
            for row_id, receiver in due:
                if receiver not in self._busy() and (row := await context.db.write(outbox.lease, row_id)):
                    task = asyncio.create_task(Sender(context, row).run())
                    self._senders[task] = receiver
                    task.add_done_callback(self._senders.pop)
                await asyncio.sleep(0)

    def _busy(self) -> list[str]:
        return [
            receiver for receiver, count in Counter(self._senders.values()).items() if count >= _SENDERS_PER_RECEIVER
        ]

    async def flush(self, seconds: float) -> None:
        """Try now whatever is unsent, for at most this long."""
        with contextlib.suppress(TimeoutError, Unavailable):
            async with asyncio.timeout(seconds):
                await self.context.db.write(outbox.hurry, self.context.settings.stack)
                await self.dispatch()
                while self._senders:
                    await asyncio.wait(self._senders, return_when=asyncio.FIRST_COMPLETED)
                    await self.dispatch()

    async def stop(self) -> None:
        """Hand the leases back."""
        for task in self._senders:
            task.cancel()
        await asyncio.gather(*self._senders, return_exceptions=True)


class Sender:
    """One lease on one webhook: it sends what there is, until a delivery fails or its time is up."""

    def __init__(self, context: WorkerContext, row: sa.Row[Any]) -> None:
        self.context, self.row = context, row
        self.target = Webhook.model_validate(row.target)
        names = ("owes_start", "owes_pages", "after_seq", "changes_before", "attempts", "delivered", "dropped", "error")
        self.state = SimpleNamespace(**{name: getattr(row, name) for name in names})
        self.wait: float | None = 0  # Until the next lease. None if nothing is left to send.
        self.check: Check | None = None  # Set if the job runs for a Firecrawl monitor.

    async def run(self) -> None:
        logs.job_id.set(self.row.job_id)
        try:
            try:
                await self._send_all()
            except asyncio.CancelledError:
                await self._release()
                raise
            await self._release()
        except Unavailable as error:
            log.warning("%s", error.message)
        except Exception:
            log.exception("A webhook's delivery broke off; its lease will expire")

    async def _send_all(self) -> None:
        began = renewed = time.time()
        if not (job := await self.context.db.read(_job_as_this_run_left_it, self.row)):
            return
        if job.schedule_id and self.target.style == "firecrawl":
            self.check = await self.context.db.read(monitors.check_of, job)
        secret = await self._secret(job.owner)
        async for event in self._events(job):
            if (now := time.time()) - renewed > 1:
                progress, renewed = vars(self.state) | {"due_at": now + outbox.LEASE}, now
                if now - began > _QUANTUM or not await self.context.db.write(outbox.save, self.row, progress):
                    return
            if error := await self._post(event, secret):
                if not self._note_failure(event, error, job):
                    return
            else:
                self.state.delivered, self.state.attempts = self.state.delivered + 1, 0
                self.state.error = self.state.error if self.state.dropped else None
                self.context.meter.count("webhooks delivered")
        if job.ended and not self.wait:
            self.wait = None

    async def _events(self, job: Any) -> AsyncIterator[Event]:
        """The unsent events. Asking for the next event marks the one before as dealt with."""
        state, shown = self.state, jobs.describe(job)
        if state.owes_start and job.deadline:
            yield Event("started", shown)
            state.owes_start = False
        while state.owes_pages and state.after_seq < job.last_seq:
            page = await self.context.db.scan(results.read, job, results.Cursor(state.after_seq, 25))
            for result in page["results"]:
                if state.owes_pages and self._is_page(result):
                    yield Event("page", shown, result)
                state.after_seq = result["seq"]
            state.after_seq = page["next"]
        if job.ended and state.changes_before is not None:
            if outbox.count_changes(job.summary) > state.changes_before:
                yield Event("changed", shown)
            state.changes_before = None
        if job.ended and await self._owes_finished(job):
            yield Event("finished", shown)

    def _is_page(self, result: Json) -> bool:
        if self.check:
            return bool(page_status(result))
        return self.target.style != "firecrawl" or result["outcome"] != "skipped"

    async def _owes_finished(self, job: Any) -> bool:
        """Nobody is watching a schedule's run, so one that went wrong is reported even if that was not asked for."""
        is_asked = "finished" in self.target.events
        if not self.check:
            went_wrong = job.status == "failed" or job.stop_reason not in (None, "max_pages", "only_failed")
            return is_asked or bool(job.schedule_id and went_wrong)
        # A check has one last event. Its first job sends it, once the others have ended and sent their pages.
        first, *others = (run["id"] for run in self.check.jobs)
        if job.id != first:
            return False
        if await self.context.db.read(outbox.any_pending, others):
            self.wait = _CHECK_POLL
            return False
        self.check = await self.context.db.read(monitors.check_of, job) or self.check
        return is_asked or bool(self.check.error)

    async def _secret(self, owner: str | None) -> str:
        configured = self.context.settings.webhook_secret
        given = self.target.secret or (configured.get_secret_value() if configured else None)
        return given or await self.context.db.write(outbox.secret_of, owner)

    async def _post(self, event: Event, secret: str) -> PageError | None:
        target, result = self.target, event.result
        delivery_id = str(uuid.uuid5(uuid.UUID(self.row.id), str(result["seq"]) if result else event.name))
        if self.check:
            body = orjson.dumps(self.check.webhook_body(event.job["id"], result, delivery_id, target.metadata))
            signed = firecrawl.webhook_headers(body, secret)
        elif target.style == "firecrawl":
            body = orjson.dumps(firecrawl.webhook_body(event.job, event.name, result, delivery_id, target.metadata))
            signed = firecrawl.webhook_headers(body, secret)
        else:
            head = {"type": f"job.{event.name}", "timestamp": event.time, "job_id": event.job["id"]}
            body = orjson.dumps(head | {"data": result or event.job, "metadata": target.metadata})
            signed = _signed(delivery_id, body, secret)
        ours = {"content-type": "application/json", **signed}
        taken = {"content-length", "transfer-encoding", *map(str.lower, ours)}
        headers = {name: value for name, value in target.headers.items() if name.lower() not in taken} | ours
        try:
            status = await self.context.web.post(target.url, body, headers, TIMEOUT)
        except PageError as error:
            late = f"The receiver did not answer within {TIMEOUT} s"
            return PageError("timeout", late) if error.code == "timeout" else error
        if 200 <= status < 300:
            return None
        return PageError(f"http_{status}", f"The receiver answered {status}", status_code=status)

    def _note_failure(self, event: Event, error: PageError, job: Any) -> bool:
        """True if the event is dropped and the next is sent. Otherwise `wait` says when to try again."""
        state, status = self.state, error.status_code or 0
        state.attempts, state.error = state.attempts + 1, {"code": error.code, "message": error.message}
        log.warning("The webhook to %s failed: %s", self.row.receiver, error.message)
        self.context.meter.count("webhooks failed")
        if status == 410 or error.code == "blocked_address":
            state.dropped, self.wait = state.dropped + 1, None
            return False
        is_last = event.name == "finished" or (event.name == "changed" and "finished" not in self.target.events)
        refused = not is_last and 400 <= status < 500 and status not in _NOT_ABOUT_THE_EVENT
        if refused and (state.dropped or state.attempts >= _TRIES_IF_REFUSED):
            state.dropped, state.attempts = state.dropped + 1, 0
        elif state.attempts > len(WAITS):  # After a day, only the final events are worth more tries.
            state.dropped += job.last_seq - state.after_seq if event.result else 1
            state.owes_pages, state.attempts = False, 0
        else:
            self.wait = WAITS[state.attempts - 1]
        return not state.attempts

    async def _release(self) -> None:
        last: Json = {"target": None, "due_at": None} if self.wait is None else {"due_at": time.time() + self.wait}
        await self.context.db.write(outbox.save, self.row, vars(self.state) | last | {"lease": None})


def _job_as_this_run_left_it(conn: Connection, row: sa.Row[Any]) -> Any:
    """A resume changes the job's row. The row is read before the ending, so a resume between them does no harm."""
    job, ending = jobs.find(conn, row.job_id), outbox.ending_of(conn, row.id)
    return job and SimpleNamespace(**job._asdict() | (ending or {}), ended=bool(ending))


def _signed(delivery_id: str, body: bytes, secret: str) -> dict[str, str]:
    """The headers of the Standard Webhooks spec.

    Its libraries read any secret as base64, where a check written by hand takes a plain word as it stands.
    The header holds a list, so a secret without the `whsec_` prefix signs both ways.
    """
    keys = []
    with contextlib.suppress(ValueError):
        keys.append(base64.b64decode(secret.removeprefix("whsec_") + "=="))
    if not (keys and keys[0] and secret.startswith("whsec_")):
        keys.append(secret.encode())
    now = str(int(time.time()))
    digests = (hmac.digest(key, f"{delivery_id}.{now}.".encode() + body, "sha256") for key in keys if key)
    signature = " ".join(f"v1,{base64.b64encode(digest).decode()}" for digest in digests)
    return {"webhook-id": delivery_id, "webhook-timestamp": now, "webhook-signature": signature}
