"""Tells a broken site from broken pages.

An error or a short page may be the site's answer to every URL, so it is held back until the host has proved to be
healthy. The proof is usually free: a different, good page whose request started later. Where that does not come, a
probe reads a page that was good before. If that is bad too, the host is in an outage, and nothing that was held back
counts. `models.store.crawl.outages` shares this between the job's workers.

A reply that only its own URL got is the business of `workers.scheduling.notices`.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from common.urls import mask
from models.errors import PageError, Skipped
from models.store.crawl.outages import Failure, Reason
from workers.extract.signin import Audience
from workers.scheduling.baseline import Baseline, section_of
from workers.scheduling.notices import Notices
from workers.scheduling.traits import ReplyTraits

_RUN = 3  # Doubtful replies in a row that start a probe.
_LONGEST_RUN = 64  # A section of broken pages costs one probe for this many.
_REFUSALS = ("http_403", "http_429", "challenge")

Probe = Callable[[str], Awaitable[ReplyTraits]]
Spawn = Callable[[Awaitable[None]], None]


class Outage(Exception):
    """The reply says nothing of its page, which must be read again when the host is back."""


@dataclass(slots=True)
class _Held:
    """A reply that waits to hear whether its host was healthy."""

    reply: ReplyTraits
    needs_probe: bool  # If no good page follows it.
    counts_to_run: bool
    verdict: asyncio.Future[None] = field(default_factory=lambda: asyncio.get_running_loop().create_future())
    since: float = field(default_factory=time.monotonic)


class HostHealth:
    """One host, as one job sees it on this worker."""

    def __init__(self, spawn: Spawn, probe: Probe, *, has_credentials: bool) -> None:
        self.baseline, self.notices = Baseline(), Notices()
        self.failure: Failure | None = None  # Set while it is in an outage.
        self.has_news = False  # A probe has found, confirmed or ended an outage, and no checkpoint has saved that.
        self.held: list[_Held] = []
        self._spawn, self._probe, self._has_credentials = spawn, probe, has_credentials
        self._probing = False
        self._run_length = _RUN  # The held replies that start a probe. Each false alarm doubles it.
        self._recovered_at = 0.0

    @property
    def waiting(self) -> int:
        """The replies that wait for a verdict, their own or that of one like them. They make no request meanwhile."""
        return len(self.held) + self.notices.waiting

    @property
    def needs_probe(self) -> bool:
        return self._probing or any(held.needs_probe for held in self.held)

    def set_failure(self, failure: Failure | None) -> None:
        """Begin or end an outage."""
        if self.failure and not failure:
            self._recovered_at, self._run_length = time.monotonic(), _RUN
        self.failure = failure
        if failure:
            self.notices.add(failure.signatures)
            for held in self.held:
                if not held.verdict.done():
                    held.verdict.set_exception(Outage)
            self.held = []

    # Holding replies back.

    def doubts(self, reply: ReplyTraits) -> bool:
        """Whether a reply is to be read again, even if the host proves healthy."""
        return self.notices.needs_second_read(reply, self.baseline.good)

    async def confirm_page(self, reply: ReplyTraits, started_at: float) -> None:
        """Wait until the host is known to have been healthy when it gave this page, or raise `Outage`."""
        notices = self.notices
        notices.count(reply)
        needs_probe = self.doubts(reply) or notices.is_common(reply) or self._lacks_session(reply)
        may_be_notice = needs_probe or reply.is_notice_like or notices.is_repeated(reply)
        if not needs_probe:
            self._release_before(reply, started_at)
        if may_be_notice and self.baseline.good:
            self.check_no_outage_since(started_at)
            await self._hold(_Held(reply, needs_probe, counts_to_run=needs_probe))

    async def confirm_error(self, reply: ReplyTraits, started_at: float, *, is_final: bool, is_page: bool) -> None:
        """The same for an error. It `is_final` if it would be stored. Only those of pages add up to a run."""
        assert reply.error
        if not self.baseline.good:
            return
        self.check_no_outage_since(started_at)
        is_everyday = (reply.is_gone and not is_page) or (isinstance(reply.error, Skipped) and not reply.is_sign_in)
        await self._hold(_Held(reply, is_final and (reply.has_changed or not is_everyday), counts_to_run=is_page))

    def review(self, seconds: float) -> None:
        """Probe for the replies that have waited this long, or let them count. 0 means that no more will come."""
        cutoff = time.monotonic() - seconds
        if self._probing or not any(held.since <= cutoff for held in self.held):
            return
        if self._needs_probe(is_last=not seconds):
            self.start_probe()
        else:
            self._release(lambda held: held.since <= cutoff)

    def _needs_probe(self, *, is_last: bool) -> bool:
        errors = [held for held in self.held if held.reply.error]
        pages = [held.reply for held in self.held if not held.reply.error]
        if any(held.needs_probe for held in self.held) or any(map(self.doubts, pages)):
            return True
        # While more requests are under way, one error may be the first of a run that comes slowly.
        if sum(held.counts_to_run for held in errors) >= (_RUN if is_last else 1):
            return True
        if not pages:  # If the start page leads nowhere, the whole crawl depends on its sitemap.
            return len(self.baseline.good) == 1 and not any(held.counts_to_run or held.reply.is_gone for held in errors)
        return len({page.signature for page in pages}) < len(pages)

    def check_no_outage_since(self, started_at: float) -> None:
        """Raises `Outage` if a request that started then may have met one."""
        if self.failure or started_at < self._recovered_at:
            raise Outage

    async def _hold(self, held: _Held) -> None:
        self.held.append(held)
        if sum(other.counts_to_run for other in self.held) >= self._run_length:
            self.start_probe()
        try:
            await held.verdict
        except asyncio.CancelledError:
            self.held = [other for other in self.held if other is not held]
            raise

    def _release_before(self, good: ReplyTraits, started_at: float) -> None:
        """A good page shows that the host was healthy after the replies that came before its request."""

        def is_cleared(held: _Held) -> bool:
            may_be_public = self._asks_for_login(held.reply) and good.audience != Audience.MEMBER
            return held.since <= started_at and held.reply.signature != good.signature and not may_be_public

        self._release(is_cleared)

    def _release(self, is_cleared: Callable[[_Held], bool]) -> None:
        for held in self.held:
            if is_cleared(held) and not held.verdict.done():
                held.verdict.set_result(None)
        self.held = [held for held in self.held if not held.verdict.done()]

    def _asks_for_login(self, reply: ReplyTraits) -> bool:
        return self._has_credentials and reply.is_sign_in

    def _lacks_session(self, reply: ReplyTraits) -> bool:
        """Whether it may be what the site shows to the public, which gives no other sign that a login has ended."""
        return self._has_credentials and reply.audience < self.baseline.audience

    # Probing.

    def start_probe(self) -> None:
        if not self._probing:
            self._probing = True
            self._spawn(self._probe_and_settle())

    async def _probe_and_settle(self) -> None:
        began = time.monotonic()
        try:
            failure = await self._read_good_pages()
        finally:
            self._probing = False
        self.has_news = self.has_news or bool(failure or self.failure)
        self._run_length = _RUN if failure else min(2 * self._run_length, _LONGEST_RUN)
        self.set_failure(failure)
        self._release(lambda held: held.since <= began)

    async def _read_good_pages(self) -> Failure | None:
        """None if the host is healthy. A page that is still good shows that, unless the login is in question."""
        sections = {section_of(held.reply.url) for held in self.held if self._asks_for_login(held.reply)}
        if self._has_credentials and self.failure and self.failure.reason == "login_required":
            sections = set(self.baseline.by_section)  # The replies that showed which one it was are gone.
        bad: list[ReplyTraits] = []
        passable: list[ReplyTraits] = []  # Not bad, but no proof either.
        for page in self._pages_to_probe(sections):
            # A cache may keep the front page alive, so it is asked only if the others may just have been removed.
            if page == self.baseline.good[0] and not all(reply.is_gone for reply in bad):
                break
            reply = await self._probe(page.url)
            if self._lacks_session(reply) and _is_public_version(page, reply):
                return Failure(
                    "login_required", f"{mask(page.url)} is now shown as to a visitor who has not signed in", [], 0
                )
            # Numbers that another good page has too may be part of the layout, and so of a notice.
            if reply.is_variant_of(page) and sum(other.numbers == page.numbers for other in self.baseline.good) == 1:
                reply = reply._replace(signature=page.signature)
            if any(other.signature == reply.signature != page.signature for other in passable):
                return _failure([*bad, reply])  # Two good pages have changed into the same one.
            if self._has_gone_bad(page, reply):
                bad.append(reply)
                if reply.is_sign_in:
                    return _failure(bad)
            elif sections or (reply.is_notice_like and reply.signature != page.signature):
                passable.append(reply)
            else:
                return None
        return _failure(bad) if bad and not passable else None

    def _pages_to_probe(self, sections: set[str]) -> list[ReplyTraits]:
        """The latest first, after a page from each of the `sections` that now ask for a login."""
        neighbours = [page for section, page in self.baseline.by_section.items() if section in sections]
        pages = [page for page in neighbours if page not in self.baseline.good] + self.baseline.good[::-1]
        # A page that is in doubt itself proves nothing, nor does one that looks like it.
        in_doubt = {mark for held in self.held for mark in (held.reply.url, held.reply.signature)}
        return [page for page in pages if page.url not in in_doubt and page.signature not in in_doubt]

    def _has_gone_bad(self, before: ReplyTraits, reply: ReplyTraits) -> bool:
        if reply.error or reply.signature == before.signature:
            return bool(reply.error)
        is_like_held = any(held.reply.signature == reply.signature for held in self.held)
        return (
            is_like_held
            or reply in self.notices
            or (self._lacks_session(reply) and not self._lacks_session(before))
            or (before.fits_url and not reply.fits_url and reply.title != before.title)
            or (reply.is_sign_in and not before.is_sign_in)
            or (reply.is_dead_end and not before.is_dead_end)
            or (reply.is_short and not before.is_short)
        )


def notice_error(reply: ReplyTraits, *, has_credentials: bool = True) -> PageError:
    if reply.is_sign_in:
        kind = PageError if has_credentials else Skipped  # Without them, a page that needs a login is no fault.
        return kind("login_required", "The site gives a sign-in form in place of the page")
    return PageError("error_page", "The site gives one and the same short page for many URLs", retryable=True)


def _is_public_version(before: ReplyTraits, reply: ReplyTraits) -> bool:
    """Whether a page has stopped offering to sign out, or begun to offer to sign in. A notice is another page."""
    is_same_page = not reply.error and (reply.title == before.title or not reply.is_notice_like)
    return reply.audience < before.audience and is_same_page


def _failure(bad: list[ReplyTraits]) -> Failure:
    reply = next((reply for reply in bad if reply.is_sign_in), bad[0])
    error = reply.error or notice_error(reply)
    reason: Reason = "blocked" if error.code in _REFUSALS else "site_unavailable"
    signatures = {other.signature for other in bad if not other.error}
    return Failure("login_required" if reply.is_sign_in else reason, error.message, list(signatures), 0)
