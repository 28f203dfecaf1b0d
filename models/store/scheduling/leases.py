"""A worker's lease on a job. Every write checks, under the job's lock, that its lease is still there."""

import time
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

from models.store import drafts
from models.store.crawl import frontier
from models.store.locking import LockedJob, locked
from models.store.scheduling import hosts
from models.tables import leases

LEASE = 10.0
_OVERDUE = 3.0  # Any live worker's sweep would have woken a job within this time of its `wake_at`.

_OF_JOB = sa.select(leases).where(leases.c.job_id == bindparam("job"))
_UPDATE = leases.update().where(leases.c.id == bindparam("lease"))
_DELETE = leases.delete().where(leases.c.id == bindparam("lease"))


def of_job(conn: Connection, job_id: str) -> list[sa.Row[Any]]:
    return list(conn.execute(_OF_JOB, {"job": job_id}))


def take(conn: Connection, job_id: str, lease_id: str, worker: str, stack: str) -> LockedJob | None:
    """Join a job, starting its clock if it is new. None if it is not ours to work on."""
    with locked(conn, job_id) as job:
        others = of_job(conn, job_id) if job.status == "running" else []
        if not job.active or job.stack != stack or (others and not job.has_frontier):
            return None
        discount_downtime(job, others)
        if job.started_at and not job.has_frontier:
            drafts.discard(conn, job)  # It starts again from the beginning.
        now = time.time()
        job.status, job.started_at, job.deadline = "running", job.started_at or now, job.deadline or now + job.timeout
        job.worker = job.worker if others else worker
        values = {"id": lease_id, "job_id": job_id, "worker": worker, "expires_at": now + LEASE, "priority": now}
        conn.execute(leases.insert(), values)
        return job


def discount_downtime(job: LockedJob, held: Sequence[sa.Row[Any]]) -> None:
    """Move the deadline by the time in which no worker could attend to the job.

    The caller then renews a lease or sets `wake_at`, so that no time is discounted twice.
    """
    now = time.time()
    attended_until = max(lease.expires_at for lease in held) - LEASE if held else job.wake_at or now
    if job.deadline and now - attended_until > (LEASE if held else _OVERDUE):
        job.deadline += now - attended_until


def renew(conn: Connection, lease_id: str, /, **values: Any) -> None:
    conn.execute(_UPDATE, {"lease": lease_id, "expires_at": time.time() + LEASE, **values})


def drop(conn: Connection, job: LockedJob, lease_id: str, *, crashed: bool = False) -> bool:
    """End a lease, and free its rows and permits. False if it had already ended."""
    if not conn.execute(_DELETE, {"lease": lease_id}).rowcount:
        return False
    hosts.drop_permits(conn, lease_id)
    frontier.release(conn, job, lease_id, crashed=crashed)
    return True


def release(
    conn: Connection, job_id: str, lease_id: str, wake_at: float = 0, waiting: dict[str, Any] | None = None
) -> None:
    """Hand the work back. If no other worker has a lease, the sweep wakes the job at `wake_at`."""
    with locked(conn, job_id) as job:
        if drop(conn, job, lease_id):
            job.wake_at = max(wake_at, time.time())
            job.set_summary("waiting", job.summary.get("waiting") if job.outages else waiting)
