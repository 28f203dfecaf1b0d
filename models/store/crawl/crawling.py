"""The checkpoint of a crawl, map or scrape: save its visits, end it if it is done, and lease more rows."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from models.errors import GATEWAY_CODES, Upstream
from models.store import ending, results, tallies
from models.store.crawl import cookies, depths, frontier, junk, left_out, logins, outages, visits
from models.store.crawl.frontier import SESSION_DEPTH, Entry
from models.store.crawl.left_out import LinkReport
from models.store.crawl.visits import Visit
from models.store.locking import LockedJob
from models.store.recrawl import changes, earlier
from models.tables import State

MOST_LEASED = 2_000  # By one worker, however many of them wait for a paused host.

_ANY_DEPTH = 2**31 - 1
_UNFINISHED = (State.LEASED, State.SUSPECT, State.LISTING, State.HELD, State.PENDING)
_LONG_QUEUE = 50_000  # With this many pages queued, sitemaps can wait.


@dataclass(slots=True)
class Wanted:
    """What a worker asks to lease."""

    pages: int
    listing: bool = False
    suspect: bool = False
    stalled_hosts: list[str] = field(default_factory=list)  # It has enough of their rows.
    ahead: int = 0  # Those of the pages that it could not start yet.


@dataclass(slots=True)
class FrontierProgress:
    visits: list[Visit]
    pages: int  # Leased pages that are not among the visits.
    wanted: Wanted | None
    identify: Callable[[str], str] = str  # Gives a link's identity in this job.
    exact_depth: bool = False  # Only rows whose depth is final may be leased, as `max_depth` needs.
    links: LinkReport = field(default_factory=LinkReport)
    cookie_changes: cookies.Changes = field(default_factory=dict)
    cookie_version: int = 0  # The job's, as of this lease's last checkpoint.
    baselines: dict[str, Any] = field(default_factory=dict)
    probes: dict[str, outages.Failure | None] = field(default_factory=dict)
    needs_probe: bool = False  # It suspects an outage, so it counts as busy even between requests.
    login: logins.LoginReport | None = None


@dataclass(slots=True)
class Assignment:
    """What a checkpoint gives a worker to go on with."""

    entries: list[Entry] = field(default_factory=list)
    pages: int = 0  # All that the lease now has.
    surplus: bool = False  # There is work for more workers.
    new_cookies: list[cookies.Cookie] = field(default_factory=list)
    probes: list[str] = field(default_factory=list)  # Hosts in an outage.
    urgent: bool = False  # The store has work left for the next checkpoint.


def advance(
    conn: Connection, job: LockedJob, lease_id: str, others: Sequence[sa.Row[Any]], progress: FrontierProgress
) -> Assignment:
    leased = progress.pages + sum(lease.pages for lease in others)
    if visits.save(conn, job, progress.visits):
        junk.limit_pending(conn, job, progress.identify, job.budget - job.deferred - leased)
    left_out.record(conn, job, progress.links)
    outages.record(job, progress.probes)
    outages.keep_baselines(job, progress.baselines)
    given = Assignment(urgent=depths.correct_some(conn, job, progress.identify))
    given.new_cookies = cookies.exchange(conn, job, progress.cookie_changes, progress.cookie_version)
    if job.importing_from:
        earlier.import_some(conn, job)
        given.urgent |= bool(job.importing_from)

    if progress.login:
        _advance_login(conn, job, progress.login, progress.visits)
    if job.active and not leased and not given.urgent:
        given.urgent = junk.advance(conn, job, progress.identify, exact_depth=progress.exact_depth)
    if job.active and not leased and not given.urgent:
        is_idle = job.recrawl is not None and frontier.shallowest(conn, job) is None
        given.urgent = is_idle and changes.check_unlinked(conn, job)
        if not given.urgent:
            _conclude_if_done(conn, job)
    if job.active and junk.has_read_too_much(job):
        ending.conclude(conn, job, "max_pages")
    if job.active and job.deadline and time.time() >= job.deadline:
        ending.conclude(conn, job, "timeout")
    if not job.active or job.importing_from or not progress.wanted:
        given.pages = progress.pages
        return given

    budget = job.queued if job.is_sampling else job.budget - job.deferred - leased
    unleased = min(job.queued - job.deferred - leased, budget)
    # As the queue runs out, workers take less in advance, so that they finish together.
    wanted, fair = progress.wanted, unleased // (len(others) + 1)
    if others and max(fair, 0) < wanted.pages:
        wanted = replace(wanted, pages=max(wanted.pages - wanted.ahead, fair, 1))
    # A late reply to the old session could overwrite the new one's cookies, so a sign-in waits for the leased pages.
    if not (leased and progress.login and not logins.state(job).check_url):
        given.entries = _lease(conn, job, lease_id, wanted, budget, exact_depth=progress.exact_depth)
    pages = sum(entry.is_page for entry in given.entries)
    given.pages = progress.pages + pages
    has_run_dry = not pages and wanted.pages > 0  # Held rows count as queued, but no worker can lease them.
    given.surplus = unleased > pages and not (job.outages or has_run_dry)
    if not leased and not given.entries and wanted.pages and (outage := outages.given_up(job)):
        job.summary = job.summary | {"outage": {name: outage[name] for name in ("host", "cause", "since")}}
        ending.end(conn, job, "partial", outage["reason"])
    given.probes = outages.assign_probes(job, lease_id, [lease_id, *(lease.id for lease in others)])
    return given


def _advance_login(conn: Connection, job: LockedJob, report: logins.LoginReport, saved: list[Visit]) -> None:
    """Queue a sign-in if one is needed, or end the job if one has failed for good."""
    failed = next((visit.sign_in for visit in saved if visit.sign_in and visit.sign_in.stop_reason), None)
    if not failed:
        logins.ensure_session(conn, job, report)
    elif job.ok:
        outage = {"host": frontier.host_key(report.origin), "cause": failed.error, "since": logins.state(job).since}
        job.set_summary("outage", outage)
        ending.end(conn, job, "partial", failed.stop_reason)
    else:
        ending.end(conn, job, "failed", error=Upstream("login_failed", failed.error or ""))


def _conclude_if_done(conn: Connection, job: LockedJob) -> None:
    """With no page leased: end the job if its work or its budget is spent. Deferred pages get their last try first."""
    has_work = frontier.shallowest(conn, job) is not None
    if job.deferred and (not has_work or job.budget <= job.deferred):
        frontier.requeue_deferred(conn, job)
    elif job.budget <= 0 and not job.is_sampling and _has_pages_to_read(conn, job):
        ending.conclude(conn, job, "max_pages")
    elif not has_work:
        left_out.recount_too_deep(conn, job)
        ending.conclude(conn, job, "only_failed" if job.queued else _shortfall(conn, job))


def _has_pages_to_read(conn: Connection, job: LockedJob) -> bool:
    """Unlike `job.queued`, this leaves out the rows that may be junk, which do not spend the budget."""
    return bool(job.queued) and frontier.shallowest(conn, job, (State.QUEUED, State.RETRY, State.SUSPECT)) is not None


def _shortfall(conn: Connection, job: LockedJob) -> str | None:
    """Why pages may be missing although the queue is empty."""
    if job.skipped and (sitemap := results.first_skipped(conn, job.id, GATEWAY_CODES)):
        host, cause = frontier.host_key(sitemap["url"]), sitemap["error"]["message"]
        job.summary = job.summary | {"outage": {"host": host, "cause": cause, "since": sitemap["fetched_at"]}}
        return "site_unavailable"
    return job.summary.get("limit_reached") or tallies.shortfall(job)


def _lease(
    conn: Connection, job: LockedJob, lease_id: str, wanted: Wanted, budget: int, *, exact_depth: bool
) -> list[Entry]:
    # A row's depth is final once nothing two hops nearer the start is left.
    deepest = (frontier.shallowest(conn, job, (job.pool, *_UNFINISHED)) or 0) + 1 if exact_depth else _ANY_DEPTH
    job.awaits_session = job.awaits_session and frontier.shallowest(conn, job) == SESSION_DEPTH
    if job.awaits_session:
        deepest = SESSION_DEPTH
    down = list(job.outages)

    entries = []
    if wanted.suspect and job.crashes:
        count = min(1, budget if job.queued else 1)
        entries += frontier.lease(conn, job, lease_id, State.SUSPECT, count, deepest, down)
    if job.awaits_session:
        return entries + frontier.lease(conn, job, lease_id, State.LISTING, 1, deepest, down)
    count, avoided = min(wanted.pages, budget - len(entries)), down + wanted.stalled_hosts
    # Before an outage ends the job, the whole queue is searched for the rows of other hosts.
    window = max(job.queued, frontier.WINDOW) if outages.given_up(job) else frontier.WINDOW
    pages = frontier.lease(conn, job, lease_id, job.pool, count, deepest, avoided, window)
    running_low = job.queued < min(max(job.budget, 1), _LONG_QUEUE) or (len(pages) < count and not avoided)
    if wanted.listing and job.listings and (running_low or (budget <= 0 and not _has_pages_to_read(conn, job))):
        entries += frontier.lease(conn, job, lease_id, State.LISTING, 1, _ANY_DEPTH, down)
    return entries + pages
