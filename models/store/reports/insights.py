"""Reports on one job: its progress, its causes of failure, its unread pages, and who runs it."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from models import Json
from models.store import results as stored
from models.store.crawl.frontier import LISTINGS
from models.store.results import Cursor
from models.store.scheduling import leases
from models.tables import State, frontier, keys, results

_POINTS = 60


def summary(conn: Connection, job: sa.Row[Any]) -> Json:
    changes = {change: count for change, count in job.summary.get("changes", {}).items() if count}
    return {"progress": _progress(conn, job), "causes": _causes(conn, job), "changes": changes}


def for_admin(conn: Connection, job: sa.Row[Any]) -> Json:
    """The key that submitted the job, and the workers that have a lease on it."""
    name = conn.scalar(sa.select(keys.c.name).where(keys.c.id == job.owner))
    workers = sorted({lease.worker for lease in leases.of_job(conn, job.id)})
    return {"owner": job.owner and {"id": job.owner, "name": name}, "workers": workers}


def _progress(conn: Connection, job: sa.Row[Any]) -> list[tuple[float, int]]:
    """When evenly spaced results were saved. It costs the same however many there are."""
    seqs = {1, *(job.last_seq * point // _POINTS for point in range(1, _POINTS + 1))}
    query = sa.select(results.c.fetched_at, results.c.seq).where(results.c.job_id == job.id, results.c.seq.in_(seqs))
    points, latest = [], 0.0
    for at, seq in conn.execute(query.order_by(results.c.seq)):
        latest = max(latest, at)  # Workers commit in batches, so a later seq may have been fetched earlier.
        points.append((latest, seq))
    return points


def _causes(conn: Connection, job: sa.Row[Any]) -> list[Json]:
    """Failures and skips by error code, most common first, each with the message of its first page."""
    causes = []
    for code, count in errors_by_code(conn, job).items():
        first = stored.read(conn, job, Cursor(limit=1, error_code=code, max_chars=0))["results"]
        causes += [
            {"code": code, "count": count, "outcome": result["outcome"], "example": result["error"]["message"]}
            for result in first
        ]
    return causes


def errors_by_code(conn: Connection, job: sa.Row[Any], outcome: str | None = None) -> dict[str, int]:
    """How many results have each error code, most common first."""
    query = sa.select(results.c.error_code, sa.func.count()).group_by(results.c.error_code)
    query = query.where(results.c.job_id == job.id, results.c.error_code.is_not(None))
    if outcome:
        query = query.where(results.c.outcome == outcome)
    return dict(conn.execute(query.order_by(sa.func.count().desc())).all())


def unread(conn: Connection, job: sa.Row[Any], limit: int) -> tuple[list[str], bool]:
    """The pages that a job has found and not read, nearest first, and whether a sitemap is still to be read."""
    c = frontier.c
    left = sa.select(c.url).where(c.job_id == job.id, c.state.in_([state for state in State if state != State.DONE]))
    pages = conn.scalars(left.where(c.role.not_in(LISTINGS)).order_by(c.depth, c.id).limit(limit))
    listings = left.where(c.state != State.QUEUED, c.role.in_(LISTINGS)).limit(1)
    return list(pages), conn.scalar(listings) is not None
