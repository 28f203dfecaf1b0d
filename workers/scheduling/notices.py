"""Tells a host's notices from its short pages, by reading the doubtful ones again.

An outage can be over before it is probed, and a rate limit may meet a single request. Real pages repeat themselves, and
such notices do not. A kind of page that has repeated itself a few times is no longer doubted, so a healthy site gets
only a few more requests.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from cachetools import LRUCache

from workers.scheduling.traits import ReplyTraits

_MANY = 3  # URLs with the same short page, which make it a likely notice.
_SECOND_READS = 3  # That it takes to trust a signature or a form, or one reply if there is a sign of notices.
_PAIRS = 6  # Second reads of a form, after which its pages are trusted even if two URLs give them.
_REMEMBERED = 2_000  # Signatures.


class Notices:
    """What one job has learned of one host's replies."""

    def __init__(self) -> None:
        self.waiting = 0  # Replies that wait for `lock`.
        self._urls: LRUCache[str, set[str]] = LRUCache(_REMEMBERED)  # By signature: the first few that gave it.
        self._known: LRUCache[str, bool] = LRUCache(_REMEMBERED)  # The signatures of notices.
        self._repeats: LRUCache[str, int] = LRUCache(_REMEMBERED)  # How often a signature has come at a second read.
        self._second_reads: Counter[str] = Counter()  # By form, since the last notice.
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._is_unsteady = False  # A second read has shown a reply to be a passing one.

    def __contains__(self, reply: ReplyTraits) -> bool:
        """Whether the host is known to give this reply in place of its pages."""
        return reply.signature in self._known

    def add(self, signatures: Iterable[str]) -> None:
        for signature in signatures:
            self._known[signature] = True
            self._second_reads.clear()

    def count(self, page: ReplyTraits) -> None:
        for key in (page.signature, _sign_in_key(page)) if page.is_sign_in else (page.signature,):
            if len(urls := self._urls.setdefault(key, set())) < _MANY:
                urls.add(page.url)

    def is_repeated(self, page: ReplyTraits) -> bool:
        """Whether another URL has given the same page."""
        return len(self._urls.get(page.signature, ())) > 1

    def is_common(self, page: ReplyTraits) -> bool:
        """Whether so many URLs have given it that it may be the host's answer to all of them."""
        return page in self or (len(self._urls.get(page.signature, ())) >= _MANY and not self._is_proven(page))

    def _is_proven(self, page: ReplyTraits) -> bool:
        """Whether it has come again so often that it is real. Once is enough for a page that fits its URL."""
        return self._repeats.get(page.signature, 0) >= (1 if page.fits_url else _SECOND_READS)

    def is_suspect(self, reply: ReplyTraits, good: Sequence[ReplyTraits]) -> bool:
        """Whether a reply may be a passing one. `good` holds pages that the host gave while it was healthy."""
        if reply.error or not reply.is_notice_like:
            return reply.is_gone
        is_familiar = reply.fits_url or any(map(reply.resembles, good))
        return self.is_common(reply) or reply.has_changed or not is_familiar

    def needs_second_read(self, reply: ReplyTraits, good: Sequence[ReplyTraits]) -> bool:
        if not self.is_suspect(reply, good):
            return False
        if reply.error or self.is_common(reply):
            return True
        if self.is_repeated(reply):
            return not self._is_proven(reply) and self._second_reads[reply.form] < _PAIRS
        return self._second_reads[reply.form] < _SECOND_READS

    @asynccontextmanager
    async def lock(self, reply: ReplyTraits) -> AsyncIterator[None]:
        """Of the URLs that gave one page, one at a time is read again, since what it shows may hold for the others."""
        lock = self._locks.setdefault(reply.url if reply.error else reply.signature, asyncio.Lock())
        self.waiting += 1
        try:
            await lock.acquire()
        finally:
            self.waiting -= 1
        try:
            yield
        finally:
            lock.release()

    def begin_second_read(self, reply: ReplyTraits) -> None:
        self._second_reads[reply.form] += 1

    def settles(self, replies: Sequence[ReplyTraits], good: Sequence[ReplyTraits]) -> bool:
        """Whether the last of the replies that one URL gave is to be believed. If so, the others were notices."""
        last = replies[-1]
        if last in self:
            return False
        others = [reply for reply in replies if reply.signature != last.signature]
        repeats = len(replies) - len(others) - 1
        if self.is_suspect(last, good):
            has_sign_of_notice = self._is_unsteady or others or (self.is_repeated(last) and not last.fits_url)
            if repeats < (_SECOND_READS if has_sign_of_notice else 1):
                return False
            self._repeats[last.signature] = self._repeats.get(last.signature, 0) + repeats
        if last.is_sign_in and len(self._urls.get(_sign_in_key(last), ())) >= _MANY:
            self.add([last.signature])
        if others and not last.error:
            self._is_unsteady = True
            self.add(reply.signature for reply in others if not (reply.error or reply.is_variant_of(last)))
        return True


def _sign_in_key(page: ReplyTraits) -> str:
    """A sign-in form is the same for each URL. Real pages with a sign-in box at their side may differ in a number."""
    return page.signature + page.numbers
