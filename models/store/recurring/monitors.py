"""Firecrawl's monitors, stored as schedules that share a `monitor_id`. Each write covers the whole group."""

import secrets
import time
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from common import cron, limits
from common.providers import Providers
from common.settings import Settings
from common.times import timestamp
from models import Json
from models.errors import NotFound
from models.monitors import Check
from models.requests import JobRequest
from models.requests.job import Webhook
from models.requests.schedules import NewSchedule, ScheduleChanges
from models.store import jobs
from models.store.callers.keys import Caller
from models.store.recurring import runs, schedules
from models.tables import jobs as jobs_table
from models.tables import schedules as schedules_table

c, _run = schedules_table.c, jobs_table.c
_RUNS = jobs_table.join(schedules_table, c.id == _run.schedule_id)


class Part(NamedTuple):
    """What one of a monitor's schedules runs, and its target as Firecrawl's API shows it."""

    request: JobRequest
    target: Json


@dataclass
class MonitorChanges:
    """What is empty or None stays as it is."""

    schedule: ScheduleChanges
    shown: Json = field(default_factory=dict)  # `retentionDays`, `goal` and the masked `webhook`.
    webhook: Webhook | None = None
    parts: list[Part] | None = None


def create(conn: Connection, new: MonitorChanges, caller: Caller) -> str:
    monitor_id = secrets.token_hex(8)
    _save(conn, monitor_id, [], new, caller)
    return monitor_id


def update(conn: Connection, monitor_id: str, changes: MonitorChanges, caller: Caller) -> None:
    _save(conn, monitor_id, _schedules_of(conn, monitor_id, caller, lock=True), changes, caller)


def _save(conn: Connection, monitor_id: str, old: list[sa.Row[Any]], changes: MonitorChanges, caller: Caller) -> None:
    """A target that was there before keeps its schedule, so that its next run has something to compare with."""
    shared, shown, columns = _shared(old[0], changes) if old else ({}, {}, {})
    shared |= changes.schedule.model_dump(exclude_none=True)
    shown |= changes.shown
    shared["keep_runs"] = _runs_within(shared["cron"], shared["timezone"], shown["retentionDays"])
    webhook = changes.webhook or (old and old[0].full_request.get("webhook")) or None

    placed: list[tuple[str, Json, Json]] = []  # Each schedule's id, request and target.
    if changes.parts is None:
        placed = [(row.id, {}, row.monitor["target"]) for row in old]
    for part in changes.parts or ():
        row = _counterpart(part, [row for row in old if row.id not in {found for found, _, _ in placed}])
        new = NewSchedule(kind=part.request.kind, request={}, **shared)
        schedule_id = row.id if row else schedules.create(conn, new, part.request, caller, **columns)
        target_id = row.monitor["target"]["id"] if row else None
        placed.append((schedule_id, part.request.model_dump(mode="json"), {"id": target_id} | part.target))
    for row in old:
        if row.id not in {schedule_id for schedule_id, _, _ in placed}:
            schedules.delete(conn, row.id, caller)

    target_ids: dict[int, str] = {}  # By place, which the queries of one search target share.
    for schedule_id, request, target in placed:
        target_id = target_ids.setdefault(target["place"], target["id"] or secrets.token_hex(8))
        schedules.update(conn, schedule_id, ScheduleChanges(request=request | {"webhook": webhook}, **shared), caller)
        monitor = shown | {"target": target | {"id": target_id}}
        schedules.set_columns(conn, schedule_id, monitor_id=monitor_id, monitor=monitor)


def _shared(first: sa.Row[Any], changes: MonitorChanges) -> tuple[Json, Json, Json]:
    """What all of a monitor's schedules have in common: their fields, what Firecrawl shows, and other columns."""
    schedules.check_not_revoked(first)
    fields = {"name": first.name, "cron": first.cron, "timezone": first.timezone, "paused": first.due_at is None}
    same_times = not changes.schedule.model_dump(include={"cron", "paused"}, exclude_none=True)
    columns = {"owner": first.owner, "created_at": first.created_at} | ({"due_at": first.due_at} if same_times else {})
    return fields, dict(first.monitor), columns


def _counterpart(part: Part, candidates: list[sa.Row[Any]]) -> sa.Row[Any] | None:
    """The schedule that watched the same site or query. Among scrapes, the one with the most URLs in common."""
    subject = (part.request.kind, getattr(part.request, "url", None), getattr(part.request, "query", None))
    alike = [row for row in candidates if (row.kind, row.request.get("url"), row.request.get("query")) == subject]
    urls = set(part.request.start_urls())
    return max(alike, key=lambda row: len(urls.intersection(row.full_request.get("urls", ()))), default=None)


def _runs_within(line: str, timezone: str, days: int) -> int:
    """Firecrawl keeps checks for a number of days, and a schedule keeps a number of runs."""
    now = time.time()
    due = takewhile(lambda moment: moment <= now + days * 86_400, cron.times_after(line, timezone, now))
    return max(2, len(list(islice(due, limits.KEPT_RUNS))))


def _schedules_of(conn: Connection, monitor_id: str, caller: Caller, *, lock: bool = False) -> list[sa.Row[Any]]:
    query = sa.select(schedules_table).where(c.monitor_id == monitor_id).order_by(c.id)
    rows = conn.execute(query.with_for_update() if lock else query).all() if monitor_id.isalnum() else []
    if not rows or not (caller.admin or rows[0].owner == caller.id):
        raise NotFound("monitor_not_found", f"There is no monitor {monitor_id[:64]!r}")
    return sorted(rows, key=lambda row: row.monitor["target"]["place"])


def delete(conn: Connection, monitor_id: str, caller: Caller) -> None:
    for schedule in _schedules_of(conn, monitor_id, caller, lock=True):
        schedules.delete(conn, schedule.id, caller)


def run(conn: Connection, monitor_id: str, caller: Caller, settings: Settings, providers: Providers) -> Check:
    now = time.time()
    for schedule in _schedules_of(conn, monitor_id, caller, lock=True):
        runs.start_now(conn, schedule.id, caller, settings, providers, now)
    return _checks(conn, monitor_id, [now])[0]


def listing(conn: Connection, caller: Caller, limit: int, offset: int) -> list[Json]:
    mine = [] if caller.admin else [c.owner == caller.id]
    ids = sa.select(c.monitor_id).where(c.monitor_id.is_not(None), *mine).group_by(c.monitor_id)
    newest_first = ids.order_by(sa.func.min(c.created_at).desc()).offset(offset).limit(limit)
    return [describe(conn, monitor_id, caller) for monitor_id in conn.scalars(newest_first).all()]


def describe(conn: Connection, monitor_id: str, caller: Caller) -> Json:
    rows = _schedules_of(conn, monitor_id, caller)
    first, latest = rows[0], _latest_checks(conn, monitor_id, 2, 0)
    targets = {row.monitor["target"]["place"]: row.monitor["target"] for row in rows}
    return {name: value for name, value in first.monitor.items() if name != "target"} | {
        "id": monitor_id,
        "name": first.name,
        "status": "paused" if first.due_at is None else "active",
        "schedule": {"cron": first.cron, "timezone": first.timezone},
        "targets": [{name: value for name, value in target.items() if name != "place"} for target in targets.values()],
        "nextRunAt": timestamp(first.due_at),
        "lastRunAt": min(latest[0].times("created_at")) if latest else None,
        "currentCheckId": next((check.id for check in latest if check.is_active), None),
        "lastCheckSummary": next((check.summary for check in latest if not check.is_active), None),
        "judgeEnabled": False,
        "createdAt": timestamp(first.created_at),
        "updatedAt": timestamp(first.updated_at),
    }


def checks(conn: Connection, monitor_id: str, caller: Caller, limit: int, offset: int) -> list[Check]:
    """Newest first."""
    _schedules_of(conn, monitor_id, caller)
    return _latest_checks(conn, monitor_id, limit, offset)


def check(conn: Connection, monitor_id: str, check_id: str, caller: Caller) -> Check:
    _schedules_of(conn, monitor_id, caller)
    for due in conn.scalars(_due_times(monitor_id)).all():
        if f"{monitor_id}-{round(due * 1e6)}" == check_id:
            return _checks(conn, monitor_id, [due])[0]
    raise NotFound("check_not_found", f"Monitor {monitor_id} has no check {check_id[:64]!r}")


def check_of(conn: Connection, job: Any) -> Check | None:
    """The check that a job is part of, if it is a monitor's run."""
    monitor_id = conn.scalar(sa.select(c.monitor_id).where(c.id == job.schedule_id))
    return next(iter(_checks(conn, monitor_id, [job.scheduled_for])), None) if monitor_id else None


def _due_times(monitor_id: str) -> sa.Select[Any]:
    times = sa.select(_run.scheduled_for).select_from(_RUNS).where(c.monitor_id == monitor_id, _run.gone.is_(None))
    return times.distinct().order_by(_run.scheduled_for.desc())


def _latest_checks(conn: Connection, monitor_id: str, limit: int, offset: int) -> list[Check]:
    return _checks(conn, monitor_id, list(conn.scalars(_due_times(monitor_id).offset(offset).limit(limit))))


def _checks(conn: Connection, monitor_id: str, due_times: list[float]) -> list[Check]:
    query = sa.select(jobs_table, c.monitor["target", "id"].as_string().label("target_id")).select_from(_RUNS)
    query = query.where(c.monitor_id == monitor_id, _run.scheduled_for.in_(due_times), _run.gone.is_(None))
    found: dict[float, Check] = {}
    for job in conn.execute(query.order_by(_run.scheduled_for.desc(), _run.created_at)):
        empty = Check(monitor_id, round(job.scheduled_for * 1e6), job.manual, [])
        found.setdefault(job.scheduled_for, empty).jobs.append(jobs.describe(job) | {"target_id": job.target_id})
    return list(found.values())
