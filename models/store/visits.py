"""Saving what came of leased frontier rows: their results and their links, together."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from common.urls import mask
from models.store import changes, frontier, logins, results, tagged
from models.store.frontier import Entry, Link, Retry
from models.store.locking import LockedJob


@dataclass(slots=True)
class Visit:
    """What came of one leased row."""

    entry: Entry
    result: dict[str, Any] | None = None  # Packed.
    links: list[Link] = field(default_factory=list)
    landed: Link | None = None  # Where redirects led. The result stands for that URL too.
    root: str | None = None
    retry: Retry | None = None
    unfinished: bool = False  # Only some of its links, when they are too many for one checkpoint.
    is_sitemap: bool = False
    sign_in: logins.SignIn | None = None


def save(conn: Connection, job: LockedJob, visits: list[Visit]) -> None:
    claimed = frontier.claimed(conn, [visit.entry for visit in visits])
    seq_before = job.last_seq
    rows: list[dict[str, Any]] = []
    done: list[tuple[Entry, int | None]] = []
    retries, redirected = [], []
    for visit in visits:
        job.root = job.root or visit.root
        job.has_sitemap |= visit.is_sitemap
        if visit.sign_in:
            logins.record(job, visit.sign_in, visit.retry)
        if visit.unfinished or visit.entry.id in claimed:
            continue
        if visit.retry:
            retries.append((visit.entry, visit.retry))
        elif visit.landed:
            redirected.append(visit)
        else:
            rows += [visit.result] if visit.result else []
            done.append((visit.entry, job.last_seq + len(rows) if visit.result else None))
    results.append(conn, job, rows)
    frontier.complete(conn, job, done)
    frontier.retry(conn, job, retries)
    for visit in redirected:  # One by one, as each may lead to another.
        if visit.entry.id not in claimed:
            claimed |= _save_redirected(conn, job, visit)
    frontier.add(conn, job, (link for visit in visits for link in visit.links))
    if job.recrawl is not None and job.last_seq > seq_before:
        changes.settle(conn, job, seq_before, {visit.entry.url for visit in visits if visit.entry.is_page})
    elif job.change_tag:
        tagged.remember(conn, job, seq_before)


def _save_redirected(conn: Connection, job: LockedJob, visit: Visit) -> set[int]:
    """Gives the id of the row that the redirect led to, if this result now stands for it."""
    assert visit.landed and visit.result
    taken = frontier.claim(conn, job, visit.landed, job.last_seq + 1)
    (seq,) = results.append(conn, job, [visit.result if taken else _duplicate(visit.entry, visit.landed.url)])
    frontier.complete(conn, job, [(visit.entry, seq)])
    return {taken} if taken else set()


def _duplicate(entry: Entry, landed: str) -> dict[str, Any]:
    error = {"code": "duplicate", "message": f"It redirects to {mask(landed)}, which has a result of its own"}
    fields = {"url": entry.url, "depth": entry.depth, "outcome": "skipped", "error": error, "duplicate_of": landed}
    return results.pack(fields)
