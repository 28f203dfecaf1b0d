"""Keeps each result's `depth` the fewest hops from the start, although pages are not read in strict order.

When a nearer link to a page turns up after the page was leased, the frontier marks its row. The page's result is then
corrected, and so are the pages that it links to.
"""

from collections.abc import Callable

import sqlalchemy as sa
from sqlalchemy import Connection

from models.store import results
from models.store.crawl import frontier
from models.store.crawl.frontier import Link
from models.store.locking import LockedJob
from models.tables import State
from models.tables import frontier as table

_BATCH = 50  # The job is locked meanwhile.


def correct_some(conn: Connection, job: LockedJob, identify: Callable[[str], str]) -> bool:
    """True if more are left to correct. `identify` gives a link's identity in this job."""
    if not job.stale_depths:
        return False
    c = table.c
    stale = sa.select(c.id, c.seq, c.depth, c.role).where(c.job_id == job.id, c.stale_depth.is_not(None))
    rows = conn.execute(stale.where(c.state + 0 == State.DONE).limit(_BATCH)).all()  # "+ 0" rules out the larger index.
    conn.execute(table.update().where(c.id.in_([row.id for row in rows])).values(stale_depth=None))
    nearer = []
    for row in rows:
        fields = results.fields_of(conn, job, row.seq)
        if not fields or fields["depth"] <= row.depth:
            continue
        results.amend(conn, job, row.seq, fields | {"depth": row.depth})
        links = [] if row.role == "outside" else fields.get("private", {}).get("links", [])
        nearer += [Link(url, row.depth + 1, identity=identify(url)) for url in links]
        if original := fields.get("duplicate_of"):
            nearer.append(Link(original, row.depth, identity=identify(original)))
    frontier.add(conn, job, nearer, only_known=True)
    job.stale_depths = conn.execute(stale.limit(1)).first() is not None
    return bool(rows) and job.stale_depths
