"""One turn of the crawl loop, in one transaction: save what is done, then lease more within every bound."""

import time
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from common.urls import mask
from models.store import cookies, ending, frontier, hosts, leases, results
from models.store.frontier import GREETING_DEPTH, LISTINGS, Entry, Link
from models.store.locking import LockedJob, locked
from models.store.shares import share
from models.tables import State

_ANY_DEPTH = 2**31 - 1
_WELL_STOCKED = 50_000  # With this many pages queued, sitemaps can wait.
_MOST_HELD = 2_000
_SAMPLES = 5


@dataclass(slots=True)
class Visit:
    """What came of one leased row."""

    entry: Entry
    result: dict[str, Any] | None = None  # Packed.
    links: list[Link] = field(default_factory=list)
    landed: Link | None = None  # Another URL of the job that this result answers for.
    root: str | None = None
    retry_in: float | None = None
    unfinished: bool = False  # Only some of its links, when they are too many for one turn.


@dataclass(slots=True)
class Report:
    job_id: str
    lease_id: str
    since: float  # When this slice began.
    visits: list[Visit]
    pages: int  # Leased pages that are still waiting or running.
    reserved: int  # Slots that may be in use before this turn's answer arrives.
    demands: dict[str, hosts.Demand]
    concurrency: int
    host_allowance: int
    ahead: int | None  # Rows to lease beyond the slots, so that none stands empty. None leases nothing.
    exact_depth: bool
    takes_listing: bool
    takes_suspect: bool
    left_out: dict[str, list[str]]
    cookie_changes: cookies.Changes
    cookie_version: int  # The job's, as of this hold's last turn.


@dataclass(slots=True)
class Turn:
    job: LockedJob
    entries: list[Entry] = field(default_factory=list)
    slots: int = 0
    permits: dict[str, hosts.Permit] = field(default_factory=dict)
    crew: list[str] = field(default_factory=list)  # The workers that hold this job.
    surplus: bool = False  # There is work for more of them.
    new_cookies: list[cookies.Cookie] = field(default_factory=list)


def take(conn: Connection, report: Report) -> Turn | None:
    """None if the hold is lost, in which case nothing was saved."""
    with locked(conn, report.job_id) as job:
        crew = leases.of_job(conn, job.id)
        others = [hold for hold in crew if hold.id != report.lease_id]
        if len(others) == len(crew):
            return None
        _save(conn, job, report.visits)
        _note(job, report.left_out)
        turn = Turn(job, crew=[hold.worker for hold in crew])
        turn.new_cookies = cookies.exchange(conn, job, report.cookie_changes, report.cookie_version)
        leased = report.pages + sum(hold.pages for hold in others)
        if not leased and _conclude(conn, job):
            return turn
        if job.deadline and time.time() >= job.deadline:
            ending.conclude(conn, job, "timeout")
            return turn

        fair = -(-report.concurrency // len(crew))
        if report.ahead is not None:
            turn.entries = _lease(conn, job, report, fair + report.ahead, job.budget - leased)
        pages = sum(entry.role not in LISTINGS for entry in turn.entries)
        turn.surplus = min(job.queued, job.budget) > leased + pages and len(crew) < report.concurrency
        for entry in turn.entries:
            report.demands.setdefault(entry.host, hosts.Demand()).waiting += 1

        want = min(report.concurrency, sum(demand.waiting + demand.running for demand in report.demands.values()))
        turn.slots = share(report.concurrency, want, report.since, others)
        slots = max(turn.slots, report.reserved)
        leases.renew(conn, report.lease_id, since=report.since, pages=report.pages + pages, want=want, slots=slots)
    # This comes last, since other jobs wait for the hosts' rows until the commit.
    turn.permits = hosts.grant(conn, report.lease_id, report.since, report.demands, turn.slots, report.host_allowance)
    return turn


def _save(conn: Connection, job: LockedJob, visits: list[Visit]) -> None:
    claimed = frontier.claimed(conn, [visit.entry for visit in visits])
    rows: list[dict[str, Any]] = []
    done: list[tuple[Entry, int | None]] = []
    redirected = []
    for visit in visits:
        job.root = job.root or visit.root
        if visit.unfinished or visit.entry.id in claimed:
            continue
        if visit.retry_in is not None:
            frontier.retry(conn, job, visit.entry, time.time() + visit.retry_in)
        elif visit.landed:
            redirected.append(visit)
        else:
            rows += [visit.result] if visit.result else []
            done.append((visit.entry, job.last_seq + len(rows) if visit.result else None))
    results.append(conn, job, rows)
    frontier.complete(conn, job, done)
    for visit in redirected:  # One by one, as each may lead to another.
        if visit.entry.id not in claimed:
            claimed |= _save_redirected(conn, job, visit)
    frontier.add(conn, job, (link for visit in visits for link in visit.links))


def _save_redirected(conn: Connection, job: LockedJob, visit: Visit) -> set[int]:
    """Gives the row that its result also answers for."""
    assert visit.landed and visit.result
    taken = frontier.claim(conn, job, visit.landed, job.last_seq + 1)
    (seq,) = results.append(conn, job, [visit.result if taken else _duplicate(visit.entry, visit.landed.url)])
    frontier.complete(conn, job, [(visit.entry, seq)])
    return {taken} if taken else set()


def _duplicate(entry: Entry, landed: str) -> dict[str, Any]:
    error = {"code": "duplicate", "message": f"It redirects to {mask(landed)}, which has a result of its own"}
    fields = {"url": entry.url, "depth": entry.depth, "outcome": "skipped", "error": error, "duplicate_of": landed}
    return results.pack(fields)


def _note(job: LockedJob, left_out: dict[str, list[str]]) -> None:
    """Keep a few links of each kind that the rules kept out, so that a short crawl can be explained."""
    if left_out:
        known = job.summary.get("left_out", {})
        more = {why: list(dict.fromkeys(known.get(why, []) + urls))[:_SAMPLES] for why, urls in left_out.items()}
        job.summary = job.summary | {"left_out": known | more}


def _conclude(conn: Connection, job: LockedJob) -> bool:
    """End the job if it has no work or no budget left. No page is leased."""
    if job.budget <= 0 and job.queued:
        ending.conclude(conn, job, "max_pages")
    elif frontier.shallowest(conn, job) is None:
        ending.conclude(conn, job, "only_failed" if job.queued else job.summary.get("limit_reached"))
    return not job.active


def _lease(conn: Connection, job: LockedJob, report: Report, target: int, budget: int) -> list[Entry]:
    # Rows that wait for a slow or closed host must not keep the other hosts waiting, but memory stays bounded.
    busy = [host for host, demand in report.demands.items() if demand.stalled]
    held = sum(demand.waiting + demand.running for demand in report.demands.values())
    stuck = sum(report.demands[host].waiting for host in busy)
    want = min(target - held + stuck, _MOST_HELD - held)
    # A row's depth is final once nothing two hops nearer the start is left.
    deepest = (frontier.shallowest(conn, job) or 0) + 1 if report.exact_depth else _ANY_DEPTH
    job.greeting = job.greeting and frontier.shallowest(conn, job) == GREETING_DEPTH
    if job.greeting:
        deepest = GREETING_DEPTH

    entries = []
    if report.takes_suspect and job.crashes:
        entries += frontier.lease(
            conn, job, report.lease_id, State.SUSPECT, min(1, budget if job.queued else 1), deepest
        )
    if job.greeting:
        return entries + frontier.lease(conn, job, report.lease_id, State.LISTING, 1, deepest)
    count = min(want, budget - len(entries))
    pages = frontier.lease(conn, job, report.lease_id, job.pool, count, deepest, busy)
    running_low = job.queued < min(max(job.budget, 1), _WELL_STOCKED) or (len(pages) < count and not busy)
    if report.takes_listing and job.listings and running_low:
        entries += frontier.lease(conn, job, report.lease_id, State.LISTING, 1, _ANY_DEPTH)
    return entries + pages
