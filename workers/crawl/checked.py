"""Reads a job's URLs so that nothing counts which a broken host said. See `workers.scheduling.health`."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from models.errors import PageError, Skipped
from models.store.frontier import NO_HOST, Entry, host_key
from models.store.locking import LockedJob
from models.store.outages import Failure
from workers.crawl.login import Login, SignedOut
from workers.crawl.visitor import Reading, Visitor
from workers.scheduling import retries
from workers.scheduling.health import Baseline, HostHealth, Outage, notice_error
from workers.scheduling.limiter import HostLimiter
from workers.scheduling.replies import Reply

_LOGIN_SECONDS = 1  # A login does not come back by itself, so one more probe is enough.
_PROOF_SECONDS = 2  # How long a reply waits for the next one to vouch for it, beyond what that should take.
_HOSTS = 1_000  # Past this, the health of idle hosts is forgotten.


class CheckedReader:
    def __init__(
        self,
        visitor: Visitor,
        limiter: HostLimiter,
        outage_timeout: float | None,
        spawn: Callable[[Awaitable[None]], None],
        login: Login | None,
    ) -> None:
        """With no `outage_timeout`, nothing is checked and every reply counts."""
        self._visitor, self._limiter, self._outage_timeout, self._spawn = visitor, limiter, outage_timeout, spawn
        self._login = login
        self._hosts: dict[str, HostHealth] = {}
        self._stored: dict[str, Any] = {}  # The baselines in the job's row.
        self._updated: set[str] = set()  # Hosts whose baseline has changed since the last checkpoint.

    @property
    def held(self) -> int:
        """The replies that wait for a verdict."""
        return sum(len(health.held) for health in self._hosts.values())

    @property
    def down(self) -> set[str]:
        return {host for host, health in self._hosts.items() if health.failure}

    def outage_timeout(self, entry: Entry) -> float:
        """How long this URL's host is worth waiting for: not at all, unless it has been healthy."""
        is_known = self._of(entry.host).baseline.good and not self._visitor.fails_at_once(entry)
        return (self._outage_timeout or 0) if is_known else 0

    async def read(self, entry: Entry) -> Reading:
        """Raises `Outage` if the host is broken, and `PageError` if the page is."""
        if self._outage_timeout is None:
            return await self._read(entry)
        health = self._of(entry.host)
        reading = await self._confirmed(entry, health)
        if (first := reading.reply) and health.doubts(first):
            await self._visitor.uncache(entry.url)
            reading = await self._confirmed(entry, health)
            health.compare(first, reading.reply or first)
        if reply := reading.reply:
            if health.is_notice(reply):
                await self._visitor.uncache(entry.url)
                raise notice_error(reply)
            health.baseline.add(reply)
            self._updated.add(entry.host)
        return reading

    async def _read_signed_in(self, entry: Entry) -> Reading:
        read = partial(self._visitor.read, entry)
        return await (self._login.guard(read) if self._login and entry.host != NO_HOST else read())

    async def _read(self, entry: Entry) -> Reading:
        try:
            return await self._read_signed_in(entry)
        except PageError as error:
            # Some sites answer 503 for any path that they lack, and a guess at a sitemap must not pause those.
            is_meant = entry.role != "guess" or error.status_code == 429
            if is_meant and (seconds := retries.host_pause(error, entry.attempts)):
                self._limiter.pause(error.url or entry.url, seconds, overloaded=not entry.attempts)
            raise

    async def _confirmed(self, entry: Entry, health: HostHealth) -> Reading:
        try:
            reading = await self._read(entry)
        except PageError as error:
            if self._may_be_outage(entry, error):
                reply = Reply.of_error(entry.url, error)._replace(has_changed=await self._visitor.knew(entry.url))
                is_final = retries.backoff(error, entry.attempts) is None and (entry.role != "guess" or error.retryable)
                await self._confirm(health, reply, is_final=is_final, in_run=entry.is_page)
            raise
        if reading.reply:
            await self._confirm(health, reading.reply)
        return reading

    async def _confirm(self, health: HostHealth, reply: Reply, **kind: bool) -> None:
        started_at = self._limiter.started_at(asyncio.current_task()) or time.monotonic()
        try:
            await health.confirm(reply, started_at, **kind)
        except Outage:
            await self._visitor.uncache(reply.url)
            raise

    def _may_be_outage(self, entry: Entry, error: PageError) -> bool:
        is_our_own_rule = (
            isinstance(error, Skipped) and error.url in (None, entry.url) and error.code != "login_required"
        )
        is_our_own_fault = error.code.startswith("browser_")
        is_first_request_to_wait = error.retry_after is not None and not entry.attempts
        return not (
            is_our_own_rule or is_our_own_fault or is_first_request_to_wait or self._visitor.fails_at_once(entry)
        )

    async def _probe(self, url: str) -> Reply:
        self._limiter.put_first(asyncio.current_task())
        await self._visitor.uncache(url)
        try:
            reading = await self._read_signed_in(Entry(0, url, host_key(url), 0, "page", 0, 0, 0))
        except SignedOut:  # Signing in again waits for the site, if that is still broken.
            return Reply(url, url, is_slight=False)
        except PageError as error:
            if error.retry_after:
                self._limiter.pause(url, error.retry_after, overloaded=False)
            return Reply.of_error(url, error)
        finally:
            await self._visitor.uncache(url)
        return reading.reply or Reply(url, url, is_slight=False)

    def _of(self, host: str) -> HostHealth:
        if host not in self._hosts:
            self._hosts[host] = HostHealth(Baseline(**self._stored.get(host, {})), self._spawn, self._probe)
        return self._hosts[host]

    # The exchange with the job's other workers.

    def take_baselines(self) -> dict[str, Any]:
        hosts, self._updated = self._updated | self.down, set()
        return {host: asdict(self._hosts[host].baseline) for host in hosts}

    def take_probes(self) -> dict[str, Failure | None]:
        probes = {}
        for host, health in self._hosts.items():
            if health.has_news:
                health.has_news, failure = False, health.failure
                is_logged_out = failure and failure.reason == "login_required" and self._visitor.is_signed_in
                timeout = _LOGIN_SECONDS if is_logged_out else self._outage_timeout or 0
                probes[host] = failure and failure._replace(timeout=timeout)
        return probes

    def receive(self, job: LockedJob, probes: list[str], in_progress: Counter[str]) -> None:
        """`in_progress` counts the visits that are under way, by host."""
        self._stored = job.baselines
        if len(self._hosts) > _HOSTS:
            busy = self._updated | self.down | in_progress.keys()
            self._hosts = {host: health for host, health in self._hosts.items() if host in busy}
        for host in job.outages:
            self._of(host)
            self._visitor.fetcher.session.doubt_robots(host)
        for host, health in self._hosts.items():
            if not health.has_news:
                outage = job.outages.get(host)
                health.set_failure(Failure(*(outage[name] for name in Failure._fields)) if outage else None)
            if host in probes:
                health.check()
            health.review(0 if in_progress[host] <= len(health.held) else _PROOF_SECONDS + self._limiter.pace(host))
