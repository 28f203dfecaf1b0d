"""Stores a long list of URLs in many short transactions, so that other writers do not wait for it.

Until `jobs.create` replaces it, the staged job is marked as deleted: no caller sees it, and no worker runs it.
So a job still appears with all of its URLs or not at all.
"""

import secrets
import time

from sqlalchemy import Connection

from models.errors import Unavailable
from models.store import locking
from models.store.crawl import frontier
from models.store.crawl.frontier import Link
from models.tables import jobs

_KIND = "staged"
_ABANDONED_SECONDS = 600
_OPEN = (jobs.c.kind == _KIND, ~jobs.c.purging)


def begin(conn: Connection, stack: str) -> str:
    """Returns the id that the job will have. Staged jobs that a killed API left behind are discarded now."""
    job_id, now = secrets.token_hex(8), time.time()
    abandoned = (jobs.c.status == "cancelled", *_OPEN, jobs.c.created_at < now - _ABANDONED_SECONDS)
    conn.execute(jobs.update().where(*abandoned).values(purging=True))
    hidden = {"kind": _KIND, "status": "cancelled", "gone": "deleted", "created_at": now}
    blank = {"trusted": False, "timeout": 0, "summary": {}, "request": {}}
    conn.execute(jobs.insert(), {"id": job_id, "stack": stack, **hidden, **blank})
    return job_id


def add(conn: Connection, job_id: str, links: list[Link]) -> None:
    with locking.locked(conn, job_id) as job:
        frontier.add(conn, job, links)


def finish(conn: Connection, job_id: str) -> int:
    """Remove the staged job's row, to make way for the real one. Returns the number of URLs that it queued."""
    queued: int | None = conn.scalar(jobs.delete().where(jobs.c.id == job_id, *_OPEN).returning(jobs.c.queued))
    if queued is None:
        raise Unavailable("database_unavailable", "Storing the URLs took too long, so no job was made. Try again")
    return queued


def discard(conn: Connection, job_id: str) -> None:
    """Have maintenance delete a staged job and its URLs. It does nothing once the real job has replaced it."""
    conn.execute(jobs.update().where(jobs.c.id == job_id, *_OPEN).values(purging=True))
