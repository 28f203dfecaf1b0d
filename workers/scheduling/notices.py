"""Tells a host's notices from its short pages, by reading the doubtful ones again.

An outage can be over before it is probed, and a rate limit may meet a single request. Real pages repeat themselves, and
such notices do not. A kind of page that has repeated itself a few times is no longer doubted, so a healthy site gets
only a few more requests.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from cachetools import LRUCache

from workers.scheduling.traits import ReplyTraits

_MANY = 3  # URLs with the same short page, which make it a likely notice.
_SECOND_READS = 3  # For each signature, and for each form.
_ALIKE_READS = (2, 4)  # That it takes to believe a suspect reply: usually, and after any sign of a notice.
_REMEMBERED = 2_000  # Signatures.


class Notices:
    """What one job has learned of one host's replies."""

    def __init__(self) -> None:
        self._urls: LRUCache[str, set[str]] = LRUCache(_REMEMBERED)  # By signature: the first few that gave it.
        self._known: LRUCache[str, bool] = LRUCache(_REMEMBERED)  # The signatures of notices.
        self._repeats: LRUCache[str, int] = LRUCache(_REMEMBERED)  # How often a signature has come at a second read.
        self._second_reads: Counter[str] = Counter()  # By form, since the last notice.
        self._is_unsteady = False  # A second read has shown a reply to be a passing one.

    def __contains__(self, reply: ReplyTraits) -> bool:
        """Whether the host is known to give this reply in place of its pages."""
        return reply.signature in self._known

    def add(self, signatures: Iterable[str]) -> None:
        for signature in signatures:
            self._known[signature] = True
            self._second_reads.clear()

    def count(self, page: ReplyTraits) -> None:
        if len(urls := self._urls.setdefault(page.signature, set())) < _MANY:
            urls.add(page.url)

    def is_repeated(self, page: ReplyTraits) -> bool:
        """Whether another URL has given the same page."""
        return len(self._urls.get(page.signature, ())) > 1

    def is_common(self, page: ReplyTraits) -> bool:
        """Whether so many URLs have given it that it may be the host's answer to all of them."""
        is_proven = self._repeats.get(page.signature, 0) >= _SECOND_READS
        return page in self or (len(self._urls.get(page.signature, ())) >= _MANY and not is_proven)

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
            return self._repeats.get(reply.signature, 0) < _SECOND_READS
        return self._second_reads[reply.form] < _SECOND_READS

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
            # Where replies differ, either may be the notice.
            if repeats + 1 < _ALIKE_READS[self._is_unsteady or bool(others) or self.is_repeated(last)]:
                return False
            self._repeats[last.signature] = self._repeats.get(last.signature, 0) + repeats
        if last.is_sign_in and len(self._urls.get(last.signature, ())) >= _MANY:
            self.add([last.signature])
        if others and not last.error:
            self._is_unsteady = True
            self.add(reply.signature for reply in others if not reply.error)
        return True
