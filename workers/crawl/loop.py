"""The crawl loop: keep every slot busy, and now and then take a turn at the database."""

import asyncio
import logging
import time
from contextlib import nullcontext
from typing import Any

import sqlalchemy as sa

from common.times import timestamp
from models.errors import PageError, Unavailable
from models.requests.crawl import ScrapeRequest, SiteRequest
from models.store import checkpoints, fleet
from models.store.checkpoints import Report, Turn, Visit
from models.store.frontier import LISTINGS, NO_HOST, Entry
from models.store.hosts import HORIZON, leaving_room
from models.store.locking import LockedJob
from models.store.sweep import REWAKE
from workers.context import WorkerContext
from workers.crawl import retries
from workers.crawl.lanes import Lanes
from workers.crawl.site import SiteVisitor
from workers.crawl.slot import Slot
from workers.crawl.visitor import KagiVisitor, ScrapeVisitor, Visitor
from workers.line import CROWD
from workers.reader import SLOT
from workers.shift import Shift

log = logging.getLogger(__name__)

_TICK = 0.25  # The longest time between turns, and so the time in which a cancel is noticed.
_BATCH = 0.1  # The longest that a finished page waits to be saved.
_EAGER = 0.005  # The shortest time between turns.
_LONGEST = 1.0  # On a crowded worker.
SHORT_JOB = 20  # Pages.
_MOST_AHEAD = 128
_MOST_LINKS = 20_000  # In one turn, which holds the job's lock and must end well within its lease.
_IDLE = 3.0  # Longer than the wait before any page's retry.


class CrawlShift(Shift):
    request: SiteRequest | ScrapeRequest

    def __init__(self, context: WorkerContext, row: sa.Row[Any]) -> None:
        super().__init__(context, row)
        many_hosts = isinstance(self.request, ScrapeRequest) or self.request.external or self.request.scope == "domain"
        self.lanes = Lanes(many_hosts)
        self.held: dict[int, Entry] = {}  # Leased and not saved yet.
        self.visits: list[Visit] = []
        self.open: dict[int, tuple[Slot, asyncio.Task[None]]] = {}  # Visits under way.
        self.outage: Exception | None = None
        self.turned_at = self.busy_at = self.wake_at = time.time()
        self.urgent, self.handing_over = True, False
        self.call_at, self.call_pause = 0.0, 0.2
        self.cookie_version = 0

    def _visitor(self) -> Visitor:
        if isinstance(self.request, SiteRequest):
            return SiteVisitor(self.context, self.request, self.trusted)
        if self.request.via == "kagi":
            return KagiVisitor(self.context, self.request)
        return ScrapeVisitor(self.context, self.request, self.trusted)

    async def work(self, job: LockedJob) -> None:
        self.visitor = self._visitor()
        try:
            await self._loop()
        finally:
            tasks = [task for _, task in self.open.values()]
            self.lanes.slots = 0
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            if self.context.probing is self:
                self.context.probing = None
            self.context.erased |= bool(self.cookie_version)
            await self.visitor.close()

    async def _loop(self) -> None:
        while True:
            if self.outage:
                raise self.outage
            now = time.time()
            if self.urgent or self.stopping or now >= self._turn_at():
                stopping = self.stopping
                if not await self._turn() or stopping or self._nothing_to_stay_for():
                    return
            self._start()
            now = time.time()
            self.wake_at = min(self._turn_at(), self.lanes.next_opening(now))
            await self.nap(0 if self.urgent else max(0.001, self.wake_at - now))

    def _turn_at(self) -> float:
        pause = _TICK
        if self.visits:
            stocked = self.lanes.waiting > len(self.visits) // 4
            pause = _BATCH if stocked else _EAGER if self.open else 0
        if self.handing_over or not self.open:  # Rows or slots are to change hands. Ask often at first.
            pause = min(pause, 2 * _EAGER + max(0, self.turned_at - self.busy_at) / 4)
        return self.turned_at + min(pause * self._patience(), _LONGEST)

    def _patience(self) -> float:
        """On a crowded worker, long jobs take fewer and larger turns. A short one never waits."""
        is_long = self.job and self.job.last_seq + min(self.job.queued, self.job.budget) > SHORT_JOB
        return max(1, self.context.line.jobs / 2) if is_long else 1

    def _nothing_to_stay_for(self) -> bool:
        now = time.time()
        if self.open or self.visits:
            return False
        if closed := self.lanes.closed(now):
            opens_at, host = closed
            self.leaving = {"wake_at": opens_at - HORIZON + 1, "waiting": {"host": host, "until": timestamp(opens_at)}}
            return True
        if now > self.until:
            self.leaving = {"wake_at": now + REWAKE}  # Its next slice is waiting for a seat.
            return True
        return not self.held and now > self.busy_at + _IDLE

    def _start(self) -> None:
        """Fill the free slots: with visits that go on, and with new ones while extraction keeps up."""
        going_on = time.time() < self.until and not self.stopping

        def welcome(entry: Entry) -> bool:
            if entry.id in self.open or (going_on and len(self.open) < 2 * self.lanes.slots):
                return True
            return any(slot.wanted for slot, _ in self.open.values())  # It may stand before one that goes on.

        for entry in self.lanes.startable(welcome):
            if entry.id in self.open:
                self.open[entry.id][0].grant()
            else:
                slot = Slot(entry, self.lanes, self._slot_changed)
                self.open[entry.id] = slot, asyncio.create_task(self._run(slot))

    def _slot_changed(self, slot: Slot) -> None:
        self._start()
        if slot.wanted and not slot.lane.running:  # No request will end and let it in, so it needs a turn.
            self.handing_over, self.busy_at = True, time.time()
            self.stir.set()

    async def _run(self, slot: Slot) -> None:
        entry = slot.entry
        SLOT.set(slot)
        try:
            if visit := await self._visit(slot):
                self.visits.append(visit)
        except Exception as error:  # It ends the shift, or this row would stay leased for good.
            self.outage, self.urgent = error, True
        slot.give_back()
        del self.open[entry.id]
        self.busy_at = time.time()
        self.urgent |= bool(entry.crashes) or entry.role in LISTINGS
        self._start()
        if self.urgent or self._turn_at() < self.wake_at:
            self.stir.set()

    async def _visit(self, slot: Slot) -> Visit | None:
        entry, lane, start = slot.entry, slot.lane, time.monotonic()
        try:
            if entry.role == "start":
                self.trust(entry.url)
            if lane.delay is None:
                lane.delay = 0 if entry.host == NO_HOST else await self.visitor.delay(entry.url)
                if lane.delay:  # So it needs a start time, like the rest.
                    self.lanes.add(entry, first=True)
                    self.urgent = True
                    return None
                self._start()
            visit = await self.visitor.visit(entry)
            lane.observe(time.monotonic() - start)
            return visit
        except PageError as error:
            if not (retry := retries.plan(entry, error)):
                return await self.visitor.give_up(entry, error)
            if not retry.whole_host or entry.host == NO_HOST:
                return Visit(entry, retry_in=retry.seconds)
            slot.lane.close(retry.seconds, overloaded=not entry.attempts)
            self.urgent = True
            return Visit(entry, retry_in=0)
        except Unavailable:
            raise
        except Exception as error:  # A bug that one page meets must not cost the others.
            log.exception("Reading %s failed unexpectedly", entry.url)
            message = f"Longline failed with {type(error).__name__}; see its log"
            return await self.visitor.give_up(entry, PageError("internal_error", message))

    async def _turn(self) -> bool:
        """False once there is nothing more to do here: the job has ended, or the hold is lost."""
        async with self.context.long_turns if self._patience() > 1 else nullcontext():
            report = self._report()
            turn = await self.context.db.write(checkpoints.take, report)
        self.turned_at = time.time()
        if not turn:
            return False
        self.job, self.cookie_version = turn.job, turn.job.cookie_version
        for visit in report.visits:
            if visit.result:
                self.context.meter.count(f"pages {visit.result['outcome']}")
        if not turn.job.active:
            return False
        self.visitor.jar.merge(turn.new_cookies)
        if turn.job.root:
            self.visitor.follow(turn.job.root)
        for entry in turn.entries:
            self.held[entry.id] = entry
            self.lanes.add(entry, first=bool(entry.crashes) or entry.role in LISTINGS)
        self.lanes.grant(turn.slots, turn.permits)
        due = min(self.request.concurrency // len(turn.crew), self.lanes.waiting + self.lanes.running)
        self.handing_over = not report.reserved <= turn.slots >= due
        if self.context.probing is self and not any(entry.crashes for entry in self.held.values()):
            self.context.probing = None
        self._start()
        await self._call_for_help(turn)
        return True

    def _batch(self) -> list[Visit]:
        """Take the visits for this turn, in order. A long sitemap goes in parts."""
        room = _MOST_LINKS
        for count, visit in enumerate(self.visits):
            if len(visit.links) > room and not visit.result:
                batch, self.visits = self.visits[:count], self.visits[count:]
                part, visit.links = visit.links[:room], visit.links[room:]
                return [*batch, Visit(visit.entry, links=part, root=visit.root, unfinished=True)]
            del self.held[visit.entry.id]
            if (room := room - len(visit.links)) <= 0:
                break
        else:
            count = len(self.visits)
        batch, self.visits = self.visits[: count + 1], self.visits[count + 1 :]
        return batch

    def _report(self) -> Report:
        now, visits = time.time(), self._batch()
        self.urgent = False
        listings = sum(entry.role in LISTINGS for entry in self.held.values())
        going_on = now < self.until and not self.stopping and not self.visits
        takes_suspect = (
            going_on and self.context.probing in (None, self) and not any(e.crashes for e in self.held.values())
        )
        if takes_suspect and self.job and self.job.crashes:
            self.context.probing = self
        # Enough rows to last until the next turn at the present rate, and half as many again.
        span = min(_BATCH * self._patience(), _LONGEST)
        ahead = min(_MOST_AHEAD, round(1.5 * len(visits) * min(2, span / max(now - self.turned_at, _EAGER))))
        allowance = self.context.settings.host_concurrency
        if self._patience() > 1:  # It would be slow to give way.
            allowance = leaving_room(allowance)
        return Report(
            job_id=self.job_id,
            lease_id=self.lease_id,
            since=self.since,
            visits=visits,
            pages=len(self.held) - listings,
            reserved=self.lanes.reserved,
            demands=self.lanes.demands(),
            concurrency=self.request.concurrency,
            host_allowance=allowance,
            ahead=ahead if going_on else None,
            exact_depth=getattr(self.request, "max_depth", None) is not None,
            takes_listing=going_on and not listings,
            takes_suspect=takes_suspect and self.context.probing is self,
            left_out={why: list(urls) for why, urls in self.visitor.left_out.items()},
            cookie_changes=self.visitor.jar.take_changes(),
            cookie_version=self.cookie_version,
        )

    async def _call_for_help(self, turn: Turn) -> None:
        """Bring in the workers that have time for this job, unless delays leave nothing for them to do."""
        if not turn.surplus or time.time() < self.call_at or all(lane.delay for lane in self.lanes.by_host.values()):
            return
        self.call_at, self.call_pause = time.time() + self.call_pause, min(1.5 * self.call_pause, 3)
        live = await self.context.db.read(fleet.live, self.context.settings.stack)
        room = max(CROWD, self.context.line.jobs // 2)
        absent = [worker.name for worker in live if worker.name not in turn.crew and worker.status["jobs"] < room]
        for worker in absent[: self.request.concurrency - len(turn.crew)]:
            self.context.queue.send(self.job_id, worker)
