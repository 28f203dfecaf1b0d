"""What a crawl's summary says about its links: how many each rule left out, and which patterns matched none."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from common.urls import mask
from models.store import frontier
from models.store.locking import LockedJob
from models.tables import frontier as frontier_table
from models.tables import left_out

_SAMPLES = 5
_SHOWN_LENGTH = 300
_INSERT = "INSERT INTO left_out (key, job_id, is_too_deep)"


class LeftOut(NamedTuple):
    rule: str
    pattern: str | None
    url: str
    identity: str | None = None


@dataclass(slots=True)
class LinkReport:
    """What a worker has seen of links since its last checkpoint."""

    left_out: list[LeftOut] = field(default_factory=list)
    unmatched: dict[str, list[str]] | None = None  # Of `include` and `exclude`, in all that this worker has seen.
    has_cut_links: bool = False  # A page had too many.
    learned: dict[str, list[str]] = field(default_factory=dict)  # About the site, for the summary and other workers.


def record(conn: Connection, job: LockedJob, report: LinkReport) -> None:
    _count(conn, job, report.left_out)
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


def _count(conn: Connection, job: LockedJob, links: list[LeftOut]) -> None:
    """Each URL counts once, however many pages and workers meet it."""
    if not links:
        return
    by_key = {frontier.key(job.id, link.identity or link.url): link for link in links}
    # A link past `max_depth` may lead back to a page that is nearer.
    for key in frontier.known(conn, [key for key, link in by_key.items() if link.rule == "max_depth"]):
        del by_key[key]
    counts, samples = _counts(job), dict(job.summary.get("left_out", {}))
    rest: defaultdict[tuple[str, str | None], list[bytes]] = defaultdict(list)
    for key, (rule, pattern, url, _) in by_key.items():
        if len(shown := samples.get(rule, ())) >= _SAMPLES:
            rest[rule, pattern].append(key)
        elif _insert_new(conn, job, rule, [key]):  # By itself, since a sample must be a new link.
            counts[rule, pattern] += 1
            samples[rule] = [*shown, mask(url[:_SHOWN_LENGTH])]
    for (rule, pattern), keys in rest.items():
        counts[rule, pattern] += _insert_new(conn, job, rule, keys)
    if counts != _counts(job):
        job.set_summary("left_out", samples)
        _set_counts(job, counts)


def _insert_new(conn: Connection, job: LockedJob, rule: str, keys: list[bytes]) -> int:
    """Store the keys, and tell how many were new. A web page has a hundred, so they go straight to the driver."""
    is_too_deep = rule == "max_depth"
    if conn.dialect.name == "sqlite":
        rows = [(key, job.id, is_too_deep) for key in sorted(keys)]
        return conn.exec_driver_sql(f"{_INSERT} VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rows).rowcount
    statement = f"{_INSERT} SELECT unnest(%s::bytea[]), %s, %s ON CONFLICT DO NOTHING"
    return conn.exec_driver_sql(statement, (keys, job.id, is_too_deep)).rowcount


def recount_too_deep(conn: Connection, job: LockedJob) -> None:
    """Discount the links past `max_depth` to which a shorter way turned up later."""
    counts = _counts(job)
    if counts["max_depth", None]:
        is_reached = sa.exists().where(frontier_table.c.key == left_out.c.key)
        query = sa.select(sa.func.count()).where(left_out.c.job_id == job.id, left_out.c.is_too_deep, ~is_reached)
        counts["max_depth", None] = conn.execute(query).scalar_one()
        _set_counts(job, counts)
        if not counts["max_depth", None]:
            others = {rule: urls for rule, urls in job.summary["left_out"].items() if rule != "max_depth"}
            job.set_summary("left_out", others or None)


def _counts(job: LockedJob) -> Counter[tuple[str, str | None]]:
    return Counter({(row["rule"], row["pattern"]): row["count"] for row in job.summary.get("left_out_counts", ())})


def _set_counts(job: LockedJob, counts: Counter[tuple[str, str | None]]) -> None:
    ordered = sorted((+counts).items(), key=lambda item: (-item[1], str(item[0])))
    rows = [{"rule": rule, "pattern": pattern, "count": count} for (rule, pattern), count in ordered]
    job.set_summary("left_out_counts", rows or None)
