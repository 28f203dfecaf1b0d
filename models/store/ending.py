"""The ways in which a job ends."""

import time

import sqlalchemy as sa
from sqlalchemy import Connection

from models.errors import LonglineError, Upstream, job_error
from models.status import ACTIVE
from models.store import drafts, locking, outbox, results
from models.store.crawl import cookies, logins
from models.store.locking import LockedJob, locked
from models.store.scheduling import leases
from models.tables import jobs


def end(
    conn: Connection, job: LockedJob, status: str, reason: str | None = None, error: LonglineError | None = None
) -> None:
    """Close a job. Its leases go with it, so nothing more can be written, and so do its secrets."""
    for lease in leases.of_job(conn, job.id):
        leases.drop(conn, job, lease.id)
    if not job.has_frontier:
        drafts.publish(conn, job)
    job.status, job.wake_at, job.outages = status, None, {}
    job.set_summary("waiting", None)
    logins.forget_session(job)
    outcome = {"stop_reason": reason, "error": error.describe() if error else None, "finished_at": time.time()}
    locking.update(conn, job.id, secrets=None, **outcome)
    cookies.erase(conn, job)
    outbox.close(conn, job, **outcome)


def conclude(conn: Connection, job: LockedJob, reason: str | None) -> None:
    """End a job that ran out of work (no `reason`) or met a bound. With no page or removal to show, it failed."""
    if job.ok or job.summary.get("changes", {}).get("removed"):
        return end(conn, job, "partial" if reason else "completed", reason)
    if (cause := results.first_error(conn, job.id)) and (reason != "timeout" or job.failed):
        error = job_error(cause["error"]["code"], cause["error"]["message"])
    elif reason == "timeout":
        error = Upstream("timeout", f"Nothing was read within the job's timeout of {job.timeout:g} s")
    else:
        error = Upstream("no_pages", "The start URL led to no page that is in scope")
    end(conn, job, "failed", reason, error)


def cancel(conn: Connection, job_id: str) -> None:
    with locked(conn, job_id) as job:
        if job.active:
            end(conn, job, "cancelled")


def interrupt(conn: Connection, stack: str) -> None:
    """Close the jobs of a private stack that has ended. No other stack runs them unless the user resumes them."""
    for job_id in conn.scalars(sa.select(jobs.c.id).where(jobs.c.status.in_(ACTIVE), jobs.c.stack == stack)).all():
        with locked(conn, job_id) as job:
            if job.active and job.stack == stack:
                end(conn, job, "partial", "interrupted")
    outbox.hand_over(conn, stack)
