"""A checkpoint: one transaction that saves a worker's progress on a job, renews its lease, and shares out slots."""

import time
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from models.errors import LonglineError
from models.store import drafts, ending, results
from models.store.crawl import crawling, logins, outages
from models.store.crawl.crawling import Assignment, FrontierProgress
from models.store.crawl.frontier import NO_HOST
from models.store.locking import LockedJob, locked
from models.store.recrawl import hits
from models.store.scheduling import hosts, leases
from models.store.scheduling.shares import share

_QUERY_GRACE = 5.0  # A query job watches its own deadline, and may need a moment more to rank what it has.


@dataclass(slots=True)
class QueryProgress:
    """A search or research job gives drafts as it goes, and all its results at once."""

    drafts: list[dict[str, Any]] = field(default_factory=list)
    results: list[dict[str, Any]] | None = None  # Packed, and in their final order.
    summary: dict[str, Any] = field(default_factory=dict)
    stop_reason: str | None = None


@dataclass(slots=True)
class Report:
    job_id: str
    lease_id: str
    progress: FrontierProgress | QueryProgress
    concurrency: int
    host_allowance: int
    priority: float = 0  # When slots do not divide evenly, the lease with the highest priority gets the rest.
    slow_to_yield: bool = False  # Its checkpoints are far apart, so it gives slots back late.
    reserved: int = 0  # Slots that may be in use before this checkpoint's answer arrives.
    kept_free: int = 0  # Slots that it leaves to workers which have no lease yet.
    demands: dict[str, hosts.Demand] = field(default_factory=dict)
    waiting: dict[str, Any] | None = None  # The host that keeps all of this lease's requests waiting, if one does.


@dataclass(slots=True)
class Checkpoint:
    job: LockedJob
    workers: list[str]  # Those that have a lease on the job.
    others_are_busy: bool  # Another lease has requests that run or wait.
    assignment: Assignment = field(default_factory=Assignment)
    slots: int = 0  # This lease's share of the job's concurrency.
    permits: dict[str, hosts.Permit] = field(default_factory=dict)


def commit(conn: Connection, report: Report) -> Checkpoint | None:
    """None if the lease is lost, in which case nothing was saved."""
    with locked(conn, report.job_id) as job:
        held = leases.of_job(conn, job.id)
        others = [lease for lease in held if lease.id != report.lease_id]
        if len(others) == len(held):
            return None
        leases.discount_downtime(job, held)
        checkpoint = Checkpoint(job, [lease.worker for lease in held], any(lease.want for lease in others))
        if isinstance(report.progress, QueryProgress):
            _advance_query(conn, job, report.progress)
        else:
            checkpoint.assignment = crawling.advance(conn, job, report.lease_id, others, report.progress)
        if not job.active:
            return checkpoint
        login = report.progress.login if isinstance(report.progress, FrontierProgress) else None
        job.set_summary("waiting", outages.waiting(job) or logins.waiting(job, login) or report.waiting)

        demands = report.demands
        for entry in checkpoint.assignment.entries:
            if entry.host != NO_HOST:
                demands.setdefault(entry.host, hosts.Demand()).waiting += 1
        requests = sum(demand.waiting + demand.running for demand in demands.values())
        want = min(report.concurrency - report.kept_free, requests)
        if isinstance(report.progress, FrontierProgress) and report.progress.needs_probe:
            want = max(want, 1)
        checkpoint.slots = share(report.concurrency, want, report.priority, others)
        slots, pages = max(checkpoint.slots, report.reserved), checkpoint.assignment.pages
        leases.renew(conn, report.lease_id, priority=report.priority, pages=pages, want=want, slots=slots)
    # This comes last, since other jobs wait for the hosts' rows until the commit.
    checkpoint.permits = hosts.grant(
        conn, report.lease_id, report.priority, demands, checkpoint.slots, report.host_allowance, report.slow_to_yield
    )
    return checkpoint


def fail(conn: Connection, job_id: str, lease_id: str, error: LonglineError) -> LockedJob:
    """End a job that cannot go on, unless the lease is lost."""
    with locked(conn, job_id) as job:
        if leases.drop(conn, job, lease_id):
            ending.end(conn, job, "failed", error=error)
        return job


def _advance_query(conn: Connection, job: LockedJob, progress: QueryProgress) -> None:
    drafts.add(conn, job, progress.drafts)
    if progress.results is not None:
        drafts.discard(conn, job)
        found, since = progress.results, job.summary.get("since")
        job.summary = progress.summary
        if job.recrawl:
            job.set_summary("since", since)
            found = hits.compare(job, found, is_whole=not progress.stop_reason)
        results.append(conn, job, found)
        ending.end(conn, job, "partial" if progress.stop_reason else "completed", progress.stop_reason)
    elif job.deadline and time.time() >= job.deadline + _QUERY_GRACE:
        drafts.publish(conn, job)
        ending.conclude(conn, job, "timeout")
