"""What the dashboard shows: the whole service, and the course of one job."""

import time
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from models.status import ACTIVE, ENDED
from models.store import fleet
from models.store import results as stored
from models.store.frontier import NO_HOST
from models.store.keys import Caller
from models.store.results import Cursor
from models.tables import hosts, jobs, results, samples

Json = dict[str, Any]

POINTS = 60
_HOSTS = 5
_DAY = 86_400
_LISTED = ("seq", "url", "outcome", "error", "status_code", "depth", "title", "change")


def job_counts(conn: Connection, caller: Caller) -> dict[str, int]:
    """The caller's jobs by status: those that are unfinished, and those that ended within a day."""
    recent = sa.and_(jobs.c.status.in_(ENDED), jobs.c.finished_at > time.time() - _DAY)
    query = sa.select(jobs.c.status, sa.func.count()).group_by(jobs.c.status)
    query = query.where(sa.or_(jobs.c.status.in_(ACTIVE), recent), jobs.c.gone.is_(None))
    if not caller.admin:
        query = query.where(jobs.c.owner == caller.id)
    return dict.fromkeys(ACTIVE + ENDED, 0) | dict(conn.execute(query).all())


def service(conn: Connection, stack: str, span: int) -> Json:
    """What all callers share, which is why only an admin may see it."""
    workers = sorted(fleet.live(conn, stack), key=lambda worker: worker.name)
    return {
        "workers": [{"name": worker.name, **worker.status} for worker in workers],
        "pages": _pages(conn, span // POINTS),
        "hosts": _hosts(conn),
    }


def _pages(conn: Connection, step: int) -> Json:
    """Pages by outcome in each `step` seconds from `start`. The step that is still filling is left out."""
    end = int(time.time()) // step * step
    start = end - step * POINTS
    ok, failed = [0] * POINTS, [0] * POINTS
    for sample in conn.execute(sa.select(samples).where(samples.c.at >= start, samples.c.at < end)):
        ok[(sample.at - start) // step] += sample.ok
        failed[(sample.at - start) // step] += sample.failed
    return {"start": start, "step": step, "ok": ok, "failed": failed}


def _hosts(conn: Connection) -> list[Json]:
    """The hosts that asked us to back off, then the slowest."""
    throttled = sa.select(hosts).where(hosts.c.throttles > 0).order_by(hosts.c.closed_until.desc())
    slow = (
        sa.select(hosts).where(hosts.c.latency.is_not(None), hosts.c.host != NO_HOST).order_by(hosts.c.latency.desc())
    )
    found = {host.host: host for query in (throttled, slow) for host in conn.execute(query.limit(_HOSTS))}
    return [
        {
            "host": host.host,
            "latency": host.latency,
            "throttles": host.throttles,
            "paused_for": max(0, host.closed_until - time.time()),
        }
        for host in found.values()
    ]


def insights(conn: Connection, job: sa.Row[Any]) -> Json:
    return {"progress": _progress(conn, job), "causes": _causes(conn, job), "changes": _changes(conn, job)}


def _progress(conn: Connection, job: sa.Row[Any]) -> list[tuple[float, int]]:
    """When evenly spaced results were saved. It costs the same however many there are."""
    seqs = {1, *(job.last_seq * point // POINTS for point in range(1, POINTS + 1))}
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
        causes += [{"code": code, "count": count, "example": result["error"]["message"]} for result in first]
    return causes


def _changes(conn: Connection, job: sa.Row[Any]) -> dict[str, int]:
    if not job.request.get("since"):
        return {}
    query = sa.select(results.c.change, sa.func.count()).group_by(results.c.change)
    rows = conn.execute(query.where(results.c.job_id == job.id, results.c.change.is_not(None)))
    return dict(rows.all())


def changed(conn: Connection, job: sa.Row[Any], change: str, after: int, limit: int) -> Json:
    """`{results, next}`: the pages of a re-crawl with one kind of change, without their text."""
    query = sa.select(results).where(results.c.job_id == job.id, results.c.change == change)
    query = query.where(results.c.seq > after, results.c.seq <= job.last_seq).order_by(results.c.seq).limit(limit)
    pages = map(stored.unpack, conn.execute(query.execution_options(yield_per=1)))
    found = [{name: page.get(name) for name in _LISTED} for page in pages]
    return {"results": found, "next": found[-1]["seq"] if len(found) == limit else max(after, job.last_seq)}
