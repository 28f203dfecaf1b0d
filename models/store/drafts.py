"""The pages that a query job has read so far. They become its results if it ends before it has ranked them.

They are stored among the results with a negative `seq`, which no cursor reads.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from models.store import results
from models.store.locking import LockedJob
from models.tables import results as table


def _of(job: LockedJob) -> sa.ColumnElement[bool]:
    return sa.and_(table.c.job_id == job.id, table.c.seq < 0)


def add(conn: Connection, job: LockedJob, rows: list[dict[str, Any]]) -> None:
    if rows:
        lowest = conn.scalar(sa.select(sa.func.min(table.c.seq)).where(_of(job))) or 0
        conn.execute(table.insert(), [row | {"job_id": job.id, "seq": lowest - n} for n, row in enumerate(rows, 1)])


def discard(conn: Connection, job: LockedJob) -> None:
    conn.execute(table.delete().where(_of(job)))


def publish(conn: Connection, job: LockedJob) -> None:
    """Make them the job's results, ranked by their scores. Of several drafts of a page, the latest counts."""
    rows = conn.execute(sa.select(table).where(_of(job)).order_by(table.c.seq.desc()))
    latest = {row.url: results.stored_fields(row) for row in rows}
    pages = sorted(latest.values(), key=lambda page: -page["score"])
    discard(conn, job)
    results.append(conn, job, [results.pack(page | {"rank": rank}) for rank, page in enumerate(pages, 1)])
