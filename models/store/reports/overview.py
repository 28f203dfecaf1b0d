"""The figures of the dashboard's overview: jobs by status, pages over time, workers and hosts."""

import socket
import time
from typing import Any

import psutil
import sqlalchemy as sa
from sqlalchemy import Connection

from models import Json
from models.status import ACTIVE, ENDED
from models.store.callers.keys import Caller
from models.store.crawl.frontier import NO_HOST
from models.store.reports import monitoring
from models.store.reports.listing import DAY
from models.tables import hosts, jobs, leases, samples, workers

POINTS = 60
_RATE_SECONDS = 2 * monitoring.SAMPLE_SECONDS
_SLOW_SECONDS = 2


def job_counts(conn: Connection, caller: Caller) -> dict[str, int]:
    """The caller's jobs by status: those that are unfinished, and those that ended within a day."""
    recent = sa.and_(jobs.c.status.in_(ENDED), jobs.c.finished_at > time.time() - DAY)
    query = sa.select(jobs.c.status, sa.func.count()).group_by(jobs.c.status)
    query = query.where(sa.or_(jobs.c.status.in_(ACTIVE), recent), jobs.c.gone.is_(None))
    if not caller.admin:
        query = query.where(jobs.c.owner == caller.id)
    return dict.fromkeys(ACTIVE + ENDED, 0) | dict(conn.execute(query).all())


def service(conn: Connection, stack: str, span: int, host_limit: int) -> Json:
    """What all callers share, which is why only an admin may see it."""
    return {**_workers(conn, stack), "pages": _pages(conn, span // POINTS), **_hosts(conn, host_limit)}


def _workers(conn: Connection, stack: str) -> Json:
    """The live workers with their jobs, and the lost ones. A worker that stops cleanly deletes its row."""
    known = conn.execute(sa.select(workers).where(workers.c.stack == stack).order_by(workers.c.name)).all()
    alive = {worker.name for worker in monitoring.live(conn, stack)} - _exited(list(known))
    request = jobs.c.request
    subject = sa.func.coalesce(request["query"].as_string(), request["url"].as_string(), request["urls", 0].as_string())
    query = sa.select(leases.c.worker, jobs.c.id, subject).join_from(leases, jobs, jobs.c.id == leases.c.job_id)
    running: dict[str, list[Json]] = {}
    for worker, job_id, text in conn.execute(query.order_by(jobs.c.created_at)):
        running.setdefault(worker, []).append({"id": job_id, "subject": text})
    return {
        "workers": [
            {"name": row.name, **row.status, "running": running.get(row.name, [])} for row in known if row.name in alive
        ],
        "lost_workers": [{"name": row.name, "seen_at": row.seen_at} for row in known if row.name not in alive],
    }


def _exited(known: list[sa.Row[Any]]) -> set[str]:
    """The workers of this machine whose process is gone. Their replacement starts before their heartbeat is missed."""
    local = [worker for worker in known if worker.name.endswith(f"@{socket.gethostname()}")]
    gone = {worker.name for worker in local if not psutil.pid_exists(worker.status["pid"])}
    return gone if len(gone) < len(local) else set()  # If none is visible, they may be in other containers.


def _pages(conn: Connection, step: int) -> Json:
    """Pages by outcome in each `step` seconds from `start` until `now`, and the current `rate` in pages a second."""
    now = time.time()
    start = (int(now) // step + 1 - POINTS) * step
    rate_end = int(now - now % monitoring.SAMPLE_SECONDS)  # The sample after this is still filling.
    ok, failed, latest = [0] * POINTS, [0] * POINTS, 0
    for sample in conn.execute(sa.select(samples).where(samples.c.at.between(start, int(now)))):
        ok[(sample.at - start) // step] += sample.ok
        failed[(sample.at - start) // step] += sample.failed
        if rate_end - _RATE_SECONDS <= sample.at < rate_end:
            latest += sample.ok
    return {"start": start, "step": step, "now": now, "ok": ok, "failed": failed, "rate": latest / _RATE_SECONDS}


def _hosts(conn: Connection, limit: int) -> Json:
    """The first `limit` hosts of the last hour, the worst first, and how many are in each state."""
    now, host = time.time(), hosts.c
    by_job = conn.scalars(sa.select(jobs.c.outages).where(jobs.c.status == "running"))
    outages = {
        name: {"reason": outage["reason"], "cause": outage["cause"]}
        for of_job in by_job
        for name, outage in of_job.items()
    }
    states = {  # The first that applies counts.
        "outage": host.host.in_(outages),
        "paused": host.closed_until > now,
        "failing": host.error != "",
        "slow": host.latency > _SLOW_SECONDS,
        "throttled": host.throttles > 0,
        "fine": sa.true(),
    }
    names = list(states)
    rank = sa.case(*((applies, number) for number, applies in enumerate(states.values()))).label("rank")
    ranked = sa.select(hosts, rank).where(host.host != NO_HOST).subquery()
    counts = conn.execute(sa.select(ranked.c.rank, sa.func.count()).group_by(ranked.c.rank))
    host_counts = {names[number]: count for number, count in counts}
    worst_first = sa.select(ranked).order_by(ranked.c.rank, ranked.c.latency.desc().nulls_last(), ranked.c.host)
    listed = [
        {
            "host": row.host,
            "state": names[row.rank],
            "error": row.error or None,
            "outage": outages.get(row.host),
            "latency": row.latency,
            "throttles": row.throttles,
            "paused_for": max(0, row.closed_until - now),
            "idle_for": max(0, now - row.seen_at),
        }
        for row in conn.execute(worst_first.limit(limit))
    ]
    return {"hosts": listed, "host_counts": host_counts}
