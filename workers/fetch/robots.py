"""robots.txt: what it allows, and a worker's cache of it."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Hashable, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache, cached
from protego import Protego

from common import limits
from models.errors import PageError
from workers.document import Document
from workers.fetch import redirects

_RULE_BYTES = 512 * 1024  # RFC 9309 lets a crawler stop reading after 500 KiB.
_KEEP_SECONDS = 600
_KEEP_STALE_SECONDS = 60
_KEEP_FAILURE_SECONDS = 1  # Enough to answer the pages that were waiting, and not their retries.
_KEEP_BYTES = 32 * limits.MIB
_ENTRY_BYTES = 1_000
_PARSED_BYTES = 4 * limits.MIB  # Of text. Parsed rules take sixteen times as much memory, so fewer are kept.
_VERSIONED_AGENT = re.compile(r"^([ \t]*user-?agent[ \t]*:[ \t]*[\w-]+)/[^\r\n]*", re.I | re.M)
_DIRECTIVE = re.compile(r"(?:^|[\r\n])[ \t]*(?:\w*allow|disal+ow|crawl.?delay|site-?map)[ \t]*[:/]", re.I)


@cached(LRUCache(_PARSED_BYTES, getsizeof=lambda parsed: parsed[1]))
def _parsed(text: str) -> tuple[Protego, int]:
    # RFC 9309 matches a group by its product token, so `User-agent: Longline/0.1.0` is for every version.
    return Protego.parse(_VERSIONED_AGENT.sub(r"\1", text)), len(text) + _ENTRY_BYTES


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
    def __init__(self, url: str, text: str, user_agent: str, *, was_web_page: bool = False) -> None:
        self.text = text
        self.was_web_page = was_web_page  # The site gave one in its place, and so may give it for every URL.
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


class _Entry(NamedTuple):
    answer: Robots | PageError
    expires: float
    text: str  # Of the last real robots.txt, which outlives `answer`.


class RobotsCache:
    """Callers share an answer only if they have the same `identity`."""

    def __init__(self, user_agent: str) -> None:
        self._agent = user_agent
        self._entries = LRUCache[Hashable, _Entry](_KEEP_BYTES, getsizeof=lambda entry: _ENTRY_BYTES + len(entry.text))
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def known(self, origin: str, identity: Hashable) -> Robots | None:
        entry = self._entries.get((origin, identity))
        return entry.answer if entry and isinstance(entry.answer, Robots) and entry.expires > time.monotonic() else None

    def forget_if_empty(self, origin: str, identity: Hashable) -> None:
        if (entry := self._entries.get((origin, identity))) and not entry.text:
            del self._entries[origin, identity]

    async def get(self, origin: str, identity: Hashable, fetch: Callable[[str], Awaitable[Document]]) -> Robots:
        key = (origin, identity)
        async with self._locks.setdefault(key, asyncio.Lock()):
            entry = self._entries.get(key)
            if not entry or entry.expires <= time.monotonic():
                entry = self._entries[key] = await self._fetch(
                    f"{origin}/robots.txt", fetch, entry.text if entry else ""
                )
        if isinstance(entry.answer, Robots):
            return entry.answer
        raise _copy(entry.answer)

    async def _fetch(self, url: str, fetch: Callable[[str], Awaitable[Document]], last_text: str) -> _Entry:
        try:
            reply = await fetch(url)
            url, text = reply.url, _text_of(reply)
            was_web_page = text is None and reply.status_code == 200
        except PageError as error:
            if error.code not in ("too_many_redirects", "bad_redirect", "too_large"):
                return _Entry(_copy(error), time.monotonic() + _KEEP_FAILURE_SECONDS, last_text)
            text, was_web_page = None, False
        seconds = _KEEP_STALE_SECONDS if text is None and last_text else _KEEP_SECONDS
        text = last_text if text is None else text
        return _Entry(Robots(url, text, self._agent, was_web_page=was_web_page), time.monotonic() + seconds, text)


def _text_of(reply: Document) -> str | None:
    """None for a reply that a broken site would give for any URL, such as a 403 or a notice: it withdraws no rules."""
    status = reply.status_code
    if status == 429 or status >= 500:
        raise PageError(
            "robots_unavailable",
            f"robots.txt answered {status}, so the site's rules are unknown.",
            status_code=status,
            retryable=True,
            retry_after=retry_after(reply.headers),
        )
    if status >= 300:
        return "" if status in (404, 410) else None
    assert isinstance(reply.body, bytes)
    text = reply.body[:_RULE_BYTES].decode("utf-8-sig", "replace")
    is_only_comments = all(line.lstrip()[:1] in ("", "#") for line in text.splitlines())
    return text if _DIRECTIVE.search(text) or (is_only_comments and "html" not in reply.content_type) else None


def _copy(error: PageError) -> PageError:
    """Without its traceback, which would keep a job's secrets alive."""
    return PageError(
        error.code,
        error.message,
        status_code=error.status_code,
        retryable=error.retryable,
        retry_after=error.retry_after,
    )
