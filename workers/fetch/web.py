"""What a worker's jobs share for fetching (`Web`), and what each job has to itself (`Session`)."""

import hashlib
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

from multidict import CIMultiDict

from common.settings import Settings
from common.urls import origin_of
from models.requests.pages import PageRequest
from workers.document import Document
from workers.fetch.client import Client, Tls
from workers.fetch.dialer import Dialer
from workers.fetch.http import Http
from workers.fetch.redirects import Admit, follow
from workers.fetch.robots import Robots, RobotsCache

if TYPE_CHECKING:
    from workers.fetch.browser.pool import Browser


class Web:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.tls = Tls()
        self.robots = RobotsCache(settings.user_agent)
        self.browser: Browser | None = None

    def session(self, options: PageRequest, trusted: set[str] | None = None) -> "Session":
        return Session(self, options, trusted)

    def browser_status(self) -> dict[str, Any]:
        if self.browser:
            return self.browser.status()
        return {"running": False, "tabs": 0, "renders": 0, "memory_mb": 0}

    async def post(self, url: str, body: bytes, headers: Mapping[str, str], timeout: float) -> int:
        """Send a webhook, following no redirect, and give the reply's status."""
        sent = CIMultiDict({"User-Agent": self.settings.user_agent, "Accept": "*/*"})
        sent.update(headers)
        sent.popall("Content-Length", None)
        with closing(Client(Dialer(self.settings), self.tls)) as client:
            async with client.request(url, sent, timeout, body) as response:
                return response.status

    async def close(self) -> None:
        if self.browser:
            await self.browser.close()


class Session:
    """Shares no connection, cookie or browser context with another job."""

    def __init__(self, web: Web, options: PageRequest, trusted: set[str] | None) -> None:
        self._web = web
        self._http = Http(options, Dialer(web.settings, trusted, options.proxy), web.tls, web.settings.user_agent)
        self.jar = self._http.jar
        # Jobs share a robots.txt only if they would all have been given the same one. Credentials are hashed, since
        # the cache outlives the job. A job that signs in, or that may reach private hosts, shares with none.
        credentials = hashlib.sha256(ascii((options.headers, options.cookies, options.proxy)).encode()).digest()
        self._identity = (credentials, object() if trusted is not None or self.jar.signs_in else None)

    async def get(self, url: str, *, headers: Mapping[str, str] | None = None) -> Document:
        """One request over plain HTTP. Raises `Redirect` for a redirect. Every other status gives a document."""
        return await self._http.get(url, headers)

    async def render(self, url: str, *, admit: Admit | None = None, options: PageRequest | None = None) -> Document:
        """One page in the browser, as its settled DOM. Raises `Redirect` or `NotAPage`.

        `admit` is asked wherever the page goes by itself once it is shown. `options` replace the job's steps.
        """
        from workers.fetch.browser.pool import Browser  # Playwright is slow to import.

        self._web.browser = self._web.browser or Browser(self._web.settings)
        return await self._web.browser.render(self._http, url, admit, options or self._http.options)

    async def robots(self, url: str) -> Robots:
        """The rules of the site that `url` is on."""
        return await self._web.robots.get(origin_of(url), self._identity, partial(follow, request=self.get))

    def known_robots(self, url: str) -> Robots | None:
        """The same, if that takes no request."""
        return self._web.robots.known(origin_of(url), self._identity)

    def doubt_robots(self, host: str) -> None:
        """The host is in an outage. If it seemed to have no robots.txt, ask again before the next request."""
        for scheme in ("http", "https"):
            self._web.robots.forget_if_empty(f"{scheme}://{host}", self._identity)

    async def close(self) -> None:
        try:
            if self._web.browser:
                await self._web.browser.leave(self._http)
        finally:
            self._http.close()
