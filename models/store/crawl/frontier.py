"""The URLs of a job, and who works on which."""

import time
from collections.abc import Collection, Iterable
from enum import IntEnum
from hashlib import blake2b
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

from common import limits
from common.urls import mask
from common.urls.shapes import shape_of
from models.store import bulk, results
from models.store.locking import LockedJob
from models.tables import State, frontier, shapes
from models.tables import results as results_table

# Pages: one that the user named, a link in scope, a link outside it. With `since`, a known page that the crawl
# did not find: one that is to be removed, or one that a page which failed may link to.
# Listings, which only lead to pages: a declared sitemap, a guessed one,
# the start page when it is read again for its cookies.
Role = Literal["start", "page", "outside", "unlinked", "maybe_unlinked", "sitemap", "guess", "session"]
LISTINGS = ("sitemap", "guess", "session")

# Why a link may lead to junk. `workers.crawl.suspicions` finds these.
Suspicion = Literal["query", "filter", "date", "archive", "print", "repeats", "tool", "nofollow", "menu"]

NO_HOST = "(no request)"  # Stands for the host of rows that are not fetched, so that no delay holds them up.

SESSION_DEPTH = -1  # Before every other row.

WINDOW = 2_000  # How far a lease usually looks for rows that are not those of a busy host.
_BATCH = 2_000
_BEGUN = (State.LEASED, State.PENDING, State.DONE)
_HOST_LENGTH = 300  # More than any real name has, and less than PostgreSQL can index.


class Trust(IntEnum):
    """What the links to a URL say about reading it. A row keeps the highest of them."""

    FROM_JUNK = 0
    SUSPECT = 1  # Up to here a row is held, and read only as a sample.
    NORMAL = 2
    LISTED = 3  # By a sitemap.
    UNSAFE = 4  # It may sign out or delete, so it is never requested, whatever other links say.


class Link(NamedTuple):
    url: str
    depth: int = 0
    role: Role = "page"
    level: int = 0
    identity: str | None = None  # Where several spellings are one page.
    fetched: bool = True
    referrer: str | None = None
    trust: int = Trust.NORMAL
    suspicion: Suspicion | None = None
    twin: str | None = None  # The identity of its path without an earlier segment. If that is known, it is a filter.


class Entry(NamedTuple):
    """A leased row."""

    id: int
    url: str
    host: str
    depth: int
    role: Role
    level: int
    attempts: int
    crashes: int
    outages: int = 0
    referrer: str | None = None
    trust: int = Trust.NORMAL
    suspicion: Suspicion | None = None

    @property
    def is_page(self) -> bool:
        return self.role not in LISTINGS


class Retry(NamedTuple):
    """How a leased row goes back to the queue."""

    seconds: float
    attempts: int
    outages: int
    deferred: bool = False  # It waits until the job has nothing else to do.


c = frontier.c
_IN_STATE = sa.and_(c.job_id == bindparam("job"), c.state == bindparam("wanted"))
_DUE = (
    sa.select(*(c[name] for name in Entry._fields))
    .where(_IN_STATE, c.depth <= bindparam("deepest"), c.due_at <= bindparam("now"))
    .order_by(c.depth, c.id)
)
_NEXT = _DUE.limit(bindparam("count"))
_window = _DUE.limit(bindparam("window")).subquery()
_NEXT_ELSEWHERE = (
    sa.select(_window)
    .where(_window.c.host.not_in(bindparam("busy", expanding=True)))
    .order_by(_window.c.depth, _window.c.id)
    .limit(bindparam("count"))
)
_SHALLOWEST = sa.select(c.depth).where(_IN_STATE).order_by(c.depth).limit(1)
_KNOWN = sa.select(c.key, c.id, c.depth, c.state, c.trust)
_ANSWERED = sa.select(c.id).where(c.lease_id.is_(None))
_ITS_RESULT = sa.and_(results_table.c.job_id == c.job_id, results_table.c.seq == c.seq)
_STANDING: sa.Select[Any] = (
    sa.select(c.id, c.depth, c.state, results_table.c.outcome, results_table.c.error_code)
    .outerjoin(results_table, _ITS_RESULT)
    .where(c.key == bindparam("key"))
)
_INSERT = frontier.insert()
_UPDATE_ONE = frontier.update().where(c.id == bindparam("row"))
_UPDATE = frontier.update()


def key(job_id: str, url: str) -> bytes:
    """A URL's identity within a job. The job comes first, so that its index entries stay together."""
    return job_id.encode()[:8] + blake2b(f"{job_id} {url}".encode(), digest_size=14).digest()


def host_key(url: str) -> str:
    """The name under which a URL's host is paced."""
    return url.split("/", 3)[2][:_HOST_LENGTH]


def _row(job: LockedJob, link: Link, state: State) -> dict[str, Any]:
    return {
        "url": link.url,
        "depth": link.depth,
        "role": link.role,
        "level": link.level,
        "job_id": job.id,
        "key": link_key(job, link),
        "state": state,
        "host": host_key(link.url) if link.fetched else NO_HOST,
        "referrer": link.referrer,
        "trust": int(link.trust),
        "suspicion": link.suspicion if link.trust < Trust.NORMAL else None,
        "shape": shape_of(link.url) if state == State.HELD else None,
    }


def link_key(job: LockedJob, link: Link) -> bytes:
    name = link.identity or link.url
    return key(job.id, f"listing {name}" if link.role in LISTINGS else name)


def known(conn: Connection, keys: list[bytes]) -> dict[bytes, sa.Row[Any]]:
    """The `id`, `depth`, `state` and `trust` of those keys that have a row."""
    batches = (keys[start : start + _BATCH] for start in range(0, len(keys), _BATCH))
    return {row.key: row for batch in batches for row in bulk.among(conn, _KNOWN, c.key, batch)}


def add(conn: Connection, job: LockedJob, links: Iterable[Link], *, only_known: bool = False) -> None:
    """Queue the links that are new. A known URL keeps the smallest depth and the highest trust that it was found with.

    With `only_known`, depths are lowered and nothing else changes.
    """
    distinct: dict[bytes, Link] = {}
    for link in sorted(links, key=lambda link: link.depth):
        first = distinct.setdefault(row_key := link_key(job, link), link)
        if link.trust > first.trust:
            distinct[row_key] = link._replace(depth=first.depth)
    keys = list(distinct)
    for start in range(0, len(keys), _BATCH):
        batch = keys[start : start + _BATCH]
        rows = known(conn, batch)
        nearer = {row: distinct[k].depth for k, row in rows.items() if distinct[k].depth < row.depth}
        begun = {row.id: depth for row, depth in nearer.items() if row.state in _BEGUN}
        _mark_nearer(conn, job, begun)
        bulk.update(conn, frontier, {row.id: {"depth": depth} for row, depth in nearer.items() if row.id not in begun})
        if only_known:
            continue
        waiting = [
            k for k in batch if k not in rows or (rows[k].state != State.DONE and distinct[k].trust > rows[k].trust)
        ]
        weighed = dict(zip(waiting, _weighed(conn, job, [distinct[k] for k in waiting]), strict=True))
        _raise_trust(conn, [(rows[k], link) for k, link in weighed.items() if k in rows and link.trust > rows[k].trust])
        bulk.insert(
            conn, frontier, [_admit(job, link) for k, link in weighed.items() if k not in rows and _has_room(job, link)]
        )


def _weighed(conn: Connection, job: LockedJob, links: list[Link]) -> list[Link]:
    """The links, with their trust corrected by what the job knows: its trusted shapes, and the twins that exist."""
    if twins := known(conn, [key(job.id, link.twin) for link in links if link.twin]):
        links = [
            link._replace(trust=Trust.SUSPECT, suspicion="filter")
            if link.twin and key(job.id, link.twin) in twins
            else link
            for link in links
        ]
    if any(link.trust == Trust.SUSPECT for link in links):
        trusted = set(conn.scalars(sa.select(shapes.c.name).where(shapes.c.job_id == job.id, shapes.c.is_trusted)))
        links = [
            link._replace(trust=Trust.NORMAL) if is_trustable(link) and shape_of(link.url) in trusted else link
            for link in links
        ]
    return links


def is_trustable(link: Link | sa.Row[*tuple[Any, ...]]) -> bool:
    """Whether good samples of its shape clear it. Calendars and repeating paths go on past their real pages."""
    return link.trust == Trust.SUSPECT and link.suspicion not in ("date", "repeats", "tool", "print")


def _raise_trust(conn: Connection, pairs: list[tuple[sa.Row[Any], Link]]) -> None:
    changes, released = {}, []
    for row, link in pairs:
        changes[row.id] = {"trust": int(link.trust), "suspicion": link.suspicion if link.trust < Trust.NORMAL else None}
        released += [row.id] if row.state == State.HELD and link.trust >= Trust.NORMAL else []
        if row.trust == Trust.FROM_JUNK:
            conn.execute(_UPDATE_ONE, {"row": row.id, "referrer": link.referrer})
        if link.trust == Trust.UNSAFE:
            conn.execute(_UPDATE_ONE, {"row": row.id, "host": NO_HOST})
    bulk.update(conn, frontier, changes)
    if released:
        bulk.among(conn, _UPDATE, c.id, released, state=State.QUEUED)


def _mark_nearer(conn: Connection, job: LockedJob, depths: dict[int, int]) -> None:
    """Lower the depth of rows whose results may have a higher one. `models.store.crawl.depths` corrects those."""
    bulk.update(conn, frontier, {row: {"depth": depth, "stale_depth": True} for row, depth in depths.items()})
    job.stale_depths |= bool(depths)


def _has_room(job: LockedJob, link: Link) -> bool:
    if link.role in LISTINGS:
        room, name = job.listings < limits.SITEMAPS_PER_JOB, "sitemaps"
    else:
        room, name = job.last_seq + job.queued < limits.FRONTIER_ROWS, "frontier"
    if not room:
        job.summary = job.summary | {"limit_reached": name}
    return room


def _admit(job: LockedJob, link: Link) -> dict[str, Any]:
    if link.role in LISTINGS:
        job.listings += 1
        return _row(job, link, State.LISTING)
    job.queued += 1
    return _row(job, link, State.QUEUED if link.trust >= Trust.NORMAL else State.HELD)


def lease(
    conn: Connection,
    job: LockedJob,
    lease_id: str,
    state: int,
    count: int,
    deepest: int,
    busy_hosts: Collection[str] = (),
    window: int = WINDOW,
) -> list[Entry]:
    """Take up to `count` rows that are due, shallowest first. With `busy_hosts`, only `window` rows are looked at."""
    if count <= 0:
        return []
    values = {"job": job.id, "wanted": state, "deepest": deepest, "now": time.time(), "count": count}
    rows = (
        conn.execute(_NEXT_ELSEWHERE, values | {"busy": list(busy_hosts), "window": window})
        if busy_hosts
        else conn.execute(_NEXT, values)
    )
    entries = [Entry(*row) for row in rows]
    if entries:
        bulk.among(conn, _UPDATE, c.id, [entry.id for entry in entries], state=State.LEASED, lease_id=lease_id)
    return entries


def shallowest(conn: Connection, job: LockedJob, states: Iterable[int] = ()) -> int | None:
    """The smallest depth of the rows in these states, or else of the work that this run has queued, if any."""
    states = states or (job.pool, State.LEASED, State.SUSPECT, State.LISTING)
    depths = (conn.execute(_SHALLOWEST, {"job": job.id, "wanted": state}).scalar() for state in states)
    return min((depth for depth in depths if depth is not None), default=None)


class Done(NamedTuple):
    """A row to close."""

    entry: Entry
    seq: int | None  # Of its result, if it has one.
    fingerprint: bytes | None = None
    shape: str | None = None


def complete(conn: Connection, job: LockedJob, done: list[Done]) -> None:
    closed = {"state": State.DONE, "lease_id": None, "pending": None}
    changes = {
        row.entry.id: {**closed, "seq": row.seq, "fingerprint": row.fingerprint, "shape": row.shape} for row in done
    }
    bulk.update(conn, frontier, changes)
    job.queued -= sum(row.entry.is_page for row in done)


def retry(conn: Connection, job: LockedJob, retries: list[tuple[Entry, Retry]]) -> None:
    changes = {}
    for entry, plan in retries:
        state = State.DEFERRED if plan.deferred else job.pool if entry.is_page else State.LISTING
        counts = {"attempts": plan.attempts, "outages": plan.outages, "crashes": 0}
        changes[entry.id] = {"state": state, "lease_id": None, "due_at": time.time() + plan.seconds, **counts}
        job.deferred += plan.deferred
    bulk.update(conn, frontier, changes)


def standing(conn: Connection, row_key: bytes) -> sa.Row[Any] | None:
    """A row's `id`, `depth` and `state`, with the `outcome` and `error_code` of its result if it has one."""
    return conn.execute(_STANDING, {"key": row_key}).first()


def claim(conn: Connection, job: LockedJob, link: Link, seq: int) -> int | None:
    """Take the row of a URL that a redirect led to, and give its id. None if that URL has its answer already.

    A page in hand outranks a visit that is under way, which may yet fail, and one that has failed.
    """
    row = standing(conn, link_key(job, link))
    if not row:
        return int(conn.execute(_INSERT.returning(c.id), _row(job, link, State.DONE) | {"seq": seq}).scalar_one())
    if row.depth != link.depth:
        _mark_nearer(conn, job, {row.id: min(row.depth, link.depth)})
    if row.state != State.DONE:
        job.queued -= 1
        job.deferred -= row.state == State.DEFERRED
    elif row.outcome != "failed":
        return None
    conn.execute(
        _UPDATE_ONE, {"row": row.id, "state": State.DONE, "seq": seq, **dict.fromkeys(("lease_id", "shape", "pending"))}
    )
    return int(row.id)


def claimed(conn: Connection, entries: list[Entry]) -> set[int]:
    """Those of a lease's rows that a redirect has taken since they were leased."""
    return set(bulk.among(conn, _ANSWERED, c.id, [entry.id for entry in entries]).scalars()) if entries else set()


def release(conn: Connection, job: LockedJob, lease_id: str, *, crashed: bool = False) -> None:
    """Put a lease's rows back. After a crash they are suspects, and one that was at too many crashes fails."""
    held = (c.job_id == job.id, c.state == State.LEASED, c.lease_id == lease_id)
    if not crashed:
        state = sa.case((c.crashes > 0, State.SUSPECT), (c.role.in_(LISTINGS), State.LISTING), else_=job.pool)
        conn.execute(frontier.update().where(*held).values(state=state, lease_id=None))
        return
    query = sa.select(*(c[name] for name in Entry._fields)).where(*held, c.crashes >= limits.CRASHES - 1)
    culprits = [Entry(*row) for row in conn.execute(query)]
    rows = [results.pack(_crash_result(entry)) for entry in culprits]
    complete(conn, job, list(map(Done, culprits, results.append(conn, job, rows))))
    conn.execute(frontier.update().where(*held).values(state=State.SUSPECT, lease_id=None, crashes=c.crashes + 1))


def _crash_result(entry: Entry) -> dict[str, Any]:
    message = f"{mask(entry.url)} crashed or hung its worker {limits.CRASHES} times"
    outcome = "skipped" if entry.role in LISTINGS else "failed"
    return {
        "url": entry.url,
        "depth": entry.depth,
        "referrer": entry.referrer,
        "outcome": outcome,
        "error": {"code": "worker_crash", "message": message},
    }


def requeue_deferred(conn: Connection, job: LockedJob) -> None:
    conn.execute(frontier.update().where(c.job_id == job.id, c.state == State.DEFERRED).values(state=job.pool))
    job.deferred = 0


def merge_pools(conn: Connection, job: LockedJob) -> None:
    """Put all that is left to read in the ordinary queue."""
    requeue_deferred(conn, job)
    job.is_sampling = False
    conn.execute(frontier.update().where(c.job_id == job.id, c.state == State.RETRY).values(state=State.QUEUED))


_RESULT = results.ROWS.join(frontier, _ITS_RESULT).where(c.key == bindparam("key"))


def result_for(conn: Connection, job_id: str, identity: str) -> dict[str, Any] | None:
    """What a job stored for a URL, whether it was asked for or a redirect led to it."""
    row = conn.execute(_RESULT, {"key": key(job_id, identity)}).first()
    return results.unpack(row) if row else None
