"""The work of a crawl, map or scrape: visit the rows that checkpoints lease, and hand the visits to the next one."""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Awaitable

from models.errors import LonglineError, PageError
from models.requests.crawl import OUTAGE_TIMEOUT, ScrapeRequest, SiteRequest
from models.store.crawl import logins
from models.store.crawl.crawling import MOST_LEASED, FrontierProgress, Wanted
from models.store.crawl.frontier import Entry
from models.store.crawl.visits import Visit
from models.store.scheduling.checkpoints import Checkpoint
from models.store.scheduling.hosts import HORIZON
from workers.crawl import changes
from workers.crawl.checked import CheckedReader
from workers.crawl.login import Login, SignedOut
from workers.crawl.site import SiteVisitor
from workers.crawl.visitor import KagiVisitor, ScrapeVisitor, Visitor
from workers.scheduling import retries
from workers.scheduling.health import Outage
from workers.scheduling.runner import EAGER, SHORT_JOB, TICK, JobRunner

log = logging.getLogger(__name__)

_SAVE_SECONDS = 0.1  # The longest that a finished page waits to be saved.
_MOST_AHEAD = 128  # Rows leased beyond the job's concurrency, so that requests go on between checkpoints.
_MOST_LINKS = 20_000  # In one checkpoint, which locks the job and must end well within its lease.


class FrontierWork:
    def __init__(self, runner: JobRunner) -> None:
        request = runner.request
        assert isinstance(request, SiteRequest | ScrapeRequest)
        self._runner, self._context, self._limiter = runner, runner.context, runner.limiter
        self._many_hosts = isinstance(request, ScrapeRequest) or request.external or request.scope == "domain"
        self._exact_depth = getattr(request, "max_depth", None) is not None
        self._visitor = _visitor(runner, request)
        self._reviewer = changes.reviewer(runner, self._visitor.earlier)
        self._login = Login(runner, request, self._visitor.fetcher) if request.login else None
        outage_timeout = _outage_timeout(runner, request)
        self._reader = CheckedReader(self._visitor, self._limiter, outage_timeout, self._start_probe, self._login)
        self._leased: dict[int, Entry] = {}  # Until their visits are saved.
        self._visiting: dict[asyncio.Task[None], Entry] = {}
        self._probes: set[asyncio.Task[None]] = set()
        self._finished: deque[Visit] = deque()  # For the next checkpoint.
        self._saving: list[Visit] = []  # In the checkpoint that is under way.
        self._fault: BaseException | None = None
        self._urgent = False  # The next checkpoint is due at once.
        self._cookie_version = 0
        self._reported_at = self._busy_at = time.time()

    def progress(self, *, wants_more: bool) -> FrontierProgress:
        if self._fault:
            raise self._fault
        self._give_back_unstarted(everything=not wants_more)
        self._saving, self._urgent = self._take_finished(), False
        progress = FrontierProgress(
            self._saving,
            pages=sum(entry.is_page for entry in self._leased.values()),
            wanted=self._wanted() if wants_more and not self._finished else None,
            identify=self._visitor.identify,
            exact_depth=self._exact_depth,
            links=self._visitor.take_link_report(),
            cookie_changes=self._visitor.jar.take_changes(),
            cookie_version=self._cookie_version,
            baselines=self._reader.take_baselines(),
            probes=self._reader.take_probes(),
            needs_probe=self._reader.needs_probe,
            login=self._login.report() if self._login else None,
        )
        self._reported_at = time.time()
        return progress

    def receive(self, checkpoint: Checkpoint) -> None:
        job, given = checkpoint.job, checkpoint.assignment
        for visit in self._saving:
            if visit.result:
                self._context.meter.count(f"pages {visit.result['outcome']}")
        if not job.active:
            return
        self._cookie_version = job.cookie_version
        self._urgent |= given.urgent
        self._visitor.jar.merge(given.new_cookies)
        if self._login:
            self._login.state = logins.state(job)
        self._visitor.receive(job)
        self._leased |= {entry.id: entry for entry in given.entries}
        for entry in given.entries:
            task = asyncio.create_task(self._run(entry))
            task.add_done_callback(self._note_fault)
            self._visiting[task] = entry
            if entry.crashes or not entry.is_page:
                self._limiter.put_first(task)
        self._reader.receive(checkpoint, Counter(entry.host for entry in self._visiting.values()))
        if self._context.suspect_reader is self and not self._has_suspect():
            self._context.suspect_reader = None

    def checkpoint_in(self) -> float:
        if self._urgent:
            return 0
        limiter, is_busy = self._limiter, len(self._visiting) > self._reader.held
        if self._finished:
            if limiter.waiting > len(self._finished) // 4:  # There are enough rows to go on with meanwhile.
                return _SAVE_SECONDS
            return EAGER / 2 if is_busy else 0
        if not is_busy:  # Only more rows can keep it going, or settle the replies that are held back.
            return 0 if self._visiting and self._busy_at < limiter.active_at else self._runner.poll_interval()
        return TICK

    def idle_until(self, *, draining: bool) -> float | None:
        now, job = time.time(), self._runner.job
        assert job
        if self._visiting or self._finished or self._probes or self._urgent:
            self._busy_at = now
        if self._finished or self._probes or self._urgent or any(map(self._limiter.started_at, self._visiting)):
            return None
        if draining:
            return now
        if self._visiting:  # None has started. If their hosts stay closed for long, the job slot is better freed.
            all_wait = self._limiter.waiting == len(self._visiting) and self._limiter.long_wait()
            return self._limiter.next_opening()[0] - HORIZON + 1 if all_wait else None
        wake_at = min((outage["probe_at"] for outage in job.outages.values()), default=now)
        return wake_at if now > self._busy_at + HORIZON else None

    async def aclose(self) -> None:
        tasks = [*self._visiting, *self._probes]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if self._context.suspect_reader is self:
            self._context.suspect_reader = None
        await self._visitor.close()

    async def _run(self, entry: Entry) -> None:
        task = asyncio.current_task()
        assert task
        visit = await self._visit(entry)
        self._finish(task, await self._reviewer.review(visit) if self._reviewer else visit)

    async def _visit(self, entry: Entry) -> Visit:
        if self._login and entry.role == "session":
            return await self._login.sign_in(entry)
        try:
            return await self._visitor.record(entry, await self._reader.read(entry))
        except SignedOut:
            if retry := retries.after_outage(entry):
                return Visit(entry, retry=retry)
            failure = PageError("login_required", "The session ended each time that this page was asked for")
        except Outage:
            if retry := retries.after_outage(entry):
                return Visit(entry, retry=retry)
            failure = PageError("site_unavailable", "The site broke down each time that this page was asked for")
        except PageError as error:
            timeout, was_healthy = self._reader.outage_timeout(entry), self._reader.has_been_healthy(entry.host)
            if retry := retries.plan(entry, error, timeout, was_healthy=was_healthy, may_defer=not self._exact_depth):
                return Visit(entry, retry=retry)
            failure = error
        except LonglineError:
            raise  # The database is away, or the job as a whole cannot go on.
        except Exception as error:  # A bug that one page meets must not cost the others.
            log.exception("Reading %s failed unexpectedly", entry.url)
            failure = PageError("internal_error", f"Longline failed with {type(error).__name__}; see its log")
        return await self._visitor.give_up(entry, failure)

    def _give_back_unstarted(self, *, everything: bool) -> None:
        """Return the rows that have made no request yet and cannot now: their host is down, or the session is over."""
        down, is_signed_out = self._reader.down, self._login and not self._login.has_session
        for task, entry in list(self._visiting.items()):
            must_wait = entry.host in down or (is_signed_out and entry.role != "session")
            if (must_wait or everything) and not self._limiter.started_at(task):
                task.cancel()
                self._finish(task, Visit(entry, retry=retries.untried(entry)))

    def _finish(self, task: asyncio.Task[None], visit: Visit) -> None:
        del self._visiting[task]
        self._finished.append(visit)
        self._urgent |= bool(visit.entry.crashes) or not visit.entry.is_page
        self._runner.notify()

    def _start_probe(self, probe: Awaitable[None]) -> None:
        task = asyncio.ensure_future(probe)
        self._probes.add(task)
        task.add_done_callback(self._end_probe)

    def _end_probe(self, task: asyncio.Task[None]) -> None:
        self._probes.discard(task)
        self._urgent = True
        self._note_fault(task)
        self._runner.notify()

    def _note_fault(self, task: asyncio.Task[None]) -> None:
        """A task that fails must end the lease, or its row would stay leased for good."""
        if not task.cancelled() and task.exception():
            self._fault, self._urgent = task.exception(), True
            self._runner.notify()

    def _take_finished(self) -> list[Visit]:
        """The visits for this checkpoint, in order. The links of a long sitemap or index are saved in parts."""
        batch, room = list[Visit](), _MOST_LINKS
        while self._finished and room > 0:
            visit = self._finished[0]
            if len(visit.links) > (_MOST_LINKS if visit.result else room):
                part, visit.links = visit.links[:room], visit.links[room:]
                return [*batch, Visit(visit.entry, links=part, root=visit.root, unfinished=True)]
            batch.append(self._finished.popleft())
            del self._leased[visit.entry.id]
            room -= len(visit.links)
        return batch

    def _wanted(self) -> Wanted:
        runner, context = self._runner, self._context
        share = -(-runner.concurrency // runner.invitations.workers)
        # Enough rows to last until the next checkpoint at the present rate, and half as many again.
        periods = min(_SAVE_SECONDS * runner.slowdown, 1) / max(time.time() - self._reported_at, EAGER / 2)
        ahead = min(_MOST_AHEAD, round(1.5 * len(self._saving) * min(2, periods)))
        # Rows that wait for a slow or paused host must not keep the other hosts waiting.
        stalled = self._limiter.stalled() if self._many_hosts else {}
        # Nor may replies that wait for a verdict or for extraction use up the rows that keep requests going.
        set_aside = self._reader.held + min(self._limiter.backlog, share) + sum(stalled.values())
        pages = min(share + ahead + set_aside, MOST_LEASED) - len(self._visiting)

        # Suspect rows were leased when a worker died. Reading one at a time shows which of them causes the crash.
        suspect = bool(runner.job and runner.job.crashes) and not context.suspect_reader
        if suspect:
            context.suspect_reader = self
        listing = all(entry.is_page for entry in self._leased.values())  # One sitemap at a time.
        return Wanted(pages, listing, suspect, list(stalled), ahead)

    def _has_suspect(self) -> bool:
        return any(entry.crashes for entry in self._leased.values())


def _visitor(runner: JobRunner, request: SiteRequest | ScrapeRequest) -> Visitor:
    if isinstance(request, SiteRequest):
        return SiteVisitor(runner, request)
    return KagiVisitor(runner, request) if request.via == "kagi" else ScrapeVisitor(runner, request)


def _outage_timeout(runner: JobRunner, request: SiteRequest | ScrapeRequest) -> float | None:
    """None where no outage is waited out: somebody is waiting for a few pages, or Kagi does the reading."""
    if isinstance(request, ScrapeRequest) and runner.job:
        is_short = (runner.job.max_pages or 0) <= SHORT_JOB and request.outage_timeout == OUTAGE_TIMEOUT
        if is_short or request.via == "kagi":
            return None
    return request.outage_timeout
