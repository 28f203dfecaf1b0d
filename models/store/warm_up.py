"""SQLAlchemy compiles each statement at its first use. A server does that at its start, and not in its first job."""

import contextlib

from sqlalchemy import Connection

from models.db import Database
from models.errors import Unavailable
from models.requests import CrawlRequest
from models.store import jobs, results
from models.store.callers.keys import Caller
from models.store.crawl.crawling import FrontierProgress, Wanted
from models.store.crawl.frontier import Link
from models.store.crawl.visits import Visit
from models.store.scheduling import checkpoints, leases

_NAME = "warm-up"
_URL = "https://warm-up.invalid/"


def run(db: Database) -> None:
    """Take a crawl of two pages through the store, in a transaction that is rolled back. Nothing is fetched."""
    with contextlib.suppress(Unavailable), db.transaction() as conn:
        _crawl(conn)
        conn.rollback()


def _crawl(conn: Connection) -> None:
    job, _ = jobs.create(conn, CrawlRequest(url=_URL), Caller(_NAME), _NAME)
    leases.take(conn, job.id, job.id, _NAME, _NAME)
    progress = FrontierProgress([], 0, Wanted(1))
    while checkpoint := checkpoints.commit(conn, checkpoints.Report(job.id, job.id, progress, 1, 1)):
        progress.visits = [
            Visit(entry, results.pack({"url": entry.url}), [Link(f"{_URL}next", 1)], fingerprint=entry.url.encode())
            for entry in checkpoint.assignment.entries
        ]
