"""Firecrawl's `changeTracking`: the latest result for each URL among a caller's jobs with one tag.

Unlike `since`, this follows single pages across different requests, and never removes a page that was not read.
"""

from hashlib import blake2b
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from common.urls.identity import identity
from models.db import upsert
from models.firecrawl import Extras
from models.store import results
from models.store.locking import LockedJob
from models.tables import results as results_table
from models.tables import tagged_pages

_ITS_RESULT = sa.and_(tagged_pages.c.job_id == results_table.c.job_id, tagged_pages.c.seq == results_table.c.seq)


def tag_of(request: dict[str, Any], owner: str | None) -> str | None:
    """Only versions that were extracted alike are compared, so those options are part of the tag."""
    tag = Extras.of({"request": request}).change_tag if request.get("note") else None
    if tag is None:
        return None
    options = [request[name] for name in ("extractor", "keep_selectors", "drop_selectors")]
    return blake2b(repr((owner, tag, options)).encode(), digest_size=16).hexdigest()


def _key(tag: str, url: str) -> bytes:
    return blake2b(f"{tag} {identity(url)}".encode(), digest_size=20).digest()


def find(conn: Connection, tag: str, url: str) -> dict[str, Any] | None:
    row = conn.execute(results.ROWS.join(tagged_pages, _ITS_RESULT).where(tagged_pages.c.key == _key(tag, url))).first()
    return results.unpack(row) if row else None


def remember(conn: Connection, job: LockedJob, after: int) -> None:
    """Make the job's good results past `after` the latest of their URLs."""
    assert job.change_tag
    c = results_table.c
    stored = conn.execute(sa.select(c.url, c.seq).where(c.job_id == job.id, c.seq > after, c.outcome == "ok"))
    seqs = {_key(job.change_tag, url): seq for url, seq in stored}
    if seqs:
        insert = upsert(conn, tagged_pages)
        latest = insert.on_conflict_do_update(
            index_elements=["key"], set_={"job_id": job.id, "seq": insert.excluded.seq}
        )
        conn.execute(latest, [{"key": key, "job_id": job.id, "seq": seqs[key]} for key in sorted(seqs)])
