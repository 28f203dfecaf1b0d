"""Schedules as callers see them: create, look up, edit, delete. `models.store.recurring.runs` starts their jobs."""

import re
import secrets
import time
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from common import cron, limits
from common.times import timestamp
from common.urls import mask, origin_of
from models.errors import Invalid, NotFound, OverLimit, Precondition
from models.requests import JobRequest
from models.requests.schedules import NewSchedule, ScheduleChanges, parse_request
from models.status import ACTIVE
from models.store import ending, jobs
from models.store.callers.keys import Caller
from models.tables import jobs as jobs_table
from models.tables import outbox, schedules

Json = dict[str, Any]

c, _run = schedules.c, jobs_table.c
_ID = re.compile(r"[0-9a-f]{16}")
_DESTINATIONS = ("url", "urls", "login", "proxy")  # The options that say which hosts a job connects to.
_LAST_RUN = (
    sa.select(_run.id)
    .where(_run.schedule_id == c.id, _run.gone.is_(None))
    .order_by(_run.created_at.desc())
    .limit(1)
    .scalar_subquery()
)
_LISTED = sa.select(*(column for column in c if column is not c.full_request), _LAST_RUN.label("last_run"))
_UPDATE = schedules.update().where(c.id == sa.bindparam("schedule"))
_ACTIVE_RUN = sa.select(_run.id).where(_run.schedule_id == sa.bindparam("schedule"), _run.status.in_(ACTIVE)).limit(1)


def create(conn: Connection, /, new: NewSchedule, request: JobRequest, caller: Caller, **columns: Any) -> str:
    count = conn.execute(sa.select(sa.func.count()).where(c.owner == caller.id)).scalar_one()
    if count >= limits.SCHEDULES:
        raise OverLimit("too_many_schedules", f"You have {count:,} schedules, which is the limit. Delete one")
    jobs.check_earlier(conn, request, caller)
    schedule_id, now = secrets.token_hex(8), time.time()
    values = {
        "id": schedule_id,
        "owner": caller.id,
        "trusted": caller.is_command,
        "name": new.name or _default_name(request),
        "due_at": None if new.paused else next_time(new.cron, new.timezone),
        "created_at": now,
        "updated_at": now,
    }
    given = new.model_dump(include={"kind", "cron", "timezone", "keep_runs"})
    conn.execute(schedules.insert(), values | given | _request_columns(request) | columns)
    return schedule_id


def _default_name(request: JobRequest) -> str:
    urls = request.start_urls()
    return " ".join((mask(urls[0]) if urls else getattr(request, "query", "")).split())[:256]


def next_time(line: str, timezone: str) -> float | None:
    return next(cron.times_after(line, timezone, time.time()), None)


def _request_columns(request: JobRequest) -> Json:
    for name, value in request.secrets().items():
        if _has_mask(value):
            raise Invalid("invalid_request", f"request.{name}: {jobs.MASK} stands for a hidden value; give it in full")
    return {"request": jobs.shown(request), "full_request": request.model_dump(mode="json")}


def _has_mask(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_mask, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and value.rpartition("/")[2] == jobs.MASK


def get(conn: Connection, schedule_id: str, caller: Caller, *, lock: bool = False) -> sa.Row[Any]:
    """With `lock`, no run starts and no other edit is made until the transaction ends."""
    query = sa.select(schedules).where(c.id == schedule_id)
    row = conn.execute(query.with_for_update() if lock else query).first() if _ID.fullmatch(schedule_id) else None
    if not row or not (caller.admin or row.owner == caller.id):
        raise NotFound("schedule_not_found", f"There is no schedule {schedule_id[:64]!r}")
    return row


def check_not_revoked(schedule: sa.Row[Any]) -> None:
    if schedule.revoked:
        raise Precondition("schedule_revoked", f"The key of schedule {schedule.id} was revoked. Create it again")


def edited_request(schedule: sa.Row[Any], given: Json) -> JobRequest:
    """The schedule's request with these options replaced. One that is sent back as it was shown stays as it is."""
    check_not_revoked(schedule)
    shown = _shown_request(schedule)
    changed = {name: value for name, value in given.items() if name not in shown or shown[name] != value}
    fields = {name: value for name, value in (schedule.full_request | changed).items() if value is not None}
    request = parse_request(schedule.kind, fields)
    # Headers and cookies are tied to an origin, but actions type their text into every page.
    if "actions" in request.secrets() and "actions" not in changed:
        before = parse_request(schedule.kind, schedule.full_request)
        if not set(map(origin_of, request.start_urls())) <= set(map(origin_of, before.start_urls())):
            raise Invalid("invalid_request", "request.actions: their text was given for another site; give them again")
    return request


def update(conn: Connection, schedule_id: str, changes: ScheduleChanges, caller: Caller) -> None:
    schedule = get(conn, schedule_id, caller, lock=True)
    check_not_revoked(schedule)
    values = changes.model_dump(exclude_none=True, exclude={"paused", "request"})
    if changes.request is not None:
        values |= _request_columns(edited_request(schedule, changes.request))
        if any(values["full_request"].get(name) != schedule.full_request.get(name) for name in _DESTINATIONS):
            values["trusted"] = caller.is_command
    timing = (changes.cron or schedule.cron, changes.timezone or schedule.timezone)
    was_paused = schedule.due_at is None
    if was_paused if changes.paused is None else changes.paused:
        values["due_at"] = None
    elif was_paused or timing != (schedule.cron, schedule.timezone):  # Any other edit leaves an overdue run due.
        values["due_at"] = next_time(*timing)
    set_columns(conn, schedule_id, updated_at=time.time(), **values)


def set_columns(conn: Connection, schedule_id: str, **values: Any) -> None:
    conn.execute(_UPDATE, {"schedule": schedule_id, **values})


def delete(conn: Connection, schedule_id: str, caller: Caller) -> None:
    """Its past runs stay as ordinary jobs. An unfinished run or webhook has a copy of its credentials, so that ends."""
    get(conn, schedule_id, caller, lock=True)
    if job_id := active_run(conn, schedule_id):
        ending.cancel(conn, job_id)
    runs = sa.select(_run.id).where(_run.schedule_id == schedule_id)
    conn.execute(outbox.delete().where(outbox.c.job_id.in_(runs), outbox.c.target.is_not(None)))
    conn.execute(schedules.delete().where(c.id == schedule_id))


def active_run(conn: Connection, schedule_id: str) -> str | None:
    return conn.execute(_ACTIVE_RUN, {"schedule": schedule_id}).scalar()


def check_idle(conn: Connection, schedule_id: str) -> None:
    """Refuse a second unfinished run, and keep any from starting until the transaction ends."""
    conn.execute(sa.select(c.id).where(c.id == schedule_id).with_for_update())
    if job_id := active_run(conn, schedule_id):
        message = f"Schedule {schedule_id} is still running as job {job_id}. Let that end, or cancel it"
        raise Precondition("schedule_running", message)


def page(conn: Connection, caller: Caller, limit: int, offset: int) -> Json:
    """`{schedules, total}`, newest first."""
    mine = [] if caller.admin else [c.owner == caller.id]
    rows = conn.execute(_LISTED.where(*mine).order_by(c.created_at.desc(), c.id).offset(offset).limit(limit)).all()
    total = conn.execute(sa.select(sa.func.count()).select_from(schedules).where(*mine)).scalar_one()
    return {"schedules": _describe_all(conn, rows), "total": total}


def describe(conn: Connection, schedule_id: str, caller: Caller) -> Json:
    """One schedule as `models.results.Schedule`, with all of a scrape's URLs."""
    schedule = get(conn, schedule_id, caller)
    for described in _describe_all(conn, conn.execute(_LISTED.where(c.id == schedule_id)).all()):
        return described | {"request": _shown_request(schedule)}
    raise NotFound("schedule_not_found", f"Schedule {schedule_id} has just been deleted")


def _shown_request(schedule: sa.Row[Any]) -> Json:
    urls = (schedule.full_request or {}).get("urls")
    return dict(schedule.request, **({"urls": urls} if urls else {}))


def _describe_all(conn: Connection, rows: Any) -> list[Json]:
    found = conn.execute(sa.select(jobs_table).where(_run.id.in_([row.last_run for row in rows if row.last_run])))
    last_runs = {job.id: jobs.describe(job) for job in found}
    return [
        {
            "id": row.id,
            "name": row.name,
            "kind": row.kind,
            "request": row.request,
            "cron": row.cron,
            "timezone": row.timezone,
            "description": cron.in_words(row.cron),
            "keep_runs": row.keep_runs,
            "paused": row.due_at is None,
            "revoked": row.revoked,
            "next_run_at": timestamp(row.due_at),
            "last_run": last_runs.get(row.last_run),
            "created_at": timestamp(row.created_at),
            "updated_at": timestamp(row.updated_at),
        }
        for row in rows
    ]
