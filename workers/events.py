"""Celery's task events, which Flower shows. They follow the jobs in the database, so each job is one task there.

One worker sends them for all: the first of the live ones by name.
"""

import asyncio
import time
from typing import Any

import sqlalchemy as sa
from kombu.exceptions import KombuError

from common.queue import task_name
from common.urls import host_of
from models.status import ACTIVE
from models.store.reports import monitoring
from workers.context import WorkerContext

Event = tuple[str, str, dict[str, Any]]  # Its type, its worker and its fields.

_TYPES = {
    "queued": "task-received",
    "running": "task-started",
    "completed": "task-succeeded",
    "partial": "task-succeeded",
    "failed": "task-failed",
    "cancelled": "task-revoked",
}
# A custom event's name becomes the task's state. So this one updates the text, and counts as no further start.
_PROGRESS = "task-STARTED"
_OVERLAP = 5  # Seconds that a job's end may take to be committed.


class JobEvents:
    def __init__(self, context: WorkerContext) -> None:
        self._context = context
        self.replay()

    def replay(self) -> None:
        """Forget what was sent, so that the latest jobs are all sent again."""
        self._sent: dict[str, tuple[str, str]] = {}  # Each job's status and text.
        self._since = 0.0

    async def publish(self) -> None:
        context, sent, now = self._context, self._sent, time.time()
        live = [worker.name for worker in await context.db.read(monitoring.live, context.settings.stack)]
        if context.name != min(live, default=None):
            return self.replay()
        jobs = await context.db.scan(monitoring.recent_jobs, context.settings.stack, self._since)
        current = {job.id: (job.status, _describe(job)) for job in jobs}
        events = [event for job in jobs for event in self._news(job, sent.get(job.id), current[job.id])]
        if vanished := [job_id for job_id in sent.keys() - current.keys() if sent[job_id][0] in ACTIVE]:
            for job_id in await context.db.read(monitoring.deleted_among, vanished):
                events.append((_TYPES["cancelled"], context.name, {"uuid": job_id, "result": f"{job_id}: deleted"}))
        if events and not await asyncio.to_thread(self._send, events):
            return
        if sent is self._sent:  # No replay was asked for meanwhile.
            self._sent, self._since = current, now - _OVERLAP

    def _news(self, job: sa.Row[Any], before: tuple[str, str] | None, now: tuple[str, str]) -> list[Event]:
        if now == before:
            return []
        worker, fields = job.worker or self._context.name, {"uuid": job.id, "result": now[1]}
        if before and before[0] == job.status == "running":
            return [(_PROGRESS, worker, fields)]
        fields |= {"name": task_name(job.kind), "args": repr([job.id]), "kwargs": "{}"}
        fields |= {"received": job.created_at, "started": job.started_at}
        fields["timestamp"] = job.finished_at or job.started_at or job.created_at
        if job.started_at and job.finished_at:
            fields["runtime"] = job.finished_at - job.started_at
        if job.error:
            fields["exception"] = f"{job.error['code']}: {job.error['message']}"
        # A monitor keeps a task's final state unless it hears of a retry.
        is_resumed = "paused_seconds" in job.summary and not (before and before[0] in ACTIVE)
        retried = [("task-retried", worker, {"uuid": job.id, "exception": None})] if is_resumed else []
        return [*retried, (_TYPES[job.status], worker, fields)]

    def _send(self, events: list[Event]) -> bool:
        """False if the broker is down."""
        app = self._context.queue.app
        try:
            with app.events.default_dispatcher() as dispatcher:
                for kind, dispatcher.hostname, fields in events:
                    dispatcher.send(kind, **fields)
        except (KombuError, OSError, *app.connection_for_write().connection_errors):
            return False
        return True


def _describe(job: sa.Row[Any]) -> str:
    request = job.request
    urls = request.get("urls") or request.get("seeds") or [request.get("url")]
    site = f" on {host_of(urls[0])}" if urls[0] else ""
    text = f"{job.id}: {job.kind} {job.status}{site}, {job.ok} ok, {job.failed} failed, {job.queued} queued"
    if waiting := job.summary.get("waiting"):
        return f"{text}; waiting for {waiting['host']} ({waiting.get('reason', 'throttled')})"
    cause = job.error["message"] if job.error else job.stop_reason
    return f"{text}; {cause}" if cause else text
