"""One job's use of the page cache."""

import base64
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from hashlib import blake2b
from typing import Any

import sqlalchemy as sa

from common.compression import compress, decompress
from common.urls.guard import Guard
from models.errors import PageError
from models.requests.pages import PageRequest
from models.store.crawl import cache
from workers.context import WorkerContext
from workers.document import Document
from workers.extract import is_challenge
from workers.fetch.jar import Jar
from workers.fetch.redirects import Redirect

_NOT_SHARED = re.compile(r"\b(?:private|no-store)\b", re.I)
_KEPT_HEADERS = ("etag", "last-modified", "content-language", "content-disposition", "refresh", "x-robots-tag")


def validators(headers: Mapping[str, str]) -> dict[str, str]:
    """The request headers that ask a site whether this reply still holds. They serve the cache and re-crawls."""
    pairs = (("If-None-Match", headers.get("etag")), ("If-Modified-Since", headers.get("last-modified")))
    return {name: value for name, value in pairs if value and value.isascii()}


class PageCache:
    def __init__(self, context: WorkerContext, options: PageRequest, trusted: set[str] | None, jar: Jar) -> None:
        self._context, self._options, self._jar = context, options, jar
        self._trusted = set[str]() if trusted is None else trusted
        self._public: set[str] = set()
        self._personal = bool(options.has_credentials or options.proxy or options.actions)

    async def load(
        self, url: str, render: bool, ask: Callable[[Mapping[str, str] | None], Awaitable[Document]]
    ) -> Document:
        """A stored reply that is young enough or still valid, or else the site's, which is then stored.

        Each URL has its own entry, so a redirect is stored as such, and raised again as `Redirect`.
        """
        if not await self._shareable():
            return await ask(None)
        db, cookies_before, had_cookies = self._context.db, len(self._jar), self._has_cookies(url, render)
        own, common = self._key(url, render, self._session), self._key(url, render)
        for key in (own,) if had_cookies else (own, common):
            if row := await db.read(cache.get, key):
                break
        if row and time.time() - row.stored_at <= self._options.max_age:
            return _restore(row)
        try:
            # A shell that has not changed says nothing of what its scripts will show.
            document = await ask(validators(row.head.get("headers", {})) if row and not render else None)
        except Redirect as redirect:
            # The cache keeps no cookies, so a redirect that may have set some must be asked for each time.
            if not self._jar and _may_share(redirect.headers):
                await self._put(common, {"redirect": redirect.url}, b"")
            raise
        if row and document.status_code == 304:
            await db.write(cache.refresh, key)
            return _restore(row)
        in_session = had_cookies or self._has_cookies(url, render) or self._has_cookies(document.url, render)
        # A crawl that got such a page from the cache would lack the cookies that its other pages need.
        opens_session = self._options.kind != "scrape" and (
            len(self._jar) > cookies_before or (in_session and url in self._options.start_urls())
        )
        if (
            document.status_code == 200
            and _may_share(document.headers)
            and not (opens_session or is_challenge(document))
        ):
            await self._put(own if in_session else common, *_pack(document))
        return document

    async def forget(self, url: str) -> None:
        keys = [self._key(url, render, session) for render in (False, True) for session in (b"", self._session)]
        await self._context.db.write(cache.forget, keys)

    async def _put(self, key: bytes, head: dict[str, Any], body: bytes) -> None:
        if await self._shareable():
            await self._context.db.write(cache.put, key, head, body)
            self._context.cache_grew = True

    def _has_cookies(self, url: str, render: bool) -> bool:
        """A page's scripts may get its text from any address."""
        return bool(self._jar if render else self._jar.for_request(url))

    async def _shareable(self) -> bool:
        """Whether any job could have fetched the same: no credentials, and no host that only this one may reach."""
        unchecked = not self._personal and len(self._trusted) > len(self._public)
        for host in self._trusted - self._public if unchecked else ():
            try:
                await Guard(self._context.settings.allow_hosts).resolve(host, 80)
                self._public.add(host)
            except PageError:
                self._personal = True
                break
        return not self._personal

    @cached_property
    def _session(self) -> bytes:
        """A start URL may be a link that logs in, so pages that came with cookies are for jobs that start alike."""
        return blake2b(f"{self._options.kind} {self._options.start_urls()}".encode()).digest()

    def _key(self, url: str, render: bool, session: bytes = b"") -> bytes:
        options = self._options
        manner = (options.wait_for, options.scroll, "screenshot" in options.formats) if render else None
        return blake2b(f"{url} {manner}".encode(), digest_size=20, key=session).digest()


def _may_share(headers: Mapping[str, str] | None) -> bool:
    """Whether the site lets a cache that serves several users keep this reply. Unknown headers count as a no."""
    if headers is None:
        return False
    lines = (value for name, value in headers.items() if name.lower() == "cache-control")
    return not _NOT_SHARED.search(",".join(lines)) and headers.get("vary", "").strip() != "*"


def _pack(document: Document) -> tuple[dict[str, Any], bytes]:
    body = document.body
    head = {
        "url": document.url,
        "content_type": _ascii(document.content_type),
        "charset": document.charset and _ascii(document.charset),
        "headers": {name: value for name in _KEPT_HEADERS if (value := document.headers.get(name)) and value.isascii()},
        "rendered": document.rendered,
        "is_text": isinstance(body, str),
        "screenshot": document.screenshot and base64.b64encode(document.screenshot).decode(),
    }
    return head, compress(body.encode(errors="replace") if isinstance(body, str) else body)


def _ascii(text: str) -> str:
    """A header's bytes that are not UTF-8 arrive as lone surrogates, which JSON cannot hold."""
    return text.encode("ascii", "replace").decode()


def _restore(row: sa.Row[Any]) -> Document:
    if "redirect" in row.head:
        raise Redirect(row.head["redirect"])
    head, body = dict(row.head), decompress(row.body)
    head["screenshot"] = head["screenshot"] and base64.b64decode(head["screenshot"])
    return Document(body=body.decode() if head.pop("is_text") else body, cached_at=row.stored_at, **head)
