"""What a crawl's summary says about its links: how many each rule left out, and which patterns matched none."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from common.urls import mask
from models.store.crawl import frontier
from models.store.locking import LockedJob
from models.tables import frontier as frontier_table
from models.tables import left_out

Reason = tuple[str, str | None]  # A rule, and the pattern if that is `excluded`.

_TOO_DEEP: Reason = ("max_depth", None)
_SAMPLES = 5
_SHOWN_LENGTH = 300
_BATCH = 2_000
# A web page has a hundred such links, so their digests go to the database as one JSON array.
_INSERT = {
    "sqlite": "INSERT OR IGNORE INTO left_out (job_id, is_too_deep, digest) SELECT ?, ?, value FROM json_each(?)",
    "postgresql": "INSERT INTO left_out (job_id, is_too_deep, digest)"
    " SELECT %s, %s, json_array_elements_text(%s::json)::bigint ON CONFLICT DO NOTHING",
}


@dataclass(slots=True)
class LinkReport:
    """What a worker has seen of links since its last checkpoint."""

    left_out: dict[Reason, dict[str, str]] = field(default_factory=dict)  # Their URLs, by identity.
    unmatched: dict[str, list[str]] | None = None  # Of `include` and `exclude`, in all that this worker has seen.
    has_cut_links: bool = False  # A page had too many.
    learned: dict[str, list[str]] = field(default_factory=dict)  # About the site, for the summary and other workers.


def record(conn: Connection, job: LockedJob, report: LinkReport) -> None:
    for reason, urls in report.left_out.items():
        _count(conn, job, reason, urls)
    if report.has_cut_links:
        job.set_summary("limit_reached", "links")
    for name, values in report.learned.items():
        if values:
            job.set_summary(name, sorted({*job.summary.get(name, ()), *values}))
    if report.unmatched:
        before = job.summary.get("unmatched_patterns", report.unmatched)
        still = {
            name: [each for each in before[name] if each in patterns] for name, patterns in report.unmatched.items()
        }
        job.set_summary("unmatched_patterns", still)


def _count(conn: Connection, job: LockedJob, reason: Reason, urls: dict[str, str]) -> None:
    """Each URL counts once, however many pages and workers meet it."""
    by_key = {frontier.key(job.id, identity): url for identity, url in urls.items()}
    if reason == _TOO_DEEP:  # Such a link may lead back to a page that is nearer.
        for key in frontier.known(conn, list(by_key)):
            del by_key[key]
    rule, keys, samples = reason[0], iter(by_key), job.summary.get("left_out", {})
    shown, new = list(samples.get(rule, ())), 0
    while len(shown) < _SAMPLES and (sample := next(keys, None)):
        if _insert_new(conn, job, reason, [sample]):  # By itself, since a sample must be a new link.
            shown.append(mask(by_key[sample][:_SHOWN_LENGTH]))
            new += 1
    if new := new + _insert_new(conn, job, reason, list(keys)):
        job.set_summary("left_out", samples | {rule: shown})
        _set_counts(job, _counts(job) + Counter({reason: new}))


def _insert_new(conn: Connection, job: LockedJob, reason: Reason, keys: list[bytes]) -> int:
    """Store the links with these frontier keys, and tell how many were new."""
    if not keys:
        return 0
    values = (job.id, reason == _TOO_DEEP, orjson.dumps(_digests(keys)).decode())
    return conn.exec_driver_sql(_INSERT[conn.dialect.name], values).rowcount


def _digests(keys: Iterable[bytes]) -> list[int]:
    return sorted([int.from_bytes(key[-8:], signed=True) for key in keys])


def recount_too_deep(conn: Connection, job: LockedJob) -> None:
    """Discount the links past `max_depth` to which a shorter way turned up later."""
    counts = _counts(job)
    if not counts[_TOO_DEEP]:
        return
    too_deep = left_out.delete().where(left_out.c.job_id == job.id, left_out.c.is_too_deep)
    reached = conn.scalars(sa.select(frontier_table.c.key).where(frontier_table.c.job_id == job.id))
    for keys in reached.partitions(_BATCH):
        counts[_TOO_DEEP] -= conn.execute(too_deep.where(left_out.c.digest.in_(_digests(keys)))).rowcount
    _set_counts(job, counts)
    if not counts[_TOO_DEEP]:
        others = {rule: urls for rule, urls in job.summary["left_out"].items() if rule != "max_depth"}
        job.set_summary("left_out", others or None)


def _counts(job: LockedJob) -> Counter[Reason]:
    return Counter({(row["rule"], row["pattern"]): row["count"] for row in job.summary.get("left_out_counts", ())})


def _set_counts(job: LockedJob, counts: Counter[Reason]) -> None:
    ordered = sorted((+counts).items(), key=lambda item: (-item[1], str(item[0])))
    rows = [{"rule": rule, "pattern": pattern, "count": count} for (rule, pattern), count in ordered]
    job.set_summary("left_out_counts", rows or None)
