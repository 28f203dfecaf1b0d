"""Recovery that needs no message: expired leases, and the jobs and deadlines that no worker attends to."""

import time
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

from common import limits
from models.errors import Upstream
from models.status import ACTIVE
from models.store import ending
from models.store.locking import locked
from models.store.scheduling import leases
from models.tables import jobs
from models.tables import leases as leases_table

_RESEND = 5.0  # The time that a message has to bring a worker before another is sent.

_lease = sa.select(leases_table.c.id).where(leases_table.c.job_id == jobs.c.id)
_now = bindparam("now", type_=sa.Double)
_expired = _lease.where(leases_table.c.expires_at < _now).exists()
_DUE = (
    sa.select(jobs.c.id, jobs.c.kind, _expired.label("has_expired_lease"))
    .where(jobs.c.status.in_(ACTIVE), jobs.c.stack == bindparam("stack"))
    .where(sa.or_(_expired, sa.and_(~_lease.exists(), sa.or_(jobs.c.wake_at <= _now, jobs.c.deadline <= _now))))
    .order_by(_expired.desc(), jobs.c.wake_at)
    .limit(100)
)


def due(conn: Connection, stack: str) -> list[sa.Row[Any]]:
    """The jobs to `recover`. It only reads, so an idle stack writes nothing."""
    return list(conn.execute(_DUE, {"stack": stack, "now": time.time()}))


def postpone(conn: Connection, job_ids: Collection[str]) -> None:
    """These jobs wait for a job slot at a live worker, so they need no message for a while."""
    later = time.time() + _RESEND
    rows = sa.select(jobs.c.id).where(jobs.c.id.in_(job_ids), jobs.c.wake_at < later).with_for_update(skip_locked=True)
    conn.execute(jobs.update().where(jobs.c.id.in_(rows)).values(wake_at=later))


def recover(conn: Connection, job_id: str) -> tuple[int, bool]:
    """How many expired leases were ended, and whether the job needs a message."""
    with locked(conn, job_id) as job:
        if not job.active:
            return 0, False
        now, held = time.time(), leases.of_job(conn, job_id)
        leases.discount_downtime(job, held)
        expired = [lease for lease in held if lease.expires_at < now]
        for lease in expired:
            leases.drop(conn, job, lease.id, crashed=True)
        job.crashes += len(expired)
        if len(held) > len(expired):  # The workers that are left watch the deadline.
            return len(expired), False
        if job.deadline and now >= job.deadline:
            ending.conclude(conn, job, "timeout")
        elif not job.has_frontier and job.crashes >= limits.CRASHES:
            ending.end(conn, job, "failed", error=Upstream("worker_crash", f"Its worker died {job.crashes} times"))
        elif expired or (job.wake_at or 0) <= now:
            job.wake_at = now + _RESEND
            return len(expired), True
        return len(expired), False
