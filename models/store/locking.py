"""A job's row, locked. Whatever changes a job, its frontier or its results does so inside `locked`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from models.errors import NotFound
from models.status import ACTIVE, FRONTIER_KINDS
from models.tables import jobs


@dataclass
class LockedJob:
    id: str
    kind: str
    stack: str
    status: str
    ok: int
    failed: int
    skipped: int
    queued: int
    listings: int
    last_seq: int
    crashes: int
    cookie_version: int
    awaits_session: bool
    deferred: int
    stale_depths: bool
    is_sampling: bool
    pool: int
    max_pages: int | None
    timeout: float
    deadline: float | None
    started_at: float | None
    wake_at: float | None
    root: str | None
    worker: str | None
    has_sitemap: bool
    importing_from: str | None
    change_tag: str | None
    # To change one of these, replace it.
    summary: dict[str, Any]
    baselines: dict[str, Any]
    outages: dict[str, Any]
    recrawl: dict[str, Any] | None

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def has_frontier(self) -> bool:
        return self.kind in FRONTIER_KINDS

    @property
    def budget(self) -> int:
        return (self.max_pages or 0) - self.ok - self.failed

    def set_summary(self, name: str, value: Any) -> None:
        """None removes the field."""
        others = {key: kept for key, kept in self.summary.items() if key != name}
        self.summary = others if value is None else others | {name: value}


_LOCK = (
    sa.select(*(jobs.c[field.name] for field in fields(LockedJob)))
    .where(jobs.c.id == sa.bindparam("job"))
    .with_for_update()
)
_UPDATE = jobs.update().where(jobs.c.id == sa.bindparam("job"))


def no_such_job(job_id: str) -> NotFound:
    return NotFound("job_not_found", f"There is no job {job_id[:64]!r}")


@contextmanager
def locked(conn: Connection, job_id: str) -> Iterator[LockedJob]:
    """Lock a job until the transaction ends, and write back the fields that the block changed."""
    row = conn.execute(_LOCK, {"job": job_id}).first()
    if not row:
        raise no_such_job(job_id)
    job = LockedJob(*row)
    yield job
    if changed := {name: new for (name, new), old in zip(vars(job).items(), row, strict=True) if new != old}:
        update(conn, job_id, **changed)


def update(conn: Connection, job_id: str, **values: Any) -> None:
    conn.execute(_UPDATE, {"job": job_id, **values})
