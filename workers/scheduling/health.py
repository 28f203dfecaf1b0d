"""Tells a broken site from broken pages.

An error or a short page may be the site's answer to every URL, so it is held back until the host has proved to be
healthy. The proof is usually free: a different, good page whose request started later. Where that does not come, a
probe reads a page that was good before. If that is bad too, the host is in an outage, and nothing that was held back
counts. `models.store.outages` shares this between the job's workers.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from models.errors import PageError, Skipped
from models.store.outages import Failure, Reason
from workers.scheduling.replies import Reply

_ALIKE = 3  # Replies that make a run of failures, or make a short page a likely notice.
_LONGEST_RUN = 64  # A section of broken pages costs one probe for this many.
_SAMPLE = 10  # Pages that show what is usual on a host.
_RARE = 0.02
_REMEMBERED = 2_000
_GONE = ("http_404", "http_410")
_REFUSALS = ("http_403", "http_429", "challenge")

Probe = Callable[[str], Awaitable[Reply]]


class Outage(Exception):
    """The reply says nothing of its page, which must be read again when the host is back."""


@dataclass(slots=True)
class _Held:
    reply: Reply
    needs_proof: bool  # It is unusual enough for a probe, even alone.
    in_run: bool
    verdict: asyncio.Future[None] = field(default_factory=lambda: asyncio.get_running_loop().create_future())
    since: float = field(default_factory=time.monotonic)


@dataclass(slots=True)
class Baseline:
    """What a host was like while it was healthy."""

    good: list[Any] = field(default_factory=list)  # The first, second and latest page: URL, signature, is_dead_end.
    pages: int = 0
    slight: int = 0
    dead_ends: int = 0

    def add(self, reply: Reply) -> None:
        self.pages += 1
        self.slight += reply.is_slight
        self.dead_ends += reply.is_dead_end
        if not reply.is_sign_in:
            others = [page for page in self.good if page[0] != reply.url]
            self.good = [*others[:2], [reply.url, reply.signature, reply.is_dead_end]]

    def is_rare(self, count: int) -> bool:
        return self.pages >= _SAMPLE and count < _RARE * self.pages


class HostHealth:
    """One host, as one job sees it on this worker."""

    def __init__(self, baseline: Baseline, spawn: Callable[[Awaitable[None]], None], probe: Probe) -> None:
        self.baseline = baseline
        self.failure: Failure | None = None  # Set while it is in an outage.
        self.has_news = False  # A probe has found, confirmed or ended an outage.
        self.held: list[_Held] = []
        self._spawn, self._probe = spawn, probe
        self._probing = False
        self._run = _ALIKE
        self._recovered_at = 0.0
        self._seen: LRUCache[str, int] = LRUCache(_REMEMBERED)
        self._is_notice: LRUCache[str, bool] = LRUCache(_REMEMBERED)  # By signature, where that is settled.

    def set_failure(self, failure: Failure | None) -> None:
        """Begin or end an outage."""
        if self.failure and not failure:
            self._recovered_at = time.monotonic()
        self.failure = failure
        if failure:
            self._is_notice.update(dict.fromkeys(failure.signatures, True))
            self._settle(lambda _: True, Outage)

    async def confirm(self, reply: Reply, started_at: float, *, is_final: bool = False, in_run: bool = True) -> None:
        """Wait until the host is known to have been healthy when it gave this reply, or raise `Outage`.

        `is_final` is for an error that would be stored. Errors that are not `in_run` never add up to an outage.
        """
        if not self.baseline.good:
            return
        if not reply.error:
            seen = self._seen[reply.signature] = self._seen.get(reply.signature, 0) + 1
            if self._is_usual(reply) or not (reply.is_slight or seen > 1 or self.is_notice(reply)):
                return self._vouch(reply, started_at)
        if self.failure or started_at < self._recovered_at:
            raise Outage
        if reply.error:
            is_everyday = reply.error.code in _GONE or (isinstance(reply.error, Skipped) and not reply.is_sign_in)
            needs_proof = is_final and (reply.has_changed or not is_everyday)
        else:
            is_unusual = reply.is_slight and (reply.has_changed or self.baseline.is_rare(self.baseline.slight))
            needs_proof = is_unusual or seen >= _ALIKE or self.doubts(reply)
            if not needs_proof:
                self._vouch(reply, started_at)
        held = _Held(reply, needs_proof, in_run and (bool(reply.error) or needs_proof))
        self.held.append(held)
        if sum(other.in_run for other in self.held) >= self._run:
            self.check()
        try:
            await held.verdict
        finally:
            self.held = [other for other in self.held if not other.verdict.done()]

    def doubts(self, reply: Reply) -> bool:
        """Whether a page looks so much like a notice that it should be read again, even from a healthy host."""
        if not reply.is_slight or self._is_usual(reply):
            return False
        is_repeated = self._seen.get(reply.signature, 0) >= _ALIKE or self.is_notice(reply)
        return is_repeated or (reply.is_dead_end and self.baseline.is_rare(self.baseline.dead_ends))

    def compare(self, first: Reply, second: Reply) -> None:
        """Learn from reading a page twice. Real pages repeat themselves, and a passing notice does not."""
        is_wall = first.is_sign_in and self._seen.get(first.signature, 0) >= _ALIKE
        self._is_notice[first.signature] = self.is_notice(first) or is_wall or first.signature != second.signature

    def is_notice(self, reply: Reply) -> bool:
        return self._is_notice.get(reply.signature, False)

    def review(self, seconds: float) -> None:
        """Deal with the replies that have waited this long for proof. 0 means that the host has no more requests."""
        cutoff = time.monotonic() - seconds
        if self._probing or not any(held.since <= cutoff for held in self.held):
            return
        errors = sum(held.in_run and bool(held.reply.error) for held in self.held)
        pages = [held.reply for held in self.held if not held.reply.error]
        # While the host has more requests, one error may be the first of a run that comes slowly.
        is_run = errors >= (1 if seconds else _ALIKE)
        has_twins = self.baseline.pages >= _SAMPLE and len({page.signature for page in pages}) < len(pages)
        if is_run or has_twins or any(held.needs_proof for held in self.held) or any(map(self.doubts, pages)):
            self.check()
        else:
            self._settle(lambda held: held.since <= cutoff)

    def check(self) -> None:
        """Start a probe, unless one is under way."""
        if not self._probing:
            self._probing = True
            self._spawn(self._check())

    async def _check(self) -> None:
        began = time.monotonic()
        try:
            failure = await self._read_good_pages()
        finally:
            self._probing = False
        self.has_news = self.has_news or bool(failure or self.failure)
        self._run = _ALIKE if failure else min(2 * self._run, _LONGEST_RUN)
        self.set_failure(failure)
        self._settle(lambda held: held.since <= began)

    async def _read_good_pages(self) -> Failure | None:
        """None if one of them is still good. The first page comes last, since a cache may keep a front page alive."""
        # A page that is in doubt proves nothing, nor does one that looks like it.
        doubted = {mark for held in self.held for mark in (held.reply.url, held.reply.signature)}
        first, *others = self.baseline.good or [None]
        bad: list[Reply] = []
        for page in (*reversed(others), first):
            is_enough = page is first and any(not reply.error or reply.error.code not in _GONE for reply in bad)
            if not page or doubted.intersection(page[:2]) or is_enough:
                continue
            reply = await self._probe(page[0])
            if not self._has_gone_bad(reply, *page[1:]):
                if not any(other.is_sign_in for other in bad):  # A public page says nothing of a login.
                    return None
            else:
                bad.append(reply)
        return _failure(bad) if bad else None

    def _has_gone_bad(self, reply: Reply, signature: str, was_dead_end: bool) -> bool:
        if reply.error or reply.signature == signature:
            return bool(reply.error)
        is_like_others = self.is_notice(reply) or any(held.reply.signature == reply.signature for held in self.held)
        return is_like_others or reply.is_sign_in or (reply.is_dead_end and not was_dead_end)

    def _is_usual(self, reply: Reply) -> bool:
        known = self._is_notice.get(reply.signature)
        return known is False or (
            known is None and all(first[1] == reply.signature for first in self.baseline.good[:1])
        )

    def _vouch(self, reply: Reply, started_at: float) -> None:
        """A good page shows that the host was healthy after the replies that came before its request."""
        self._settle(lambda held: held.since <= started_at and held.reply.signature != reply.signature)

    def _settle(self, which: Callable[[_Held], bool], verdict: type[Outage] | None = None) -> None:
        for held in self.held:
            if which(held) and not held.verdict.done():
                held.verdict.set_exception(verdict) if verdict else held.verdict.set_result(None)
        self.held = [held for held in self.held if not held.verdict.done()]


def notice_error(reply: Reply) -> PageError:
    if reply.is_sign_in:
        return PageError("login_required", "The site gives a sign-in form in place of the page")
    return PageError("error_page", "The site gives one and the same short page for many URLs", retryable=True)


def _failure(bad: list[Reply]) -> Failure:
    reply = next((reply for reply in bad if reply.is_sign_in), bad[0])
    error = reply.error or notice_error(reply)
    reason: Reason = "blocked" if error.code in _REFUSALS else "site_unavailable"
    signatures = {other.signature for other in bad if not other.error}
    return Failure("login_required" if reply.is_sign_in else reason, error.message, list(signatures), 0)
