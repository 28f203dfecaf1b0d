"""Starting a schedule's runs, and deleting its old ones. A run is an ordinary job.

A run is created in the transaction that moves its schedule's due time on, so each due time gives exactly one.
"""

import logging
import secrets
import time
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from common.providers import Providers
from common.settings import Settings
from models.errors import LonglineError, Precondition, Upstream
from models.requests.job import Webhook
from models.requests.schedules import parse_request
from models.status import ACTIVE
from models.store import ending, jobs, locking, outbox, purge
from models.store.callers.keys import Caller
from models.store.recurring import schedules
from models.tables import jobs as jobs_table
from models.tables import keys
from models.tables import schedules as schedules_table

log = logging.getLogger(__name__)

_BATCH = 5  # Runs that one transaction starts. Their owners' submissions wait for it.
_PRUNED = 20  # Old runs that one new run may delete, which matters after `keep_runs` is lowered.
_ADVISORY_LOCK = 8738

_schedule, _run = schedules_table.c, jobs_table.c
_sibling = schedules_table.alias().c
_is_active = _run.status.in_(ACTIVE)
_running = sa.exists().where(_run.schedule_id == _schedule.id, _is_active)
_sibling_running = sa.exists().where(_run.schedule_id == _sibling.id, _is_active)
_monitor_running = sa.exists().where(_sibling.monitor_id == _schedule.monitor_id, _sibling_running)
# A schedule that is still running stays due, so its next run starts when this one ends.
_IS_DUE = (_schedule.due_at <= sa.bindparam("now"), ~_running, ~_monitor_running)
_ANY_DUE = sa.select(_schedule.id).where(*_IS_DUE).limit(1)
_DUE = sa.select(schedules_table).where(*_IS_DUE).order_by(_schedule.due_at).with_for_update(skip_locked=True)
_DUE_BATCH = _DUE.limit(_BATCH)
_RUNS = (
    sa.select(_run.id)
    .where(_run.schedule_id == sa.bindparam("schedule"), _run.gone.is_(None))
    .order_by(_run.created_at.desc())
)
_PREVIOUS = _RUNS.where(_run.started_at.is_not(None)).limit(1)
_owes_webhook = sa.exists().where(outbox.c.job_id == _run.id, outbox.PENDING)
_OLD = _RUNS.add_columns(_owes_webhook).offset(sa.bindparam("kept")).limit(_PRUNED)


def any_due(conn: Connection) -> bool:
    """It only reads, so an idle stack writes nothing."""
    return conn.scalar(_ANY_DUE, {"now": time.time()}) is not None


def start_due(conn: Connection, settings: Settings, providers: Providers) -> list[sa.Row[Any]]:
    """Start a batch of the runs that are due, and return their jobs. Due times that were missed give one run."""
    # Two workers that each create jobs for several callers could deadlock on the callers' locks.
    if conn.dialect.name == "postgresql" and not conn.scalar(sa.func.pg_try_advisory_xact_lock(_ADVISORY_LOCK)):
        return []
    now = {"now": time.time()}
    due = {row.id: row for row in conn.execute(_DUE_BATCH, now)}
    if monitors := {row.monitor_id for row in due.values() if row.monitor_id}:  # A monitor's targets start together.
        due |= {row.id: row for row in conn.execute(_DUE.where(_schedule.monitor_id.in_(monitors)), now)}
    started = []
    for schedule in due.values():
        if schedules.active_run(conn, schedule.id):  # It was run by hand just before its row was locked.
            continue
        schedules.set_columns(conn, schedule.id, due_at=schedules.next_time(schedule.cron, schedule.timezone))
        try:
            with conn.begin_nested():
                job_id = _create_job(conn, schedule, settings, providers)
        except sa.exc.OperationalError:
            raise
        except Exception as error:  # One schedule's fault must not hold up the others.
            job_id = _record_failure(conn, schedule, settings.stack, error)
        started.append(_add_to_history(conn, schedule, job_id, schedule.due_at, manual=False))
    return started


def start_now(
    conn: Connection, schedule_id: str, caller: Caller, settings: Settings, providers: Providers, now: float
) -> sa.Row[Any]:
    """Start a run by hand. The due time stays as it is, and a refusal goes to the caller instead of the history."""
    schedule = schedules.get(conn, schedule_id, caller, lock=True)
    schedules.check_not_revoked(schedule)
    schedules.check_idle(conn, schedule_id)
    return _add_to_history(conn, schedule, _create_job(conn, schedule, settings, providers), now, manual=True)


def _create_job(conn: Connection, schedule: sa.Row[Any], settings: Settings, providers: Providers) -> str:
    since = conn.scalar(_PREVIOUS, {"schedule": schedule.id}) or schedule.full_request.get("since") or "none"
    request = parse_request(schedule.kind, schedule.full_request | {"since": since})
    providers.check(request)
    job, _ = jobs.create(conn, request, _owner(conn, schedule, settings), settings.stack)
    return str(job.id)


def _owner(conn: Connection, schedule: sa.Row[Any], settings: Settings) -> Caller:
    """A run belongs to its schedule's key and counts against that key's limit, whoever starts it."""
    if not schedule.owner:
        return Caller(max_queued_jobs=settings.max_queued_jobs, is_command=schedule.trusted)
    key = conn.execute(sa.select(keys).where(keys.c.id == schedule.owner)).one()
    if key.revoked_at:  # The schedule was created while its key was being revoked.
        raise Precondition("schedule_revoked", f"The key of schedule {schedule.id} was revoked")
    return Caller(key.id, key.admin, key.max_queued_jobs or settings.max_queued_jobs, schedule.trusted)


def _record_failure(conn: Connection, schedule: sa.Row[Any], stack: str, cause: Exception) -> str:
    """A run that cannot start becomes a failed job, so that the history, the dashboard and the webhook report it."""
    if not isinstance(cause, LonglineError):
        log.error("Schedule %s failed unexpectedly", schedule.id, exc_info=cause)
        cause = Upstream("internal_error", f"Longline failed with {type(cause).__name__}; see its log")
    job_id = secrets.token_hex(8)
    copied = {name: getattr(schedule, name) for name in ("kind", "owner", "trusted", "request")}
    blank = {"status": "queued", "timeout": schedule.request["timeout"], "summary": {}}
    conn.execute(jobs_table.insert(), {"id": job_id, "stack": stack, "created_at": time.time(), **copied, **blank})
    with suppress(KeyError, ValueError):  # It has no webhook, or that is the invalid part of its request.
        outbox.add(conn, job_id, stack, Webhook.model_validate(schedule.full_request["webhook"]))
    with locking.locked(conn, job_id) as job:
        ending.end(conn, job, "failed", error=type(cause)(cause.code, f"The run could not start: {cause.message}"))
    return job_id


def _add_to_history(
    conn: Connection, schedule: sa.Row[Any], job_id: str, due_at: float, *, manual: bool
) -> sa.Row[Any]:
    locking.update(conn, job_id, schedule_id=schedule.id, scheduled_for=due_at, manual=manual)
    _prune(conn, schedule)
    return jobs.get(conn, job_id, Caller())


def _prune(conn: Connection, schedule: sa.Row[Any]) -> None:
    """Delete the runs beyond `keep_runs`, except those that the next run or a webhook still needs."""
    for job_id, owes_webhook in conn.execute(_OLD, {"schedule": schedule.id, "kept": schedule.keep_runs}).all():
        if not owes_webhook and job_id != conn.scalar(_PREVIOUS, {"schedule": schedule.id}):
            purge.begin(conn, job_id)
