"""robots.txt: what it allows, and a worker's memory of it."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Hashable, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from weakref import WeakValueDictionary

from cachetools import LRUCache, TLRUCache, cached
from protego import Protego

from common import limits
from models.errors import PageError
from workers.document import Document
from workers.fetch import redirects

_RULE_BYTES = 512 * 1024  # RFC 9309 lets a crawler stop reading after 500 KiB.
_KEEP_SECONDS = 600
_KEEP_FAILURE_SECONDS = 1  # Enough to answer the pages that were waiting, and not their retries.
_KEEP_BYTES = 32 * limits.MIB
_ENTRY_BYTES = 1_000
_PARSED_BYTES = 4 * limits.MIB  # Of text. Its rules take sixteen times the room, so fewer are kept.


@cached(LRUCache(_PARSED_BYTES, getsizeof=lambda parsed: parsed[1]))
def _parsed(text: str) -> tuple[Protego, int]:
    return Protego.parse(text), len(text) + _ENTRY_BYTES


def _rules(text: str) -> Protego:
    return _parsed(text)[0]


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date, capped."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return min(float(value), limits.BACKOFF_SECONDS)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(value):
            return min(max(mktime_tz(date) - time.time(), 0), limits.BACKOFF_SECONDS)
    return None


class Robots:
    def __init__(self, url: str, text: str, user_agent: str) -> None:
        self.text = text
        # Only product tokens count: a group for "crawler" is not ours because our comment has that word.
        self._agent = " ".join(re.findall(r"[\w-]+(?=/)", user_agent)) or user_agent
        self.delay: float = 0
        self.sitemaps: list[str] = []
        if text:
            delay = _rules(text).crawl_delay(self._agent) or 0
            self.delay = min(delay, limits.CRAWL_DELAY_SECONDS) if delay > 0 else 0
            for sitemap in _rules(text).sitemaps:
                with suppress(PageError):
                    self.sitemaps.append(redirects.target(url, sitemap))

    def allows(self, url: str) -> bool:
        return not self.text or _rules(self.text).can_fetch(url.partition("#")[0], self._agent)


class RobotsCache:
    def __init__(self, user_agent: str) -> None:
        self._agent = user_agent
        self._known = TLRUCache[Hashable, Robots | PageError](_KEEP_BYTES, ttu=_expiry, getsizeof=_size)
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def known(self, origin: str, identity: Hashable) -> Robots | None:
        answer = self._known.get((origin, identity))
        return answer if isinstance(answer, Robots) else None

    async def get(self, origin: str, identity: Hashable, fetch: Callable[[str], Awaitable[Document]]) -> Robots:
        """Callers share an answer only if they have the same `identity`."""
        key = (origin, identity)
        async with self._locks.setdefault(key, asyncio.Lock()):
            if not (answer := self._known.get(key)):
                answer = self._known[key] = await self._fetch(f"{origin}/robots.txt", fetch)
        if isinstance(answer, Robots):
            return answer
        raise _copy(answer)

    async def _fetch(self, url: str, fetch: Callable[[str], Awaitable[Document]]) -> Robots | PageError:
        try:
            return self._parse(await fetch(url))
        except PageError as error:
            no_file = error.code in ("too_many_redirects", "bad_redirect", "too_large")
            return Robots(url, "", self._agent) if no_file else _copy(error)

    def _parse(self, reply: Document) -> Robots:
        status = reply.status_code
        if status == 429 or status >= 500:
            raise PageError(
                "robots_unavailable",
                f"robots.txt answered {status}, so the site's rules are unknown.",
                status_code=status,
                retryable=True,
                retry_after=retry_after(reply.headers),
            )
        assert isinstance(reply.body, bytes)
        text = reply.body[:_RULE_BYTES].decode("utf-8-sig", "replace") if status < 300 else ""
        return Robots(reply.url, text, self._agent)


def _expiry(_: Hashable, answer: Robots | PageError, now: float) -> float:
    return now + (_KEEP_SECONDS if isinstance(answer, Robots) else _KEEP_FAILURE_SECONDS)


def _size(answer: Robots | PageError) -> int:
    return _ENTRY_BYTES + (len(answer.text) if isinstance(answer, Robots) else 0)


def _copy(error: PageError) -> PageError:
    """Without its traceback, which would keep a job's secrets alive."""
    return PageError(
        error.code,
        error.message,
        status_code=error.status_code,
        retryable=error.retryable,
        retry_after=error.retry_after,
    )
