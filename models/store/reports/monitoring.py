"""The workers that are alive, and the totals that they report."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from common import limits
from models.db import upsert
from models.status import ACTIVE, ENDED
from models.tables import counters, jobs, results, samples, workers

BEAT = 2.0
SAMPLE_SECONDS = 5
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, float("inf"))
_SILENCE = 4 * BEAT
_SAMPLES_KEPT = 86_400
_LOST_KEPT = 900  # Seconds for which the dashboard reports a worker that died.

_LIVE = sa.select(workers).where(workers.c.stack == sa.bindparam("stack"), workers.c.seen_at > sa.bindparam("after"))
_BEAT = workers.update().where(workers.c.name == sa.bindparam("worker"))


def live(conn: Connection, stack: str) -> list[sa.Row[Any]]:
    return list(conn.execute(_LIVE, {"stack": stack, "after": time.time() - _SILENCE}))


def beat(conn: Connection, name: str, stack: str, status: dict[str, Any], gains: Mapping[str, float]) -> None:
    """Store a worker's heartbeat, and add what it has counted since the last one to the totals."""
    now = time.time()
    values = {"stack": stack, "seen_at": now, "status": status}
    if not conn.execute(_BEAT, {"worker": name, **values}).rowcount:
        conn.execute(workers.insert(), {"name": name, **values})
    if gains:
        _add(conn, counters, "name", [{"name": key, "value": gains[key]} for key in sorted(gains)])
        pages = {outcome: int(gains.get(f"pages {outcome}", 0)) for outcome in ("ok", "failed")}
        _add(conn, samples, "at", [{"at": int(now) // SAMPLE_SECONDS * SAMPLE_SECONDS, **pages}])


def _add(conn: Connection, table: sa.Table, key: str, rows: list[dict[str, Any]]) -> None:
    insert = upsert(conn, table)
    sums = {name: table.c[name] + insert.excluded[name] for name in rows[0] if name != key}
    conn.execute(insert.on_conflict_do_update(index_elements=[key], set_=sums), rows)


def leave(conn: Connection, name: str) -> None:
    conn.execute(workers.delete().where(workers.c.name == name))


def forget_old(conn: Connection) -> list[str]:
    """Gives the names of the workers that were forgotten."""
    conn.execute(samples.delete().where(samples.c.at < time.time() - _SAMPLES_KEPT))
    lost = workers.delete().where(workers.c.seen_at < time.time() - _LOST_KEPT)
    return list(conn.scalars(lost.returning(workers.c.name)))


def recent_jobs(conn: Connection, stack: str, since: float) -> list[sa.Row[Any]]:
    """The newest unfinished jobs, and the newest that ended after `since`."""
    job = jobs.c
    query = sa.select(jobs).where(job.stack == stack, job.gone.is_(None)).limit(limits.MONITORED_JOBS)
    active = query.where(job.status.in_(ACTIVE)).order_by(job.created_at.desc())
    ended = query.where(job.status.in_(ENDED), job.finished_at > since).order_by(job.finished_at.desc())
    # In this order, a job that ends in between is given twice rather than not at all.
    found = {row.id: row for rows in (active, ended) for row in conn.execute(rows)}
    return sorted(found.values(), key=lambda row: row.created_at)


def deleted_among(conn: Connection, job_ids: list[str]) -> set[str]:
    return set(job_ids) - set(conn.scalars(sa.select(jobs.c.id).where(jobs.c.id.in_(job_ids), jobs.c.gone.is_(None))))


@dataclass
class Census:
    totals: dict[str, float]
    jobs: dict[str, int]  # By status.
    workers: int
    queued_pages: int
    queue_age: float
    silence: float
    waiting: Counter[tuple[str, str]]  # Jobs, by the host that they wait for and the reason.


def census(conn: Connection, stack: str) -> Census:
    now, job = time.time(), jobs.c
    by_status = sa.select(job.status, sa.func.count()).where(job.gone.is_(None)).group_by(job.status)
    newest = (results.c.job_id == job.id) & (results.c.seq == job.last_seq)
    began = (job.deadline - job.timeout).label("began")  # This run, if the job was resumed.
    query = sa.select(job.queued, job.created_at, job.started_at, job.summary, began, results.c.fetched_at)
    query = query.outerjoin_from(jobs, results, newest).where(job.status.in_(ACTIVE), job.stack == stack)
    active = conn.execute(query).all()
    waits = [row.summary["waiting"] for row in active if "waiting" in row.summary]
    return Census(
        totals={row.name: row.value for row in conn.execute(sa.select(counters))},
        jobs={row[0]: row[1] for row in conn.execute(by_status)},
        workers=len(live(conn, stack)),
        queued_pages=sum(row.queued for row in active),
        queue_age=now - min((row.created_at for row in active if not row.started_at), default=now),
        silence=now - min((max(row.began, row.fetched_at or 0) for row in active if row.began), default=now),
        waiting=Counter((wait["host"], wait.get("reason", "throttled")) for wait in waits),
    )
