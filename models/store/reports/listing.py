"""The list of a caller's jobs."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from common.matching import finder
from models.requests.listing import JobFilter
from models.status import ACTIVE
from models.store.callers.keys import Caller
from models.store.crawl import outages
from models.store.jobs import describe
from models.tables import jobs, keys

DAY = 86_400
_SEARCHED = ("url", "urls", "seeds", "query", "note")
_EXPECTED_STOPS = ("max_pages", "only_failed")  # The user asked for these.

_job = jobs.c
_ROWS = sa.select(jobs, keys.c.name.label("owner_name")).outerjoin(keys, keys.c.id == _job.owner)
_NEWEST_FIRST = (_job.created_at.desc(), _job.id)


def page(
    conn: Connection, caller: Caller, wanted: JobFilter, limit: int, before: float | None, offset: int
) -> dict[str, Any]:
    """`{jobs, next, total}`, newest first. `total` counts every match, wherever the page starts."""
    where = list(_conditions(caller, wanted))
    if wanted.search:
        matches = _search(conn, where, wanted.search)
        ids = [job_id for job_id, created_at in matches if before is None or created_at < before]
        total, query = len(matches), _ROWS.where(_job.id.in_(ids[offset : offset + limit]))
    else:
        total = conn.execute(sa.select(sa.func.count()).where(*where)).scalar_one()
        older = [] if before is None else [_job.created_at < before]
        query = _ROWS.where(*where, *older).offset(offset).limit(limit)
    rows = conn.execute(query.order_by(*_NEWEST_FIRST)).all()
    return {
        "jobs": [describe(row) | {"owner": row.owner and {"id": row.owner, "name": row.owner_name}} for row in rows],
        "next": repr(rows[-1].created_at) if len(rows) == limit else None,
        "total": total,
    }


def _conditions(caller: Caller, wanted: JobFilter) -> Iterator[sa.ColumnElement[bool]]:
    yield _job.gone.is_(None)
    if not caller.admin:
        yield _job.owner == caller.id
    if wanted.status:
        yield _job.status == wanted.status
    if wanted.kind:
        yield _job.kind == wanted.kind
    if wanted.schedule:
        yield _job.schedule_id == wanted.schedule
    if wanted.created_after:
        yield _job.created_at >= _seconds(wanted.created_after)
    if wanted.created_before:
        yield _job.created_at < _seconds(wanted.created_before)
    if wanted.ended_within:
        yield _job.finished_at > time.time() - wanted.ended_within
    if wanted.needs_attention:
        yield _needs_attention()


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _needs_attention() -> sa.ColumnElement[bool]:
    held_up = _job.summary["waiting", "reason"].as_string().in_(("throttled", *outages.REASONS))
    many_failed = _job.failed * 9 > _job.ok  # Over a tenth, which is also where the dashboard stops showing green.
    cut_short = sa.and_(_job.status == "partial", _job.stop_reason.not_in(_EXPECTED_STOPS))
    return sa.or_(
        sa.and_(_job.status.in_(ACTIVE), held_up | many_failed),
        sa.and_(
            _job.status.in_(("completed", "partial", "failed")),
            _job.finished_at > time.time() - DAY,
            sa.or_(_job.status == "failed", cut_short, many_failed),
        ),
    )


def _search(conn: Connection, where: list[sa.ColumnElement[bool]], words: str) -> list[tuple[str, float]]:
    """The ids and times of the matches. This is done here because the databases ignore case only in ASCII."""
    matches = finder(words)
    texts = (_job.request[name].as_string() for name in _SEARCHED)
    rows = conn.execute(sa.select(_job.created_at, _job.id, *texts).where(*where).order_by(*_NEWEST_FIRST))
    return [(row.id, row.created_at) for row in rows if matches(*row[1:])]
