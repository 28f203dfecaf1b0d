"""What the dashboard and the command say of one job: its progress, its causes of failure, and who runs it."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from models.store import leases
from models.store import results as stored
from models.store.results import Cursor
from models.tables import keys, results

Json = dict[str, Any]

_POINTS = 60


def summary(conn: Connection, job: sa.Row[Any]) -> Json:
    return {"progress": _progress(conn, job), "causes": _causes(conn, job), "changes": _changes(conn, job)}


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
    for code, count in stored.errors_by_cause(conn, job.id).items():
        first = stored.read(conn, job, Cursor(limit=1, error_code=code, max_chars=0))["results"]
        causes += [
            {"code": code, "count": count, "outcome": result["outcome"], "example": result["error"]["message"]}
            for result in first
        ]
    return causes


def _changes(conn: Connection, job: sa.Row[Any]) -> dict[str, int]:
    if not job.request.get("since"):
        return {}
    query = sa.select(results.c.change, sa.func.count()).group_by(results.c.change)
    rows = conn.execute(query.where(results.c.job_id == job.id, results.c.change.is_not(None)))
    return dict(rows.all())
