"""A job's dead URLs, and the pages that link to each."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from common.urls.identity import page_of
from common.urls.shapes import without
from models.errors import GONE_CODES
from models.store import results
from models.tables import results as results_table

_BATCH = 500
_MOST_SOURCES = 1_000  # Listed for one URL. A dead link in the navigation is on every page.

c = results_table.c


def find(conn: Connection, job: sa.Row[Any]) -> list[dict[str, Any]]:
    """`{url, status_code, error, link_count, linked_from}` for each URL that failed, or that a re-crawl found gone."""

    def identify(url: str) -> str:
        for name in job.summary.get("session_parameters", ()):
            url = without(url, name)
        return page_of(url, job.request.get("ignore_query", False), job.request.get("fold_similar", False))

    is_dead = (c.outcome == "failed") | c.error_code.in_(GONE_CODES)
    dead, referrers = {}, {}
    for result in _read(conn, job, c.error_code.is_not(None), is_dead):
        url, cause = result["requested_url"], {name: result[name] for name in ("status_code", "error")}
        dead[identify(url)] = {"url": url, **cause, "link_count": 0, "linked_from": []}
        referrers[identify(url)] = result["referrer"]
    for page in _read(conn, job, c.outcome == "ok") if dead else ():
        for identity in dead.keys() & map(identify, page.get("private", {}).get("links", ())):
            _add_source(dead[identity], page["url"])
    for identity, referrer in referrers.items():
        if referrer and not dead[identity]["link_count"]:  # A sitemap, or a page that was not saved.
            _add_source(dead[identity], referrer)
    return list(dead.values())


def _add_source(row: dict[str, Any], url: str) -> None:
    row["link_count"] += 1
    if row["link_count"] <= _MOST_SOURCES:
        row["linked_from"].append(url)


def _read(conn: Connection, job: sa.Row[Any], *conditions: sa.ColumnElement[bool]) -> Iterator[dict[str, Any]]:
    after = 0
    query = results.ROWS.where(c.job_id == job.id, *conditions).order_by(c.seq).limit(_BATCH)
    while rows := conn.execute(query.where(c.seq > after)).all():
        yield from map(results.unpack, rows)
        after = rows[-1].seq
