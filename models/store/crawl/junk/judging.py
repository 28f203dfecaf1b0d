"""Saves or skips the pages that wait for a verdict, and notes what each says about its URL shape."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import sqlalchemy as sa
from sqlalchemy import Connection

from common.urls import mask
from common.urls.shapes import shape_of
from models.store.crawl import visits
from models.store.crawl.frontier import Entry, Link, Retry, Trust, key
from models.store.crawl.junk.candidate import Candidate, Fields
from models.store.crawl.junk.shapes import Shape, Shapes
from models.store.crawl.junk.verdicts import Verdict, judge
from models.store.crawl.visits import Visit
from models.store.locking import LockedJob
from models.store.recrawl import changes
from models.store.reports import passages
from models.tables import State, frontier

_BATCH = 100  # The job is locked meanwhile.

c = frontier.c


def has_pending(conn: Connection, job: LockedJob, count: int) -> bool:
    query = sa.select(c.id).where(c.job_id == job.id, c.state == State.PENDING).offset(count - 1).limit(1)
    return conn.scalar(query) is not None


def judge_some(conn: Connection, job: LockedJob, identify: Callable[[str], str], room: int) -> bool:
    """Judge a batch. `room` is how many more pages may be saved. False if that is too few."""
    shapes, least_budget = Shapes(conn, job), job.budget - room
    order = (c.trust < Trust.NORMAL, c.depth, sa.func.length(c.url), c.url)
    pending = sa.select(c.id).where(c.job_id == job.id, c.state == State.PENDING).order_by(*order).limit(_BATCH)
    has_room = True
    for row_id in conn.scalars(pending).all():
        row = conn.execute(sa.select(frontier).where(c.id == row_id)).one()
        if row.state != State.PENDING:  # The page before it redirected here.
            continue
        visit = visits.deserialize(Entry(*(getattr(row, name) for name in Entry._fields)), row.pending)
        assert visit.result
        verdict = judge(page := Candidate(conn, job, shapes, identify, visit))
        # With `since`, either verdict would remove a page, although the new text may be a passing notice.
        if (verdict.original or not verdict.is_kept) and (recheck := visit.result.get("recheck")):
            visits.save_judged(conn, job, Visit(visit.entry, retry=Retry(*recheck)))
            continue
        if not verdict.is_kept and visit.result.get("keeps_last_version"):
            verdict = Verdict("error")
        is_counted = verdict.is_kept and not verdict.original and page.fields.get("outcome") != "skipped"
        if is_counted and job.budget <= least_budget:
            has_room = False
            break
        _learn(shapes, visit.entry, verdict)
        if not verdict.is_kept:
            job.set_summary("junk_read", job.summary.get("junk_read", 0) + 1)
        elif verdict.original:
            _withdraw(conn, job, verdict.original, page.url, identify)
        visits.save_judged(conn, job, _kept(visit, verdict) if verdict.is_kept else _junk(shapes, visit, verdict))
        if verdict.kind == "error":  # A resume that retries it reads it like any other page.
            conn.execute(frontier.update().where(c.id == row_id).values(trust=Trust.NORMAL))
    shapes.save()
    return has_room


def _withdraw(conn: Connection, job: LockedJob, copy: Fields, original: str, identify: Callable[[str], str]) -> None:
    """Mark a saved page as a duplicate of an original that was read after it."""
    kept = {name: copy.get(name) for name in ("url", "requested_url", "depth", "referrer", "status_code")}
    error = {"code": "duplicate", "message": f"It is a copy of {mask(original)}"}
    changes.withdraw(conn, job, copy["seq"], kept | {"outcome": "skipped", "error": error, "duplicate_of": original})
    passages.forget(conn, job.id, copy["seq"])
    keys = [key(job.id, identify(copy[name])) for name in ("url", "requested_url")]
    conn.execute(frontier.update().where(c.key.in_(keys), c.seq == copy["seq"]).values(seq=job.last_seq))


def _kept(visit: Visit, verdict: Verdict) -> Visit:
    shape = None if verdict.kind == "noindex" else visit.shape
    return replace(visit, fingerprint=verdict.fingerprint or visit.fingerprint, shape=shape)


def _junk(shapes: Shapes, visit: Visit, verdict: Verdict) -> Visit:
    result = visits.skipped(visit.entry, verdict.reason, verdict.original["url"] if verdict.original else None)
    if visit.landed and verdict.original and visit.landed.url == verdict.original["url"]:
        result = visits.redirected_to_saved(visit.entry, visit.landed.url)
    return Visit(visit.entry, result, list(_links_of_junk(shapes, visit)))


def _links_of_junk(shapes: Shapes, visit: Visit) -> Iterator[Link]:
    """Junk may be the only way to real pages, so its links are sampled too, unless they too look like junk."""
    entry, is_nofollow = visit.entry, "nofollow" in visit.signals
    own_shape = shape_of(entry.url)
    for link in visit.links:
        if link.trust == Trust.UNSAFE:
            yield link
        if not link.fetched or link.role != "page" or link.suspicion in ("repeats", "tool"):
            continue
        shape, suspicion = shape_of(link.url), link.suspicion
        if entry.suspicion == "filter" and (link.twin or shape == own_shape):
            suspicion = "filter"
        if not shapes.has_real_pages(shape):
            is_first_step = entry.trust > Trust.FROM_JUNK and not is_nofollow
            if suspicion not in (None, "date", "archive") and not (is_first_step or shape == own_shape):
                continue
            suspicion = suspicion or ("nofollow" if is_nofollow else None)
        yield link._replace(trust=Trust.FROM_JUNK, suspicion=suspicion, twin=None)


def _learn(shapes: Shapes, entry: Entry, verdict: Verdict) -> None:
    shape, kind = shapes[shape_of(entry.url)], verdict.kind
    shape.noindexed += kind == "noindex"
    shape.archives += kind == "archive"
    if entry.trust >= Trust.NORMAL:  # It was no sample.
        return
    shape.pages += kind == "page"
    shape.views += kind == "view"
    shape.junk += not verdict.is_kept
    # One dead link says nothing of the next, unless the site has told crawlers to leave such links alone.
    if not verdict.is_kept or (kind == "error" and entry.suspicion in ("tool", "menu", "nofollow")):
        shape.junk_in_a_row += 1
        return
    _mark_useful(shape)
    if entry.trust == Trust.FROM_JUNK and entry.referrer:
        _mark_useful(shapes[shape_of(entry.referrer)])


def _mark_useful(shape: Shape) -> None:
    shape.junk_in_a_row, shape.is_useful = 0, True
