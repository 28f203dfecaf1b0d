"""robots.txt: what it allows, and a worker's memory of it."""

import asyncio
import re
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from weakref import WeakValueDictionary

from protego import Protego

from models import limits
from models.errors import PageError
from workers.document import Document
from workers.fetch import redirects

_RULE_BYTES = 512 * 1024  # RFC 9309 lets a crawler stop reading after 500 KiB.
_KEEP_SECONDS = 600
_KEEP_FAILURE_SECONDS = 1  # Enough to answer the pages that were waiting, and not their retries.
_KEEP_ORIGINS = 1_000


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
        self._rules = Protego.parse(text) if text else None
        # Only product tokens count: a group for "crawler" is not ours because our comment has that word.
        self._agent = " ".join(re.findall(r"[\w-]+(?=/)", user_agent)) or user_agent
        self.delay: float = 0
        self.sitemaps: list[str] = []
        if self._rules:
            delay = self._rules.crawl_delay(self._agent) or 0
            self.delay = min(delay, limits.CRAWL_DELAY_SECONDS) if delay > 0 else 0
            for sitemap in self._rules.sitemaps:
                with suppress(PageError):
                    self.sitemaps.append(redirects.target(url, sitemap))

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(url.partition("#")[0], self._agent)


class RobotsCache:
    def __init__(self, user_agent: str) -> None:
        self._agent = user_agent
        self._known: OrderedDict[Hashable, tuple[float, Robots | PageError]] = OrderedDict()
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def get(self, origin: str, identity: Hashable, fetch: Callable[[str], Awaitable[Document]]) -> Robots:
        """Callers share an answer only if they have the same `identity`."""
        key = (origin, identity)
        if not (answer := self._recall(key)):
            async with self._locks.setdefault(key, asyncio.Lock()):
                answer = self._recall(key) or await self._learn(key, f"{origin}/robots.txt", fetch)
        if isinstance(answer, Robots):
            return answer
        raise PageError(
            answer.code,
            answer.message,
            status_code=answer.status_code,
            retryable=answer.retryable,
            retry_after=answer.retry_after,
        )

    def _recall(self, key: Hashable) -> Robots | PageError | None:
        expires, answer = self._known.get(key, (0, None))
        return answer if expires > time.monotonic() else None

    async def _learn(self, key: Hashable, url: str, fetch: Callable[[str], Awaitable[Document]]) -> Robots | PageError:
        answer: Robots | PageError
        try:
            answer = self._parse(await fetch(url))
        except PageError as error:
            no_file = error.code in ("too_many_redirects", "bad_redirect", "too_large")
            answer = Robots(url, "", self._agent) if no_file else error
        seconds = _KEEP_SECONDS if isinstance(answer, Robots) else _KEEP_FAILURE_SECONDS
        self._known[key] = (time.monotonic() + seconds, answer)
        self._known.move_to_end(key)
        if len(self._known) > _KEEP_ORIGINS:
            self._known.popitem(last=False)
        return answer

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
