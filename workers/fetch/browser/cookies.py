"""Keeps the cookies of a browser context and of the job's jar in step."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from playwright.async_api import CDPSession, Error

from common.urls import origin_of
from models.store.crawl.cookies import Cookie, Key
from workers.fetch.browser.chromium import best_effort
from workers.fetch.jar import FOREVER, Jar, domains_for, pair, port_of

_LATEST = 50  # Domains, beside the page's own, that it may redirect to or call. Chromium has no room for all.


class CookieSync:
    """Speaks the DevTools protocol, since Playwright's cookies lack the port that set them."""

    def __init__(self, jar: Jar) -> None:
        self.jar = jar
        self._synced: dict[Key, Cookie] = {}  # The jar's cookies, as they were when the browser last had the same.
        self._refused: dict[Key, Cookie] = {}
        self._lock = asyncio.Lock()

    @asynccontextmanager
    async def around_load(self, cdp: CDPSession, url: str) -> AsyncIterator[None]:
        """A page load that fails, or that turns out to be for plain HTTP, may have received cookies too."""
        await best_effort(self._to_browser(cdp, url))
        try:
            yield
        except Exception:
            await best_effort(self._to_jar(cdp, url))
            raise
        await best_effort(self._to_jar(cdp, url))

    async def withheld(self, cdp: CDPSession, url: str) -> set[str]:
        """The `name=value` pairs that Chromium would send to this URL although they are bound to another origin."""
        cookies = map(self._from_browser, (await cdp.send("Network.getCookies", {"urls": [url]}))["cookies"])
        return {pair(cookie) for cookie in cookies if not self.jar.may_send(cookie, origin_of(url))}

    async def _to_browser(self, cdp: CDPSession, url: str) -> None:
        if self._unsynced(url):
            async with self._lock:
                await self._add(cdp, self._unsynced(url))

    async def _add(self, cdp: CDPSession, cookies: list[Cookie]) -> None:
        try:
            await cdp.send("Network.setCookies", {"cookies": list(map(_for_browser, cookies))})
        except Error:  # One cookie that Chromium refuses fails the whole call.
            if len(cookies) == 1:
                self._refused[cookies[0].key] = cookies[0]
            else:
                for cookie in cookies:
                    await self._add(cdp, [cookie])
        else:
            self._synced |= {cookie.key: cookie for cookie in cookies}

    async def _to_jar(self, cdp: CDPSession, url: str) -> None:
        async with self._lock:
            listed = (await cdp.send("Network.getAllCookies"))["cookies"]
            found = (self._from_browser(fields) for fields in listed if not fields.get("partitionKey"))
            present, near = {cookie.key: cookie for cookie in found}, self._near(url)
            for key in self._synced.keys() - present.keys():
                if key[0] not in near:  # Chromium may only have run out of room.
                    del self._synced[key]
                elif self._synced[key].expires > time.time():
                    self._synced[key] = self.jar.put(self._synced[key]._replace(value="", expires=0))
            for key, cookie in present.items():
                old = self._synced.get(key)
                if not old or cookie.value != old.value or cookie.expires > old.expires + 1:
                    self._synced[key] = self.jar.put(cookie)

    def _unsynced(self, url: str) -> list[Cookie]:
        near = self.jar.of(self._near(url))
        return [c for c in near if c not in (self._synced.get(c.key), self._refused.get(c.key))]

    def _near(self, url: str) -> dict[str, None]:
        return dict.fromkeys([*domains_for(url), *self.jar.latest_domains(_LATEST)])

    def _from_browser(self, fields: dict[str, Any]) -> Cookie:
        return Cookie(
            domain=fields["domain"],
            path=fields["path"],
            name=fields["name"],
            value=fields["value"],
            expires=fields["expires"] if fields["expires"] > 0 else FOREVER,
            secure=fields["secure"],
            http_only=fields["httpOnly"],
            same_site=fields.get("sameSite", "Lax"),
            origin=self.jar.binding(fields["domain"], fields["sourcePort"]),
        )


def _for_browser(cookie: Cookie) -> dict[str, Any]:
    return {
        "domain": cookie.domain,
        "path": cookie.path,
        "name": cookie.name,
        "value": cookie.value,
        "expires": cookie.expires or 1,
        "secure": cookie.secure,
        "httpOnly": cookie.http_only,
        "sameSite": cookie.same_site,
        "sourcePort": port_of(cookie.origin) if cookie.origin else -1,
    }
