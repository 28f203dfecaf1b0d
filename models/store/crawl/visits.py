"""Saving what came of leased frontier rows: their results and their links, together."""

from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from common.compression import compress, decompress
from common.urls import mask
from models.store import bulk, results
from models.store.crawl import frontier, logins
from models.store.crawl.frontier import Done, Entry, Link, Retry, Trust
from models.store.locking import LockedJob
from models.store.recrawl import changes, tagged
from models.tables import State
from models.tables import frontier as table

_SAVED_TEXTS = sa.select(table.c.fingerprint).where(table.c.fingerprint.is_not(None))  # As in its index.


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
    # For `models.store.crawl.junk`:
    fingerprint: bytes | None = None
    shape: str | None = None
    signals: list[str] = field(default_factory=list)  # What the page says against itself, such as "noindex".

    @property
    def is_doubtful(self) -> bool:
        """Whether it needs a verdict even if no saved page has the same text."""
        return self.entry.trust < Trust.NORMAL or "noindex" in self.signals or "canonical" in self.signals


def save(conn: Connection, job: LockedJob, visits: list[Visit]) -> bool:
    """True if any of them now waits for a verdict on whether it is junk."""
    claimed = frontier.claimed(conn, [visit.entry for visit in visits])
    doubtful = _doubtful(conn, job, [visit for visit in visits if visit.result and visit.entry.id not in claimed])
    waiting = {"state": State.PENDING, "lease_id": None}
    bulk.update(conn, table, {row: waiting | {"pending": _serialize(visit)} for row, visit in doubtful.items()})
    _store(conn, job, [visit for visit in visits if visit.unfinished or visit.entry.id not in doubtful], claimed)
    return bool(doubtful)


def save_judged(conn: Connection, job: LockedJob, *visits: Visit) -> None:
    _store(conn, job, list(visits), set())


def _doubtful(conn: Connection, job: LockedJob, visits: list[Visit]) -> dict[int, Visit]:
    """By row: samples, pages that disown themselves, and pages with the text of another."""
    texts = [visit.fingerprint for visit in visits if visit.fingerprint]
    saved = set(bulk.among(conn, _SAVED_TEXTS, table.c.fingerprint, texts).scalars()) if texts else set()
    doubtful = {}
    for visit in visits:
        is_copy = visit.fingerprint in saved and visit.entry.role != "start"
        if is_copy and visit.landed and (target := frontier.standing(conn, frontier.link_key(job, visit.landed))):
            is_copy = target.outcome != "ok"  # A redirect to a saved page needs no verdict.
        if visit.is_doubtful or is_copy:
            doubtful[visit.entry.id] = visit
        elif visit.fingerprint:
            saved.add(visit.fingerprint)
    return doubtful


def _store(conn: Connection, job: LockedJob, visits: list[Visit], claimed: set[int]) -> None:
    seq_before = job.last_seq
    rows: list[dict[str, Any]] = []
    done, retries, redirected = [], [], []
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
        elif visit.result:
            rows.append(visit.result)
            done.append(_done(visit, job.last_seq + len(rows)))
        else:
            done.append(Done(visit.entry, None))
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


def _done(visit: Visit, seq: int) -> Done:
    return Done(visit.entry, seq, visit.fingerprint, visit.shape)


def _save_redirected(conn: Connection, job: LockedJob, visit: Visit) -> set[int]:
    """Gives the id of the row that the redirect led to, if this result now stands for it."""
    assert visit.landed and visit.result
    taken = frontier.claim(conn, job, visit.landed, job.last_seq + 1)
    (seq,) = results.append(conn, job, [visit.result if taken else redirected_to_saved(visit.entry, visit.landed.url)])
    frontier.complete(conn, job, [_done(visit, seq) if taken else Done(visit.entry, seq)])
    return {taken} if taken else set()


def redirected_to_saved(entry: Entry, landed: str) -> dict[str, Any]:
    return skipped(entry, f"It redirects to {mask(landed)}, which has a result of its own", landed)


def skipped(entry: Entry, reason: str, duplicate_of: str | None = None) -> dict[str, Any]:
    """The packed result of a URL that is a duplicate, or else is not content."""
    error = {"code": "duplicate" if duplicate_of else "not_content", "message": reason}
    fields = {"url": entry.url, "depth": entry.depth, "referrer": entry.referrer, "outcome": "skipped", "error": error}
    return results.pack(fields | ({"duplicate_of": duplicate_of} if duplicate_of else {}))


def _serialize(visit: Visit) -> bytes:
    """What `deserialize` needs of a visit, as compressed JSON."""
    kept = {name: getattr(visit, name) for name in ("result", "links", "landed", "fingerprint", "shape", "signals")}
    return compress(orjson.dumps(kept, default=lambda x: b64encode(x).decode() if isinstance(x, bytes) else tuple(x)))


def deserialize(entry: Entry, pending: bytes) -> Visit:
    """The visit that a pending row holds."""
    kept = orjson.loads(decompress(pending))
    result = {name: b64decode(value) if name in ("body", "delta") else value for name, value in kept["result"].items()}
    links = [Link(*link)._replace(depth=entry.depth + 1) for link in kept["links"]]
    landed, fingerprint = (
        kept["landed"] and Link(*kept["landed"]),
        kept["fingerprint"] and b64decode(kept["fingerprint"]),
    )
    return Visit(entry, result, links, landed, fingerprint=fingerprint, shape=kept["shape"], signals=kept["signals"])
