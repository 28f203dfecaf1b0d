"""Recovery that needs no message: expired leases, jobs that nobody holds, deadlines."""

import time
from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

from common import limits
from models.errors import Upstream
from models.results import ACTIVE
from models.store import ending, leases
from models.store.locking import locked
from models.tables import jobs
from models.tables import leases as leases_table

REWAKE = 5.0
_LATE = 5.0  # A worker that holds a job ends it itself, and saves what it has.

_hold = sa.select(leases_table.c.id).where(leases_table.c.job_id == jobs.c.id)
_now = bindparam("now", type_=sa.Double)
_NEEDY = (
    sa.select(jobs.c.id)
    .where(jobs.c.status.in_(ACTIVE), jobs.c.stack == bindparam("stack"))
    .where(
        sa.or_(
            _hold.where(leases_table.c.expires_at < _now).exists(),
            sa.and_(~_hold.exists(), sa.or_(jobs.c.wake_at <= _now, jobs.c.deadline <= _now)),
            jobs.c.deadline + _LATE <= _now,
        )
    )
    .order_by(jobs.c.wake_at)
    .limit(100)
)


def needy(conn: Connection, stack: str) -> list[str]:
    """The jobs to `tend`. It only reads, so an idle stack writes nothing."""
    return list(conn.scalars(_NEEDY, {"stack": stack, "now": time.time()}))


def put_off(conn: Connection, job_ids: Collection[str]) -> None:
    """These jobs wait for a seat at a live worker, so they need no message for a while."""
    later = time.time() + REWAKE
    due = sa.select(jobs.c.id).where(jobs.c.id.in_(job_ids), jobs.c.wake_at < later).with_for_update(skip_locked=True)
    conn.execute(jobs.update().where(jobs.c.id.in_(due)).values(wake_at=later))


def tend(conn: Connection, job_id: str) -> tuple[int, bool]:
    """How many leases were recovered, and whether the job needs a message."""
    with locked(conn, job_id) as job:
        now, crew = time.time(), leases.of_job(conn, job_id)
        lost = [hold for hold in crew if hold.expires_at < now]
        for hold in lost:
            leases.drop(conn, job, hold.id, crashed=True)
        job.crashes += len(lost)
        held = len(crew) > len(lost)
        if not job.active:
            return 0, False
        if job.deadline and now >= job.deadline + (_LATE if held else 0):
            ending.conclude(conn, job, "timeout")
        elif not job.has_frontier and job.crashes >= limits.CRASHES:
            ending.end(conn, job, "failed", error=Upstream("worker_crash", f"Its worker died {job.crashes} times"))
        elif not held and (lost or (job.wake_at or 0) <= now):
            job.wake_at = now + REWAKE
            return len(lost), True
        return len(lost), False
