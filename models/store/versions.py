"""Versions of pages that several jobs share. A version never changes, and goes with the last row that names it."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from models.tables import known_pages, results, versions

_REFERENCES = (results.c.version_id, results.c.previous_id, known_pages.c.version_id)


def share(conn: Connection, rows: list[sa.Row[Any]]) -> list[int]:
    """Move the bodies of these results into new versions, and give their ids."""
    if not rows:
        return []
    insert = versions.insert().returning(versions.c.id, sort_by_parameter_order=True)
    ids = list(conn.scalars(insert, [{"url": row.url, "body": row.body} for row in rows]))
    # After an update, SQLite would keep the pages of the file that the bodies had filled.
    conn.execute(
        results.delete().where(results.c.job_id == rows[0].job_id, results.c.seq.in_([row.seq for row in rows]))
    )
    emptied = [
        {column.name: getattr(row, column.name) for column in results.c} | {"version_id": id_, "url": "", "body": b""}
        for row, id_ in zip(rows, ids, strict=True)
    ]
    conn.execute(results.insert(), emptied)
    return ids


def release(conn: Connection, ids: Iterable[int | None]) -> None:
    """Delete those of these versions that nothing names any more."""
    if chosen := {id_ for id_ in ids if id_}:
        # The lock makes two transactions that delete the last two references see each other.
        conn.execute(
            sa.select(versions.c.id).where(versions.c.id.in_(chosen)).order_by(versions.c.id).with_for_update()
        )
        unused = [~sa.exists().where(column == versions.c.id) for column in _REFERENCES]
        conn.execute(versions.delete().where(versions.c.id.in_(chosen), *unused))
