"""Reads a job's URLs, and passes on only the replies of hosts that were healthy. See `workers.scheduling.health`."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Container
from functools import partial
from typing import Any, NamedTuple

from models.errors import PageError, Skipped, Unavailable
from models.store.crawl.frontier import NO_HOST, Entry, host_key
from models.store.crawl.outages import Failure
from models.store.scheduling.checkpoints import Checkpoint
from workers.crawl import evidence
from workers.crawl.login import Login, SignedOut
from workers.crawl.visitor import Reading, Visitor
from workers.extract.signin import Audience
from workers.scheduling import retries
from workers.scheduling.baseline import Baseline
from workers.scheduling.health import HostHealth, Outage, Spawn, notice_error
from workers.scheduling.limiter import HostLimiter
from workers.scheduling.traits import ReplyTraits, place_of

_LOGIN_SECONDS = 1  # A login does not come back by itself, so one more probe is enough.
_HOLD_SECONDS = 2  # How long a held reply waits for a good page, beyond the time that the host takes for one.
_MOST_READS = 8  # Of a URL whose replies are doubtful.
_MOST_DIFFERENT = 2  # A page and a notice. With more, the page differs each time.
# Linked pages that show a host's first page to be a notice, by being the same. A menu may begin with its aliases.
_FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 2, 10
_HOSTS = 1_000  # Past this, the health of idle hosts is forgotten.


class _Attempt(NamedTuple):
    outcome: Reading | PageError
    reply: ReplyTraits | None  # None if it says nothing of the host's health.


class CheckedReader:
    def __init__(
        self, visitor: Visitor, limiter: HostLimiter, outage_timeout: float | None, spawn: Spawn, login: Login | None
    ) -> None:
        """With no `outage_timeout`, nothing is checked and every reply counts. `spawn` runs a probe as a task."""
        self._visitor, self._limiter, self._outage_timeout, self._spawn = visitor, limiter, outage_timeout, spawn
        self._login = login
        self._hosts: dict[str, HostHealth] = {}
        self._stored: dict[str, Any] = {}  # The baselines in the job's row.
        self._updated: set[str] = set()  # Hosts whose baseline has changed since the last checkpoint.

    @property
    def held(self) -> int:
        """The replies that wait for a verdict."""
        return sum(health.waiting for health in self._hosts.values())

    @property
    def needs_probe(self) -> bool:
        return any(health.needs_probe for health in self._hosts.values())

    @property
    def down(self) -> set[str]:
        return {host for host, health in self._hosts.items() if health.failure}

    def outage_timeout(self, entry: Entry) -> float:
        """How long this URL is worth waiting for."""
        return 0 if self._visitor.fails_at_once(entry) else self._outage_timeout or 0

    def has_been_healthy(self, host: str) -> bool:
        return bool(self._health(host).baseline.good)

    async def read(self, entry: Entry) -> Reading:
        """Raises `Outage` if the host is broken, and `PageError` if the page is."""
        if self._outage_timeout is None:
            return await self._read(entry)
        if entry.crashes:  # Its worker may have cached a notice, and died before the verdict.
            await self._visitor.uncache(entry.url)
        health = self._health(entry.host)
        outcome, reply = first = await self._attempt(entry, health)
        if reply and entry.role != "guess" and health.doubts(reply):
            async with health.notices.lock(reply):
                if health.doubts(reply) and reply not in health.notices:
                    outcome, reply = await self._read_again(entry, health, first)
            if reply and reply is first.reply and reply in health.notices:
                outcome, reply = await self._read_again(entry, health, first)
        if isinstance(outcome, PageError):
            raise outcome
        if reply and reply in health.notices:
            await self._uncache(entry, outcome)
            raise notice_error(reply, has_credentials=self._visitor.has_credentials)
        self._remember(entry, outcome)
        return outcome

    async def _read_again(self, entry: Entry, health: HostHealth, first: _Attempt) -> _Attempt:
        """Read a URL until one of its replies can be believed. Of a page that differs each time, the last counts."""
        assert first.reply
        attempt, replies, is_first_of_host = first, [first.reply], not health.baseline.good
        health.notices.begin_second_read(first.reply)
        if isinstance(first.outcome, Reading) and is_first_of_host:
            await self._check_first_page(entry, first.outcome, first.reply)
        while len(replies) < _MOST_READS:
            await self._uncache(entry, attempt.outcome)
            signatures = [reply.signature for reply in replies if reply not in health.notices]
            attempt = await self._attempt(entry, health, signatures)
            if is_first_of_host and isinstance(attempt.outcome, PageError) and isinstance(first.outcome, Reading):
                return first  # The host may have just broken down, which only this page can show.
            if not attempt.reply or health.notices.settles(replies := [*replies, attempt.reply], health.baseline.good):
                break
            if attempt.reply.is_sign_in and attempt.reply in health.notices:
                break  # Unlike other notices, it does not pass.
            if len({reply.signature for reply in replies if reply not in health.notices}) > _MOST_DIFFERENT:
                break
        return attempt

    async def _check_first_page(self, entry: Entry, reading: Reading, reply: ReplyTraits) -> None:
        """No earlier page can show that the host is healthy, so ask whether those that it links to differ from it."""
        urls = [url for url in self._visitor.next_pages(entry, reading) if place_of(url) != place_of(reading.url)]
        if len(urls) < _FEWEST_NEIGHBOURS or _leads_on(reading):
            return
        for url in urls[:_MOST_NEIGHBOURS]:
            if (await self._probe(url)).content != reply.content:
                return
        await self._uncache(entry, reading)
        raise notice_error(reply, has_credentials=self._visitor.has_credentials)

    async def _attempt(self, entry: Entry, health: HostHealth, confirmed: Container[str] = ()) -> _Attempt:
        """Read the URL once, and wait until its host is known to have been healthy.

        `confirmed` holds the signatures of the URL's earlier replies, for which that is known already.
        """
        outcome: Reading | PageError
        began = time.monotonic()
        try:
            outcome = await self._read(entry)
        except PageError as error:
            outcome = error
        started_at = self._limiter.started_at(asyncio.current_task()) or time.monotonic()
        try:
            if outcome.url not in (None, entry.url):  # The redirect may be an outage's, even if its target came after.
                health.check_no_outage_since(began)
            reply = await self._traits(entry, outcome)
            if reply and reply.signature not in confirmed:
                await self._confirm(entry, reply, health, started_at)
            return _Attempt(outcome, reply)
        except (Outage, asyncio.CancelledError):  # A resumed job must not find a notice in the cache.
            with contextlib.suppress(Unavailable):
                await self._uncache(entry, outcome)
            raise

    async def _traits(self, entry: Entry, outcome: Reading | PageError) -> ReplyTraits | None:
        if isinstance(outcome, Reading):
            if outcome.is_cached or not (reply := outcome.reply):
                return None
            is_start = self._visitor.fails_at_once(entry)
            return reply._replace(fits_url=self._fits_start(outcome, reply)) if is_start else reply
        if not self._may_be_outage(entry, outcome):
            return None
        return ReplyTraits.of_error(entry.url, outcome)._replace(has_changed=await self._visitor.knew(entry.url))

    def _fits_start(self, reading: Reading, reply: ReplyTraits) -> bool:
        """A start URL seldom names its page. But that page leads on to others, and is not served for robots.txt too."""
        if not (reading.document and reading.fields and (reply.is_short or reply.is_dead_end)):
            return True
        if reply.is_redirected and self._visitor.jar:  # It may be a link that signs in, and works only once.
            return True
        if (robots := self._visitor.fetcher.session.known_robots(reading.url)) and robots.was_web_page:
            return False
        return reply.fits_url or _leads_on(reading)

    async def _confirm(self, entry: Entry, reply: ReplyTraits, health: HostHealth, started_at: float) -> None:
        if not (error := reply.error):
            return await health.confirm_page(reply, started_at)
        would_be_stored = entry.role != "guess" or error.retryable  # A guessed sitemap that is absent leaves no result.
        is_final = would_be_stored and retries.backoff(error, entry.attempts) is None
        await health.confirm_error(reply, started_at, is_final=is_final, is_page=entry.is_page)

    def _may_be_outage(self, entry: Entry, error: PageError) -> bool:
        was_not_redirected = error.url in (None, entry.url)
        is_our_own_rule = isinstance(error, Skipped) and was_not_redirected and error.code != "login_required"
        is_our_own_fault = error.code.startswith("browser_")
        is_first_retry_after = error.retry_after is not None and not entry.attempts  # The limiter waits that out.
        return not (is_our_own_rule or is_our_own_fault or is_first_retry_after or self._visitor.fails_at_once(entry))

    async def _read(self, entry: Entry) -> Reading:
        """Also pauses a host that asks for it."""
        try:
            return await self._read_signed_in(entry)
        except PageError as error:
            # Some sites answer 503 for any path that they lack, and a guess at a sitemap must not pause those.
            may_pause = entry.role != "guess" or error.status_code == 429
            if may_pause and (seconds := retries.host_pause(error, entry.attempts)):
                self._limiter.pause(error.url or entry.url, seconds, overloaded=not entry.attempts)
            raise

    async def _read_signed_in(self, entry: Entry) -> Reading:
        read = partial(self._visitor.read, entry)
        return await (self._login.guard(read) if self._login and entry.host != NO_HOST else read())

    async def _probe(self, url: str) -> ReplyTraits:
        entry = Entry(id=0, url=url, host=host_key(url), depth=0, role="page", level=0, attempts=0, crashes=0)
        good = ReplyTraits(url, signature=url, audience=Audience.MEMBER)
        self._limiter.put_first(asyncio.current_task())
        await self._visitor.uncache(url)
        try:
            reading = await self._read_signed_in(entry)
            if reading.is_cached:  # It redirects to a page that is in the cache.
                await self._uncache(entry, reading)
                reading = await self._read_signed_in(entry)
        except SignedOut:  # Signing in again waits for the site, if that is still broken.
            return good
        except PageError as error:
            await self._uncache(entry, error)
            if error.retry_after:
                self._limiter.pause(url, error.retry_after, overloaded=False)
            return ReplyTraits.of_error(url, error)
        await self._uncache(entry, reading)
        return reading.reply or good

    async def _uncache(self, entry: Entry, outcome: Reading | PageError) -> None:
        """Keep a doubtful reply out of the cache, which stores a redirect and its target separately."""
        for url in {entry.url, outcome.url or entry.url}:
            await self._visitor.uncache(url)

    def _remember(self, entry: Entry, reading: Reading) -> None:
        """Add a good page to its host's baseline."""
        if not (reply := reading.reply):
            return
        replies = [reply]
        if self._visitor.fails_at_once(entry) and reading.url != entry.url and reading.fields:
            # The crawl goes on where its start URL led, which is often another host, such as the one with `www`.
            landed = ReplyTraits.of_page(reading.url, reading.fields, reading.links)
            replies.append(landed._replace(is_sign_in=reply.is_sign_in))
        for host, good in {host_key(good.url): good for good in replies}.items():
            self._health(host).baseline.add(good, has_credentials=self._visitor.has_credentials)
            self._updated.add(host)

    def _health(self, host: str) -> HostHealth:
        if not (health := self._hosts.get(host)):
            health = HostHealth(self._spawn, self._probe, has_credentials=self._visitor.has_credentials)
            self._hosts[host] = health
        if not health.baseline.good and host in self._stored:  # Another worker may have had the only good pages.
            health.baseline = Baseline.from_json(self._stored[host])
        return health

    # The exchange with the job's other workers, at each checkpoint.

    def take_baselines(self) -> dict[str, Any]:
        hosts, self._updated = self._updated | self.down, set()
        return {host: self._health(host).baseline.to_json() for host in hosts}

    def take_probes(self) -> dict[str, Failure | None]:
        """What probes have found: each host's failure, or None if it has recovered."""
        probes = {}
        for host, health in self._hosts.items():
            if health.has_news:
                health.has_news, failure = False, health.failure
                is_signed_out = failure and failure.reason == "login_required" and self._visitor.is_signed_in
                timeout = _LOGIN_SECONDS if is_signed_out else self._outage_timeout or 0
                probes[host] = failure and failure._replace(timeout=timeout)
        return probes

    def receive(self, checkpoint: Checkpoint, in_progress: Counter[str]) -> None:
        """`in_progress` counts this worker's visits, by host."""
        job = checkpoint.job
        self._stored = job.baselines
        if len(self._hosts) > _HOSTS:
            busy = self._updated | self.down | in_progress.keys()
            self._hosts = {host: health for host, health in self._hosts.items() if host in busy}
        for host in {*job.outages, *in_progress}:
            self._health(host)
        for host in job.outages:
            self._visitor.fetcher.session.doubt_robots(host)
        for host, health in self._hosts.items():
            if not health.has_news:
                outage = job.outages.get(host)
                health.set_failure(Failure(*(outage[name] for name in Failure._fields)) if outage else None)
            if host in checkpoint.assignment.probes:
                health.start_probe()
            # Another worker may be about to report an outage, of which this one has had only a single reply.
            # A probe would find that outage itself, and workers that each need one must not wait for one another.
            is_last = in_progress[host] <= health.waiting and (health.needs_probe or not checkpoint.others_are_busy)
            health.review(0 if is_last else _HOLD_SECONDS + self._limiter.pace(host))


def _leads_on(reading: Reading) -> bool:
    document, fields = reading.document, reading.fields
    return bool(document and fields and evidence.leads_on(document, fields.get("markdown")))
