"""Deleting and expiring jobs. Their rows go in small batches, so that running crawls never wait for the lock."""

import time
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from models.errors import Precondition
from models.status import ACTIVE
from models.store import ending, locking, outbox
from models.store.recrawl import earlier, versions
from models.store.reports import passages
from models.tables import frontier, jobs, left_out, results, schedules, shapes, tagged_pages

_BATCH = 2_000
_PENDING = sa.select(jobs.c.id).where(jobs.c.purging == sa.true()).limit(1)
_later = jobs.alias()
_since = _later.c.summary["since"].as_string()
_RECRAWLS = sa.select(_later.c.id).where(_later.c.status.in_(ACTIVE), _since.is_not(None))
_newer = jobs.alias()
# A schedule's next run compares with its latest, however long ago that was.
_IS_LATEST_RUN = sa.exists().where(schedules.c.id == jobs.c.schedule_id) & ~sa.exists().where(
    _newer.c.schedule_id == jobs.c.schedule_id,
    _newer.c.created_at > jobs.c.created_at,
    _newer.c.started_at.is_not(None),
    _newer.c.gone.is_(None),
)
_job = sa.bindparam("job", type_=sa.Text)
_DELETE_JOB = jobs.delete().where(jobs.c.id == _job, jobs.c.gone == "deleted")


def _batch_deletion(key: sa.Column[Any]) -> tuple[sa.Select[Any], sa.Executable]:
    """Two statements, since with a subquery PostgreSQL may scan all of the job's rows for each batch."""
    of_job = key.table.c.job_id == _job
    deletion = key.table.delete().where(key.in_(sa.bindparam("keys", expanding=True)))
    deletion = deletion if key.table is frontier else deletion.where(of_job)
    named = (results.c.version_id, results.c.previous_id)
    return sa.select(key).where(of_job).limit(_BATCH), deletion.returning(*named) if key.table is results else deletion


_DELETIONS = [
    _batch_deletion(key) for key in (results.c.seq, frontier.c.id, tagged_pages.c.seq, left_out.c.digest, shapes.c.name)
]


def delete(conn: Connection, job_id: str) -> None:
    if later := conn.scalar(_RECRAWLS.where(_since == job_id).limit(1)):
        raise Precondition("job_in_use", f"Job {later} is comparing its pages with this one: let it end, or cancel it")
    begin(conn, job_id)


def begin(conn: Connection, job_id: str) -> None:
    """Hide a job, and delete the first batch of its rows."""
    ending.cancel(conn, job_id)
    locking.update(conn, job_id, gone="deleted", purging=True, idempotency_key=None)
    outbox.discard(conn, job_id)
    if not earlier.waiting_for(conn, job_id):  # That import locks the later job first, so leave it to maintenance.
        step(conn, job_id)


def expire(conn: Connection, days: float) -> None:
    """An expired job keeps its row, emptied, so that it can say what became of it. Its webhooks go out first."""
    owes = sa.exists().where(outbox.c.job_id == jobs.c.id, outbox.PENDING)
    old = (jobs.c.status.not_in(ACTIVE), jobs.c.finished_at < time.time() - days * 86_400, jobs.c.gone.is_(None))
    emptied: dict[str, object] = {
        "request": {},
        "summary": {},
        "baselines": {},
        "error": None,
        "root": None,
        "start_digest": None,
        "idempotency_key": None,
        "finished_at": None,
    }
    unused = jobs.c.id.not_in(_RECRAWLS.with_only_columns(_since))
    conn.execute(
        jobs.update().where(*old, ~owes, ~_IS_LATEST_RUN, unused).values(gone="expired", purging=True, **emptied)
    )


def pending(conn: Connection) -> str | None:
    return conn.execute(_PENDING).scalar()


def step(conn: Connection, job_id: str) -> None:
    """Delete one batch of a job's rows, and the job itself after the last. Later jobs import their pages first."""
    if later_id := earlier.waiting_for(conn, job_id):
        with locking.locked(conn, later_id) as later:
            return earlier.import_some(conn, later) if later.importing_from else None
    locking.update(conn, job_id, importing_from=None)
    job, has_more = {"job": job_id}, earlier.delete_some(conn, job_id)
    for select, deletion in _DELETIONS:
        if keys := conn.scalars(select, job).all():
            deleted = conn.execute(deletion, job | {"keys": keys})
            if deleted.returns_rows:
                versions.release(conn, (version for row in deleted.all() for version in row))
        has_more |= len(keys) == _BATCH
    if not has_more and not passages.delete_some(conn, job_id):
        outbox.discard(conn, job_id)
        locking.update(conn, job_id, purging=False)
        conn.execute(_DELETE_JOB, job)
    free_space(conn)


def free_space(conn: Connection) -> None:
    """Give SQLite's empty pages back to the file system. PostgreSQL's autovacuum does its own."""
    if conn.dialect.name == "sqlite":
        # Python's driver takes one step of a statement that has no columns, and each step frees one page.
        driver = conn.connection.cursor()
        for _ in range(conn.exec_driver_sql("PRAGMA freelist_count").scalar_one()):
            driver.execute("PRAGMA incremental_vacuum(1)")
        driver.close()


def shrink(conn: Connection) -> bool:
    """SQLite's files get smaller only at a checkpoint. False if others were in the way: waiting would stop crawls."""
    if conn.dialect.name != "sqlite":
        return True
    conn.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").one()  # This does the copying, and locks nobody out.
    timeout = conn.exec_driver_sql("PRAGMA busy_timeout").scalar()
    conn.exec_driver_sql("PRAGMA busy_timeout = 0").one()
    try:
        return not conn.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
    finally:
        conn.exec_driver_sql(f"PRAGMA busy_timeout = {timeout}").one()
