"""The pages that a job with `since` knows from earlier jobs: the last good version of each.

Before it reads anything, the job imports the earlier job's good results, and the known pages that the earlier job
neither read nor removed. From then on it needs no other job. Only references to shared versions are copied.
"""

from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

from common.urls.identity import page_of
from common.urls.noise import without_noise
from models.errors import Precondition
from models.store import bulk, results
from models.store.crawl import frontier
from models.store.locking import LockedJob, locked
from models.store.recrawl import versions
from models.tables import frontier as frontier_table
from models.tables import jobs, known_pages
from models.tables import results as results_table
from models.tables import versions as versions_table

Fields = dict[str, Any]

_BATCH = 200  # Both jobs are locked meanwhile.
_BATCH_BYTES = 8 << 20
_DELETE_BATCH = 2_000
# These fields describe one visit, and not the page.
OF_THE_CHANGE = ("change", "diff", "word_diff", "record_changes", "previous_url")
_OF_THE_VISIT = ("requested_url", "depth", "referrer", *OF_THE_CHANGE)

c, r, f = known_pages.c, results_table.c, frontier_table.c
_job, _after = bindparam("job", type_=sa.Text), bindparam("after", type_=sa.BigInteger)
_PAGES = sa.select(known_pages, versions_table.c.body.label("base")).join(
    versions_table, versions_table.c.id == c.version_id
)
_FIND = _PAGES.where((c.key == bindparam("exact")) | (c.key == bindparam("stable")) | (c.alias == bindparam("stable")))
_UNDECIDED = _PAGES.where(c.job_id == _job, c.id > _after, c.fate.is_(None)).order_by(c.id).limit(_BATCH)
_GOOD_RESULTS = results.ROWS.where(r.job_id == _job, r.seq > _after, r.outcome == "ok").order_by(r.seq).limit(_BATCH)
_URLS = sa.select(c.url).where(c.key.in_(bindparam("keys", expanding=True)))
_IMPORTER = sa.select(jobs.c.id).where(jobs.c.importing_from == _job).limit(1)
_SOME_QUEUED = sa.select(f.id).where(f.job_id == _job).limit(_DELETE_BATCH)
_DELETE_QUEUED = frontier_table.delete().where(f.id.in_(bindparam("ids", expanding=True)))
_SOME = sa.select(c.id, c.version_id).where(c.job_id == _job).limit(_DELETE_BATCH)
_SOME_DECIDED = _SOME.where(c.fate.is_not(None))
_DELETE = known_pages.delete().where(c.id.in_(bindparam("ids", expanding=True)))


class KnownPage(NamedTuple):
    id: int
    key: bytes
    url: str
    version_id: int
    base: bytes  # The body of that version.
    fields: Fields
    validators: dict[str, str] | None  # Only if a 304 may be answered with `fields`.


def identity(job: LockedJob, url: str) -> str:
    """What all spellings of a page have in common in this job's frontier."""
    assert job.recrawl is not None
    return page_of(url, job.recrawl["ignore_query"], job.recrawl["fold_similar"]) if job.kind == "crawl" else url


def key(job: LockedJob, url: str) -> bytes:
    return frontier.key(job.id, identity(job, url))


def find(conn: Connection, job: LockedJob, url: str) -> KnownPage | None:
    """The page that was at this URL. Failing that, one that the URL led to, or whose URL differs only by noise."""
    exact = key(job, url)
    rows = conn.execute(_FIND, {"exact": exact, "stable": key(job, without_noise(url))}).all()
    if not rows:
        return None
    row = min(rows, key=lambda row: (row.url != url, row.key != exact, row.id))
    fields = {name: value for name, value in results.stored_fields(row).items() if name not in _OF_THE_VISIT}
    validators = fields.get("private", {}).get("validators") if row.reusable and row.url == url else None
    return KnownPage(row.id, row.key, row.url, row.version_id, row.base, fields, validators)


def undecided(conn: Connection, job_id: str, after: int) -> list[sa.Row[Any]]:
    """The next known pages, by id, that a job has neither read nor removed."""
    return _batch(conn, _UNDECIDED, job_id, after)


def _batch(conn: Connection, query: sa.Select[Any], job_id: str, after: int) -> list[sa.Row[Any]]:
    """The rows of a query for pages with their bodies, or only the first of them if they are large."""
    found, size = [], 0
    with conn.execute(query, {"job": job_id, "after": after}, execution_options={"yield_per": 25}) as rows:
        for row in rows:
            found.append(row)
            if (size := size + len(row.body) + len(row.base or b"")) > _BATCH_BYTES:
                break
    return found


def unsettled(conn: Connection, job: sa.Row[Any], after: int) -> dict[int, Fields]:
    """For an export: the fields of the `undecided` pages, by id."""
    if job.importing_from:
        raise Precondition("job_not_started", f"Job {job.id} has read nothing yet: export the job before it")
    return {row.id: results.stored_fields(row) for row in undecided(conn, job.id, after)}


def pack_against(page: KnownPage | None, fields: Fields) -> Fields:
    """The row of a result that was compared with `page`. An unchanged page stores only how it differs, if at all."""
    if page and fields["change"] == "same":
        return results.pack_shared(fields, page.version_id, page.base)
    return results.pack(fields) | {"previous_id": page.version_id if page else None}


def import_some(conn: Connection, job: LockedJob) -> None:
    """Take the next step of the import, and clear `importing_from` after the last.

    Each of its three parts does one batch, and gives True if it may have more to do.
    """
    assert job.importing_from
    with locked(conn, job.importing_from) as source:
        if source.importing_from:  # It was cancelled before it had all of its own.
            import_some(conn, source)
        elif not (
            _import_results(conn, job, source) or _import_undecided(conn, job, source) or _delete_queue(conn, source)
        ):
            job.importing_from = None


def waiting_for(conn: Connection, job_id: str) -> str | None:
    """A job that has yet to import from this one."""
    return conn.execute(_IMPORTER, {"job": job_id}).scalar()


def _import_results(conn: Connection, job: LockedJob, source: LockedJob) -> bool:
    assert job.recrawl is not None
    rows = _batch(conn, _GOOD_RESULTS, source.id, job.recrawl.get("imported_seq", 0))
    if not rows:
        return False
    shared = iter(versions.share(conn, [row for row in rows if not row.version_id]))
    pages = [
        (row, row.version_id, row.body, True) if row.version_id else (row, next(shared), b"", True) for row in rows
    ]
    _add(conn, job, pages)
    job.recrawl = job.recrawl | {"imported_seq": rows[-1].seq}
    return bool(rows[-1].seq < source.last_seq)


def _import_undecided(conn: Connection, job: LockedJob, source: LockedJob) -> bool:
    assert job.recrawl is not None
    if rows := undecided(conn, source.id, job.recrawl.get("imported_page", 0)):
        _add(conn, job, [(row, row.version_id, row.body, row.reusable) for row in rows])
        job.recrawl = job.recrawl | {"imported_page": rows[-1].id}
    return bool(rows)


def _add(conn: Connection, job: LockedJob, pages: list[tuple[sa.Row[Any], int, bytes, bool]]) -> None:
    """Each page is its source's row, its version, its difference from that version, and whether it is reusable."""
    assert job.recrawl is not None
    new = {}
    for row, version_id, body, reusable in pages:
        own = key(job, row.url)
        alias = key(job, without_noise(results.stored_fields(row).get("requested_url", row.url)))
        # Only a job that an older release began has results before its import.
        if job.last_seq and (result := frontier.standing(conn, own)) and result.outcome in ("ok", "skipped"):
            continue
        new[row.url] = {
            "job_id": job.id,
            "key": own,
            "alias": alias if alias != own else None,
            "url": row.url,
            "version_id": version_id,
            "body": body,
            "reusable": reusable and job.recrawl.get("reads_alike", False),
        }
    # Several URLs of a scrape may lead to one page.
    present = set(conn.scalars(_URLS, {"keys": [page["key"] for page in new.values()]}))
    bulk.insert(conn, known_pages, [page for url, page in new.items() if url not in present])


def _delete_queue(conn: Connection, source: LockedJob) -> bool:
    """A completed job with `since` keeps its queue only for a retry of failed pages, which the later job now does."""
    if source.recrawl is None or source.status != "completed":
        return False
    source.recrawl = source.recrawl | {"superseded": True}
    ids = conn.scalars(_SOME_QUEUED, {"job": source.id}).all()
    conn.execute(_DELETE_QUEUED, {"ids": ids})
    return len(ids) == _DELETE_BATCH or delete_some(conn, source.id, only_decided=True)


def delete_some(conn: Connection, job_id: str, *, only_decided: bool = False) -> bool:
    """Delete a batch of a job's known pages. True if there may be more."""
    if rows := conn.execute(_SOME_DECIDED if only_decided else _SOME, {"job": job_id}).all():
        conn.execute(_DELETE, {"ids": [row.id for row in rows]})
        versions.release(conn, (row.version_id for row in rows))
    return len(rows) == _DELETE_BATCH
