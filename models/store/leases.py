"""A worker's lease on a job. Every write checks, under the job's lock, that its hold is still there."""

import time
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

from models.store import frontier, hosts
from models.store.locking import LockedJob, locked
from models.tables import leases

LEASE = 10.0

_OF_JOB = sa.select(leases).where(leases.c.job_id == bindparam("job"))
_UPDATE = leases.update().where(leases.c.id == bindparam("hold"))
_DELETE = leases.delete().where(leases.c.id == bindparam("hold"))


def of_job(conn: Connection, job_id: str) -> list[sa.Row[Any]]:
    return list(conn.execute(_OF_JOB, {"job": job_id}))


def take(conn: Connection, job_id: str, lease_id: str, worker: str, stack: str) -> LockedJob | None:
    """Join a job, starting its clock if it is new. None if it is not ours to work on."""
    with locked(conn, job_id) as job:
        if not job.active or job.stack != stack or (not job.has_frontier and of_job(conn, job_id)):
            return None
        now = time.time()
        job.status, job.started_at, job.deadline = "running", job.started_at or now, job.deadline or now + job.timeout
        job.summary = {name: value for name, value in job.summary.items() if name != "waiting"}
        values = {"id": lease_id, "job_id": job_id, "worker": worker, "expires_at": now + LEASE, "since": now}
        conn.execute(leases.insert(), values)
        return job


def renew(conn: Connection, lease_id: str, /, **values: Any) -> bool:
    return bool(conn.execute(_UPDATE, {"hold": lease_id, "expires_at": time.time() + LEASE, **values}).rowcount)


def pace(
    conn: Connection, lease_id: str, since: float, demands: dict[str, hosts.Demand], most: int, allowance: int
) -> dict[str, hosts.Permit] | None:
    """The turn of a job without a frontier: renew its hold and give it its share of hosts. None if the hold is lost."""
    return hosts.grant(conn, lease_id, since, demands, most, allowance) if renew(conn, lease_id) else None


def drop(conn: Connection, job: LockedJob, lease_id: str, *, crashed: bool = False) -> bool:
    """End a hold and free what it had. False if it had already ended."""
    if not conn.execute(_DELETE, {"hold": lease_id}).rowcount:
        return False
    hosts.drop_permits(conn, lease_id)
    frontier.release(conn, job, lease_id, crashed=crashed)
    return True


def leave(
    conn: Connection, job_id: str, lease_id: str, wake_at: float = 0, waiting: dict[str, Any] | None = None
) -> None:
    """Hand the work back. If nobody else holds the job, the sweep wakes it at `wake_at`."""
    with locked(conn, job_id) as job:
        if drop(conn, job, lease_id):
            job.wake_at = wake_at
            if waiting:
                job.summary = job.summary | {"waiting": waiting}
