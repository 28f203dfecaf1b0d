"""Decides, under the job's lock, which known pages a job has kept or removed, and counts its changes.

A page is removed when a fresh job would no longer hold it: its URL was skipped or leads elsewhere, or nothing links to
it. A page that failed or was not reached stays undecided, so the next job imports it.
"""

from collections import Counter
from collections.abc import Collection
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

from common.urls import mask
from models.errors import GONE_CODES
from models.store import results
from models.store.crawl import frontier
from models.store.crawl.frontier import Link
from models.store.locking import LockedJob
from models.store.recrawl import earlier, versions
from models.tables import State, known_pages
from models.tables import frontier as frontier_table
from models.tables import results as results_table

Fields = dict[str, Any]
# How well a crawl has shown that nothing links to the pages that it did not find.
Evidence = Literal["complete", "doubtful", "none"]

c, r = known_pages.c, results_table.c
_STORED = results.ROWS.where(r.job_id == bindparam("job"), r.seq > bindparam("after")).order_by(r.seq)
_were_compared = (c.version_id.in_(bindparam("versions", expanding=True)), c.job_id == bindparam("job"))
_REMOVED = sa.select(c.version_id).where(*_were_compared, c.fate == "removed")
_KEEP = known_pages.update().where(*_were_compared, c.fate.is_(None)).values(fate="kept")


def settle(conn: Connection, job: LockedJob, after: int, asked: Collection[str]) -> None:
    """Apply the results past `after`, which this transaction stored. `asked` holds the URLs of their pages."""
    rows = conn.execute(_STORED, {"job": job.id, "after": after}).all()
    _keep(conn, job, [row for row in rows if row.outcome == "ok"])
    if job.kind == "crawl" and not job.root:  # Its start page failed, which says nothing of any page.
        return
    for row in rows:
        fields = results.stored_fields(row)
        url = fields.get("requested_url", row.url)
        if row.outcome == "failed" or (row.outcome == "ok" and url == row.url) or url not in asked:
            continue
        undecided = conn.execute(sa.select(known_pages).where(c.key == earlier.key(job, url), c.fate.is_(None))).all()
        if not (page := min(undecided, key=lambda page: page.url != url, default=None)):
            continue
        if row.outcome == "ok":
            results.append(conn, job, [_remove(conn, job, page, _moved(fields))])
        else:
            results.replace(conn, job, row.seq, _remove(conn, job, page, fields))


def withdraw(conn: Connection, job: LockedJob, seq: int, fields: Fields) -> None:
    """Replace a saved page by a new, `skipped` result with these fields. A known page is thereby removed."""
    compared = conn.scalar(
        sa.select(sa.func.coalesce(r.version_id, r.previous_id)).where(r.job_id == job.id, r.seq == seq)
    )
    page = conn.execute(sa.select(known_pages).where(c.version_id == compared, c.job_id == job.id)).first()
    results.withdraw(conn, job, seq, _remove(conn, job, page, fields) if page else results.pack(fields))
    versions.release(conn, [compared])


def _keep(conn: Connection, job: LockedJob, rows: list[sa.Row[Any]]) -> None:
    compared = {"job": job.id, "versions": list({row.version_id or row.previous_id for row in rows} - {None})}
    back = set(conn.scalars(_REMOVED, compared))
    conn.execute(_KEEP, compared)
    counts: Counter[str] = Counter()
    for row in rows:
        if (row.version_id or row.previous_id) in back:  # This job has already reported it as removed.
            stored = results.stored_fields(row)
            fields = {name: value for name, value in stored.items() if name not in earlier.OF_THE_CHANGE}
            results.replace(conn, job, row.seq, results.pack(fields | {"change": "new"}))
            counts["new"] += 1
        else:
            counts[row.change] += 1
    _count(job, counts)


def _remove(conn: Connection, job: LockedJob, page: sa.Row[Any], fields: Fields) -> Fields:
    """Mark a known page as removed, and give the row of the result that says so."""
    conn.execute(known_pages.update().where(c.id == page.id).values(fate="removed"))
    _count(job, Counter(removed=1))
    removal = {"url": page.url, "outcome": "skipped", "change": "removed"}
    moved = {"moved_to": fields["duplicate_of"]} if fields.get("duplicate_of") else {}
    return results.pack(fields | removal | moved) | {"previous_id": page.version_id}


def _count(job: LockedJob, more: Counter[str]) -> None:
    job.summary = job.summary | {"changes": {name: n + more[name] for name, n in job.summary["changes"].items()}}


def _moved(fields: Fields) -> Fields:
    error = {"code": "moved", "message": f"It has moved to {mask(fields['url'])}"}
    return {name: fields[name] for name in ("requested_url", "depth")} | {"error": error, "moved_to": fields["url"]}


def unlinked_fields(fields: Fields) -> Fields:
    """The result of a page that nothing links to, from that of its visit. The site's own reason comes first."""
    url, error = fields["requested_url"], fields.get("error")
    if error and (error["code"] in GONE_CODES or fields["outcome"] == "skipped"):
        return fields | {"outcome": "skipped"}
    cause = _moved(fields) if not error and fields["url"] != url else _not_linked("crawl")
    return {"url": url, "requested_url": url, "depth": fields["depth"], "outcome": "skipped", **cause}


def _not_linked(kind: str) -> Fields:
    source = "No link or sitemap" if kind == "crawl" else "None of the job's URLs"
    return {"error": {"code": "not_linked", "message": f"{source} leads to it any more"}}


def check_unlinked(conn: Connection, job: LockedJob) -> bool:
    """With all else read, deal with a batch of the known pages that the job did not find. False if none is left."""
    if job.recrawl is None or job.queued or "limit_reached" in job.summary or (job.kind == "crawl" and not job.root):
        return False
    pages = earlier.undecided(conn, job.id, job.recrawl.get("checked_page", 0))
    if not pages:
        return False
    evidence = job.recrawl.get("evidence") or _evidence(conn, job)
    job.recrawl, job.pool = job.recrawl | {"checked_page": pages[-1].id, "evidence": evidence}, State.QUEUED
    max_depth, links, removals = job.recrawl.get("max_depth"), [], []
    for page in pages:
        fields = results.stored_fields(page)
        depth = fields.get("depth") or 0
        if _has_failed(conn, page) or (max_depth is not None and depth > max_depth):
            continue
        if evidence == "none" or (evidence == "doubtful" and not fields["private"].get("unlinked")):
            links.append(Link(page.url, depth, "maybe_unlinked", identity=earlier.identity(job, page.url)))
        elif job.kind == "crawl" and job.budget > 0:  # The site is asked, so that the result can say why it went.
            links.append(Link(page.url, depth, "unlinked", identity=f"unlinked {page.url}"))
        else:
            removals.append(_remove(conn, job, page, _not_linked(job.kind)))
    results.append(conn, job, removals)
    frontier.add(conn, job, links)
    return True


def _has_failed(conn: Connection, page: sa.Row[Any]) -> bool:
    """Whether the page's own URL failed, or one that led to it failed without being gone."""
    own, alias = frontier.standing(conn, page.key), page.alias and frontier.standing(conn, page.alias)
    has_alias_failed = alias and alias.outcome == "failed" and alias.error_code not in GONE_CODES
    return bool((own and own.outcome == "failed") or has_alias_failed)


def _evidence(conn: Connection, job: LockedJob) -> Evidence:
    """A page or a sitemap that could not be read may hold the missing links."""
    assert job.recrawl is not None
    if job.kind != "crawl":
        return "complete"
    f, errors = frontier_table.c, (r.job_id == job.id, r.error_code.is_not(None))
    sitemaps = sa.select(f.seq).where(f.job_id == job.id, f.state == State.DONE, f.role.in_(("sitemap", "guess")))
    sitemap_errors = set(conn.scalars(sa.select(r.error_code).where(*errors, r.seq.in_(sitemaps)).distinct()))
    if sitemap_errors - GONE_CODES and job.recrawl.get("had_sitemap", True):
        return "none"
    failure = sa.select(r.seq).where(*errors, r.outcome == "failed", r.error_code.not_in(GONE_CODES)).limit(1)
    has_lost_sitemap = job.recrawl.get("had_sitemap") and not job.has_sitemap
    return "doubtful" if sitemap_errors or has_lost_sitemap or conn.scalar(failure) else "complete"
