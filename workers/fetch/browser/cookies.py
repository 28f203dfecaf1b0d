"""Keeps a browser context's cookies and the job's jar alike."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from playwright.async_api import BrowserContext, Error

from common.urls import origin_of
from models.store.cookies import Cookie, Key
from workers.fetch.browser.chromium import attempt
from workers.fetch.jar import FOREVER, Jar, domains_for

_LATEST = 50  # Domains, beside the page's own, that it may redirect to or call. Chromium has no room for all.


class Mirror:
    def __init__(self, jar: Jar) -> None:
        self._jar = jar
        self._held: dict[Key, Cookie] = {}  # The jar's cookies, as they were when the browser last had the same.
        self._refused: dict[Key, Cookie] = {}
        self._lock = asyncio.Lock()

    @asynccontextmanager
    async def shared(self, context: BrowserContext, url: str) -> AsyncIterator[None]:
        """Around a visit. One that fails, or turns out to be for plain HTTP, may have got cookies too."""
        await attempt(self._to_browser(context, url))
        try:
            yield
        except Exception:
            await attempt(self._to_jar(context, url))
            raise
        await attempt(self._to_jar(context, url))

    async def _to_browser(self, context: BrowserContext, url: str) -> None:
        if self._news(url):
            async with self._lock:
                await self._add(context, self._news(url))

    async def _add(self, context: BrowserContext, cookies: list[Cookie]) -> None:
        try:
            await context.add_cookies(list(map(_for_browser, cookies)))
        except Error:  # A cookie that Chromium refuses takes the rest with it.
            if len(cookies) == 1:
                self._refused[cookies[0].key] = cookies[0]
            else:
                for cookie in cookies:
                    await self._add(context, [cookie])
        else:
            self._held |= {cookie.key: cookie for cookie in cookies}

    async def _to_jar(self, context: BrowserContext, url: str) -> None:
        async with self._lock:
            found = (self._from_browser(fields, url) for fields in await context.cookies() if _is_plain(fields))
            present, near = {cookie.key: cookie for cookie in found}, self._near(url)
            for key in self._held.keys() - present.keys():
                if key[0] not in near:  # Chromium may only have run out of room.
                    del self._held[key]
                elif self._held[key].expires > time.time():
                    self._note(self._held[key]._replace(value="", expires=0))
            for key, cookie in present.items():
                old = self._held.get(key)
                if not old or cookie.value != old.value or cookie.expires > old.expires + 1:
                    self._note(cookie)

    def _news(self, url: str) -> list[Cookie]:
        near = self._jar.of(self._near(url))
        return [cookie for cookie in near if cookie not in (self._held.get(cookie.key), self._refused.get(cookie.key))]

    def _near(self, url: str) -> dict[str, None]:
        return dict.fromkeys([*domains_for(url), *self._jar.latest_domains(_LATEST)])

    def _note(self, cookie: Cookie) -> None:
        self._held[cookie.key] = cookie
        self._jar.put(cookie)

    def _from_browser(self, fields: Any, url: str) -> Cookie:
        """Chromium does not say who set a cookie, so one that reaches an origin with credentials is taken for its."""
        owners = [origin for origin in self._jar.private if fields["domain"] in domains_for(origin)]
        return Cookie(
            domain=fields["domain"],
            path=fields["path"],
            name=fields["name"],
            value=fields["value"],
            expires=fields["expires"] if fields["expires"] > 0 else FOREVER,
            secure=fields["secure"],
            http_only=fields["httpOnly"],
            same_site=fields.get("sameSite", "Lax"),
            origin=origin_of(url) if origin_of(url) in owners else min(owners, default=""),
        )


def _is_plain(fields: Any) -> bool:
    return bool(fields["name"]) and not fields.get("partitionKey")


def _for_browser(cookie: Cookie) -> Any:
    return {
        "domain": cookie.domain,
        "path": cookie.path,
        "name": cookie.name,
        "value": cookie.value,
        "expires": cookie.expires or 1,
        "secure": cookie.secure,
        "httpOnly": cookie.http_only,
        "sameSite": cookie.same_site,
    }
