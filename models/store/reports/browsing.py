"""A job's results without their content, read in either direction, for the dashboard's list."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from common.matching import finder
from models.store.results import ROWS, unpack
from models.tables import results

_FORMATS = {"markdown", "text", "html", "raw_html", "links", "screenshot", "data", "summary"}
_CONTENT = _FORMATS | {"diff", "word_diff", "metadata", "record_urls", "private"}
_SCANNED = 2_000  # Titles are stored compressed, so a find reads each result. This many keep a request short.


@dataclass(frozen=True)
class Selection:
    start: int  # The `seq` to start beyond.
    limit: int
    backwards: bool = False
    outcome: str | None = None
    error_code: str | None = None
    change: str | None = None
    find: str | None = None  # Words of the title or the address.


def read(conn: Connection, job: sa.Row[Any], wanted: Selection) -> dict[str, Any]:
    """`{results, next, more}`. While `more` is true, reading on from `next` may find others."""
    c = results.c
    query = ROWS.where(c.job_id == job.id, c.seq <= job.last_seq)
    for name in ("outcome", "error_code", "change"):
        if value := getattr(wanted, name):
            query = query.where(c[name] == value)
    if job.request.get("changes_only") and not wanted.change:
        query = query.where(c.change.is_distinct_from("same"))
    if wanted.backwards:
        query = query.where(c.seq < wanted.start).order_by(c.seq.desc())
    else:
        query = query.where(c.seq > wanted.start).order_by(c.seq)

    matches, most = finder(wanted.find or ""), _SCANNED if wanted.find else wanted.limit
    found: list[dict[str, Any]] = []
    with conn.execute(query.limit(most).execution_options(yield_per=25)) as rows:
        for scanned, row in enumerate(rows, 1):
            result = unpack(row)
            if matches(result["url"], result["title"]):
                found.append(_without_content(result))
            if len(found) == wanted.limit or scanned == most:
                return {"results": found, "next": row.seq, "more": True}
    return {"results": found, "next": 0 if wanted.backwards else max(wanted.start, job.last_seq), "more": False}


def _without_content(result: dict[str, Any]) -> dict[str, Any]:
    if records := result.pop("records", None):
        result["record_count"] = len(records)
    return {name: value for name, value in result.items() if name not in _CONTENT}
