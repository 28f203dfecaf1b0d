"""Taking up a job that has ended."""

import time
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from models import tables
from models.errors import Invalid, Precondition
from models.requests import KINDS, JobRequest
from models.requests.crawl import ResumeRequest
from models.status import ACTIVE
from models.store import jobs, locking, outbox
from models.store.callers.keys import Caller
from models.store.crawl import frontier
from models.store.crawl.frontier import LISTINGS, SESSION_DEPTH, Link
from models.store.locking import LockedJob
from models.store.recurring import schedules
from models.tables import State

_SECRETS = ("headers", "cookies", "proxy", "actions", "login")


def resume(conn: Connection, job_id: str, changes: ResumeRequest, caller: Caller, stack: str) -> sa.Row[Any]:
    run = jobs.get(conn, job_id, caller)
    if run.schedule_id and run.status not in ACTIVE:
        schedules.check_idle(conn, run.schedule_id)
    with locking.locked(conn, job_id) as job:
        if job.active:
            raise Precondition("job_active", f"Job {job_id} has not ended, so there is nothing to resume")
        jobs.check_not_superseded(job)
        jobs.check_room(conn, caller)
        ended = jobs.get(conn, job_id, caller)
        request = _amended(ended, changes)
        if job.has_frontier:
            _reopen_frontier(conn, job, changes)
            if job.cookie_version and job.root:  # The site's cookies were erased, and its pages may need them.
                (url,), job.awaits_session = request.start_urls(), True
                frontier.add(conn, job, [Link(url, SESSION_DEPTH, "session", identity=str(ended.finished_at))])
        elif job.last_seq or job.status == "completed":
            raise Precondition(
                "nothing_to_resume", f"A {job.kind} that has given its results cannot go on: submit anew"
            )
        else:
            job.crashes = 0
        job.status, job.stack, job.wake_at = "queued", stack, time.time() + jobs.GRACE
        job.timeout, job.deadline = request.timeout, None
        if job.started_at:
            paused = job.summary.get("paused_seconds", 0) + time.time() - ended.finished_at
            job.summary = job.summary | {"paused_seconds": round(paused, 3)}
        fresh = {"request": jobs.shown(request), "secrets": request.secrets() or None}
        locking.update(conn, job_id, stop_reason=None, error=None, finished_at=None, **fresh)
        outbox.add(conn, job_id, stack, request.webhook, job)
    return jobs.get(conn, job_id, caller)


def _amended(job: sa.Row[Any], changes: ResumeRequest) -> JobRequest:
    given = changes.model_dump(mode="json", exclude_unset=True, exclude={"retry_failed", "only_failed"})
    if missing := [name for name in _SECRETS if name not in given and jobs.MASK in str(job.request.get(name))]:
        names = " and ".join(f"`{name}`" for name in missing)
        raise Precondition("secrets_erased", f"The job's {names} were erased when it ended: give them again")
    schema = KINDS[job.kind]
    if foreign := [name for name, value in given.items() if value is not None and name not in schema.model_fields]:
        raise Invalid("invalid_request", f"{foreign[0]}: a {job.kind} has no such option")
    kept = {
        name: value
        for name, value in job.request.items()
        if name != "webhook" and not (name in _SECRETS and name in given)
    }
    return schema.model_validate(kept | {name: value for name, value in given.items() if value is not None})


def _reopen_frontier(conn: Connection, job: LockedJob, changes: ResumeRequest) -> None:
    frontier.merge_pools(conn, job)
    job.pool = State.RETRY if changes.only_failed else State.QUEUED
    job.max_pages = changes.max_pages or job.max_pages
    if changes.retry_failed or changes.only_failed or job.status == "failed" or "outage" in job.summary:
        _requeue_failed(conn, job)
    job.set_summary("outage", None)
    if frontier.shallowest(conn, job) is None and (changes.only_failed or not job.queued):
        hint = " Pass `retry_failed` to try its failed pages again." if job.failed else ""
        wanted = "failed page to try again" if changes.only_failed else "page left to read"
        raise Precondition("nothing_to_resume", f"Job {job.id} has no {wanted}.{hint}")
    if job.budget <= 0:
        spent = job.ok + job.failed
        raise Precondition(
            "budget_spent", f"Job {job.id} has used {spent:,} pages: resume it with a higher `max_pages`"
        )


def _requeue_failed(conn: Connection, job: LockedJob) -> None:
    """Drop the results of failed pages and sitemaps, and queue them again.

    In a job that failed, that includes a start page which robots.txt or a login kept out.
    """
    c, r = tables.frontier.c, tables.results.c
    errors = (r.job_id == job.id, r.error_code.is_not(None))
    rows = tables.frontier.update().where(c.job_id == job.id, c.state == State.DONE)
    rows = rows.values(seq=None, attempts=0, crashes=0, outages=0, due_at=0)
    listings = (c.role.in_(LISTINGS), c.seq.is_not(None))  # Only one that failed has a result.
    unread = sa.select(c.seq).where(c.job_id == job.id, c.state == State.DONE, *listings)
    job.skipped -= conn.execute(tables.results.delete().where(*errors, r.seq.in_(unread))).rowcount
    conn.execute(rows.where(*listings).values(state=State.LISTING))

    causes = {"failed": r.outcome == "failed"}
    if job.status == "failed":
        causes["skipped"] = r.error_code.in_(("robots_disallowed", "login_required"))
    for outcome, cause in causes.items():
        pages = rows.where(c.seq.in_(sa.select(r.seq).where(*errors, cause)))
        job.queued += conn.execute(pages.values(state=job.pool)).rowcount
        dropped = conn.execute(tables.results.delete().where(*errors, cause)).rowcount
        setattr(job, outcome, getattr(job, outcome) - dropped)
