"""Versions of pages that several jobs share. A version never changes, and goes with the last row that names it."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

from models.tables import known_pages, results, versions

_SHARE = versions.insert().returning(versions.c.id, sort_by_parameter_order=True)
_DELETE_RESULTS = results.delete().where(
    results.c.job_id == bindparam("job"), results.c.seq.in_(bindparam("seqs", expanding=True))
)
_is_chosen = versions.c.id.in_(bindparam("ids", expanding=True))
_references = (results.c.version_id, results.c.previous_id, known_pages.c.version_id)
_LOCK = sa.select(versions.c.id).where(_is_chosen).order_by(versions.c.id).with_for_update()
_DELETE_UNUSED = versions.delete().where(_is_chosen, *(~sa.exists().where(id_ == versions.c.id) for id_ in _references))


def share(conn: Connection, rows: list[sa.Row[Any]]) -> list[int]:
    """Move the bodies of these results into new versions, and give their ids."""
    if not rows:
        return []
    ids = list(conn.scalars(_SHARE, [{"url": row.url, "body": row.body} for row in rows]))
    # After an update, SQLite would keep the pages of the file that the bodies had filled.
    conn.execute(_DELETE_RESULTS, {"job": rows[0].job_id, "seqs": [row.seq for row in rows]})
    emptied = [
        {column.name: getattr(row, column.name) for column in results.c} | {"version_id": id_, "url": "", "body": b""}
        for row, id_ in zip(rows, ids, strict=True)
    ]
    conn.execute(results.insert(), emptied)
    return ids


def release(conn: Connection, ids: Iterable[int | None]) -> None:
    """Delete those of these versions that nothing names any more."""
    if chosen := list({id_ for id_ in ids if id_}):
        # The lock makes two transactions that delete the last two references see each other.
        conn.execute(_LOCK, {"ids": chosen})
        conn.execute(_DELETE_UNUSED, {"ids": chosen})
