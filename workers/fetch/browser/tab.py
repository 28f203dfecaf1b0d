"""A tab, and what it may request."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Protocol

from playwright.async_api import CDPSession, Error, Page, Request

from common.urls import origin_of
from models.requests.pages import PageRequest
from workers.fetch.browser.chromium import best_effort
from workers.fetch.browser.cookies import CookieSync
from workers.fetch.browser.egress import USER, ProxyAccount
from workers.fetch.browser.traffic import Traffic
from workers.fetch.http import credential_headers, merge_cookies

Event = dict[str, Any]

_ANSWER_SECONDS = 1

# Stands in for every image: were images to fail, pages would swap in their fallbacks and lose the real addresses.
_PIXEL = {
    "responseCode": 200,
    "responseHeaders": [{"name": "Content-Type", "value": "image/gif"}],
    "body": "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7",
}


class NavigationListener(Protocol):
    """Decides on the main frame's navigations, and hears of their failures."""

    async def may_request(self, url: str) -> bool: ...
    def may_show(self, status: int, headers: list[dict[str, str]]) -> bool: ...
    def navigation_failed(self, reason: str) -> None: ...
    def tab_lost(self) -> None: ...


class Tab:
    def __init__(
        self, page: Page, cdp: CDPSession, options: PageRequest, account: ProxyAccount, cookies: CookieSync
    ) -> None:
        self.page = page
        self.cdp = cdp
        self.account = account
        self.listener: NavigationListener | None = None
        self.loads = 0
        self.lost = False
        self.timer: asyncio.TimerHandle | None = None  # Runs while the tab is idle.
        self._pictures = "screenshot" in options.formats
        self._credentials = {o: credential_headers(options, o) for o in {*options.headers, *options.cookies}}
        self._cookies = cookies
        self._main_frame = ""
        self._challenged = ""
        self.traffic = Traffic(page, self._pictures)

    async def prepare(self) -> None:
        self.page.on("crash", self._lose)
        self.page.on("close", self._lose)
        self.page.on("popup", _close_popup)
        self.page.on("requestfailed", self._failed)
        self.cdp.on("Fetch.requestPaused", self._paused)
        self.cdp.on("Fetch.authRequired", self._authenticate)
        # Each paused request costs a round trip, so pause only those that we may change.
        kinds = ["Document", "Media", *([] if self._pictures else ["Image", "Font"])]
        patterns = (
            [{"urlPattern": "*"}] if self._cookies.jar.binds_cookies else [{"resourceType": kind} for kind in kinds]
        )
        await self.cdp.send("Fetch.enable", {"patterns": patterns, "handleAuthRequests": True})
        self._main_frame = (await self.cdp.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]

    async def clear(self) -> None:
        """Leave the last page, so that it stops running."""
        if self.page.url != "about:blank":
            await self.page.goto("about:blank", wait_until="commit")

    async def ask(self, expression: str) -> Any:
        """An expression's value in the page, or None if a script keeps the page too busy to answer."""
        with suppress(Error, TimeoutError):
            asking = self.cdp.send("Runtime.evaluate", {"expression": expression, "returnByValue": True})
            return (await asyncio.wait_for(asking, _ANSWER_SECONDS))["result"].get("value")
        return None

    def _lose(self, _: Page) -> None:
        self.lost = True
        if self.listener:
            self.listener.tab_lost()

    def _failed(self, request: Request) -> None:
        if self.listener and self.traffic.is_navigation(request):
            self.listener.navigation_failed(request.failure or "")

    async def _paused(self, event: Event) -> None:
        with suppress(Error):  # The request, or the tab, is already gone.
            command, parameters = await self._decide(event)
            await self.cdp.send(f"Fetch.{command}", {"requestId": event["requestId"], **parameters})

    async def _decide(self, event: Event) -> tuple[str, Event]:
        refuse = "failRequest", {"errorReason": "Aborted"}
        request, kind, listener = event["request"], event["resourceType"], self.listener
        if "responseErrorReason" in event:
            return "continueRequest", {}
        if "responseStatusCode" in event:
            shown = listener and listener.may_show(event["responseStatusCode"], event.get("responseHeaders", []))
            return ("continueRequest", {}) if shown else refuse
        if kind == "Media" or (kind == "Font" and not self._pictures):
            return refuse
        if kind == "Image" and not self._pictures:
            return "fulfillRequest", _PIXEL
        is_main = kind == "Document" and event["frameId"] == self._main_frame
        if is_main and not (listener and await listener.may_request(request["url"] + request.get("urlFragment", ""))):
            return refuse
        return "continueRequest", {"interceptResponse": is_main, **await self._with_credentials(request)}

    async def _with_credentials(self, request: Event) -> Event:
        """Secrets are added and removed request by request, since Chromium's cookies ignore ports and schemes."""
        if not self._cookies.jar.binds_cookies:
            return {}
        headers = {name.lower(): value for name, value in request["headers"].items()}
        sent = headers.get("cookie", "").split("; ")
        withheld = await self._cookies.withheld(self.cdp, request["url"]) if "cookie" in headers else set()
        given: Mapping[str, str] = self._credentials.get(origin_of(request["url"]), {})
        if not (withheld or given):
            return {}
        kept = [pair for pair in sent if pair and pair not in withheld]
        cookie = merge_cookies(given.get("cookie", ""), kept, replacing={pair.partition("=")[0] for pair in kept})
        headers |= {name.lower(): value for name, value in given.items()}
        if "cookie" in headers:
            headers["cookie"] = cookie
        return {"headers": [{"name": name, "value": value} for name, value in headers.items()]}

    async def _authenticate(self, event: Event) -> None:
        """Answer the egress proxy, never a site. Chromium then remembers the password for the whole context."""
        answer = {"response": "CancelAuth"}
        if event["authChallenge"].get("source") == "Proxy" and event["requestId"] != self._challenged:
            self._challenged = event["requestId"]
            answer = {"response": "ProvideCredentials", "username": USER, "password": self.account.password}
        with suppress(Error):
            await self.cdp.send(
                "Fetch.continueWithAuth", {"requestId": event["requestId"], "authChallengeResponse": answer}
            )


async def _close_popup(popup: Page) -> None:
    await best_effort(popup.close())
