"""Picks the held links to read next, shape by shape, and leaves out the rest once their samples add nothing."""

from collections.abc import Sequence
from typing import Any
from zlib import crc32

import sqlalchemy as sa
from sqlalchemy import Connection

from common.urls.shapes import parameters, path_of
from models.store import bulk
from models.store.crawl import visits
from models.store.crawl.frontier import Entry, Trust, is_trustable
from models.store.crawl.junk.shapes import Shape, Shapes
from models.store.crawl.visits import Visit
from models.store.locking import LockedJob
from models.tables import State, frontier

_SAMPLES = 5  # Junk in a row that ends a shape, and pages without any junk that make it trusted.
_SAMPLES_FROM_JUNK = 2  # The same, for links that only junk has.
_SPARSE_SAMPLES = 40  # For shapes whose real pages may be far apart, such as the months of a calendar.
_VALUES = 200  # Of a shape's parameters, each of which is sampled once.
_ROUND = 200  # The most samples that are queued at once.
_CHOICE = 2_000  # Rows that samples are chosen from.
_DROPPED_AT_ONCE = 1_000

c = frontier.c
Row = sa.Row[*tuple[Any, ...]]


def advance(conn: Connection, job: LockedJob, deepest: int | None) -> bool:
    """Queue trusted links or samples, or else leave some links out. Only rows up to `deepest` are considered."""
    held = [c.job_id == job.id, c.state == State.HELD, *([] if deepest is None else [c.depth <= deepest])]
    keys = (c.shape, c.trust, c.suspicion)
    groups = conn.execute(sa.select(*keys).where(*held).group_by(*keys)).all()
    groups = sorted(groups, key=lambda group: (-group.trust, len(group.shape), group.shape, group.suspicion or ""))
    shapes = Shapes(conn, job)

    def rows_of(group: Row) -> list[Row]:
        """In an order that is the same on each run, and spreads the samples over the site."""
        query = sa.select(c.id, c.url).where(*held, *_of_group(group)).order_by(c.depth, c.url)
        return sorted(conn.execute(query.limit(_CHOICE)), key=lambda row: crc32(row.url.split("/", 3)[3].encode()))

    if trusted := [group for group in groups if _earns_trust(shapes[group.shape], group)]:
        for group in trusted:
            shapes[group.shape].is_trusted = True
            rows = frontier.update().where(*held[:2], *_of_group(group))
            conn.execute(rows.values(state=State.QUEUED, trust=Trust.NORMAL, suspicion=None))
    else:
        room, picked = min(max(job.budget, _SAMPLES), _ROUND), list[Row]()
        for group in groups:
            if (count := min(_samples_left(shapes, group), room - len(picked))) > 0:
                picked += _pick(shapes[group.shape], rows_of(group), count, only_new=False)
        for group in () if picked else groups:
            if group.trust == Trust.SUSPECT and group.suspicion == "query" and len(picked) < room:
                picked += _pick(shapes[group.shape], rows_of(group), room - len(picked), only_new=True)
        bulk.update(conn, frontier, {row.id: {"state": State.QUEUED} for row in picked})
        job.is_sampling = bool(picked)
        if not picked:
            _leave_out(conn, job, held)
    shapes.save()
    return True


def _of_group(group: Row) -> list[sa.ColumnElement[bool]]:
    return [c.shape == group.shape, c.trust == group.trust, c.suspicion == group.suspicion]


def _earns_trust(shape: Shape, group: Row) -> bool:
    return is_trustable(group) and shape.pages >= _SAMPLES and not shape.junk


def _samples_left(shapes: Shapes, group: Row) -> int:
    """How many more of these links are worth reading."""
    shape = shapes[group.shape]
    is_promising = shape.is_useful or shapes.has_real_pages(shape.name)
    if group.trust == Trust.SUSPECT:  # Saved pages link to them, so there are only so many.
        if not (is_promising or group.suspicion in ("archive", "date")):
            return _SAMPLES - shape.junk_in_a_row
        return _ROUND if shape.junk or not is_trustable(group) else 8 * _SAMPLES  # Enough to earn it trust.
    may_be_sparse = is_promising or group.suspicion in (None, "archive", "date")
    return (_SPARSE_SAMPLES if may_be_sparse else _SAMPLES_FROM_JUNK) - shape.junk_in_a_row


def _pick(shape: Shape, rows: Sequence[Row], count: int, *, only_new: bool) -> list[Row]:
    """Up to `count` rows. Those come first that have a path or a parameter's value which no sample has had."""
    covered, picked = dict.fromkeys(shape.covered), list[Row]()
    for row in rows:
        if len(picked) == count or len(covered) >= _VALUES:
            break
        pairs = parameters(row.url)
        named = [pair for pair in pairs if not pair[1].isdigit()] or pairs  # A page number is no new filter.
        values = [value[-100:] for value in (path_of(row.url), *map("=".join, named))]
        if any(value not in covered for value in values):
            covered |= dict.fromkeys(values)
            picked.append(row)
    shape.covered = list(covered)
    return picked if only_new else list(dict.fromkeys([*picked, *rows[:count]]))[:count]


def _leave_out(conn: Connection, job: LockedJob, held: list[Any]) -> None:
    query = sa.select(c.shape, *(c[name] for name in Entry._fields)).where(*held).limit(_DROPPED_AT_ONCE)
    dropped = []
    for shape, *values in conn.execute(query).all():
        entry = Entry(*values)
        reason = f"It was not read, as samples of the addresses like /{shape.split('/', 3)[3]} added nothing"
        dropped.append(Visit(entry, visits.skipped(entry, reason)))
    visits.save_judged(conn, job, *dropped)
