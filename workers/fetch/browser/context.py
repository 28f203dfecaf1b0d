"""One job's browser context, and its tabs. Opening a tab costs several pages' worth of CPU, so tabs are reused."""

import asyncio
import secrets

from playwright.async_api import BrowserContext, Page

from common.settings import Settings
from workers.fetch.browser import settle
from workers.fetch.browser.chromium import Chromium, best_effort, crashed
from workers.fetch.browser.cookies import CookieSync
from workers.fetch.browser.egress import ProxyAccount
from workers.fetch.browser.tab import Tab
from workers.fetch.http import Http

_LOADS_PER_TAB = 200  # Both Chromium and Playwright keep a little of every page until its tab closes.
_CLEAR_AFTER = 1  # Seconds for which an idle tab keeps its page,
_CLOSE_AFTER = 15  # and then stays open.
_DESKTOP, _PHONE = "1280x720", "360x800"


class Context:
    def __init__(self, chromium: Chromium, job: Http, settings: Settings) -> None:
        self.chromium = chromium
        self.cookies = CookieSync(job.jar)
        self._options = job.options
        self._account = ProxyAccount(job.dialer)
        self._idle: list[Tab] = []
        self._returning: set[asyncio.Task[None]] = set()
        self._id = ""  # Chromium's own, which only a tab can tell.
        self._learning_id = asyncio.Lock()
        self.closed = False
        chromium.proxy.add_account(self._account)
        self._opening = chromium.spawn(self._open(settings))

    @property
    def has_idle(self) -> bool:
        return bool(self._idle or self._returning)

    async def take(self) -> Tab:
        """A tab, to be given back or discarded."""
        while self.has_idle:
            if not self._idle:
                await asyncio.wait(self._returning, return_when=asyncio.FIRST_COMPLETED)
            elif not (tab := self._take_idle(self._idle[-1])).lost:
                return tab
        opening = self.chromium.spawn(self._open_tab())
        try:
            await asyncio.wait([opening])
        except asyncio.CancelledError:
            opening.add_done_callback(self._keep_unclaimed)
            raise
        if opening.cancelled():  # Chromium has ended.
            raise crashed()
        return opening.result()

    def give_back(self, tab: Tab, clear: bool) -> None:
        tab.loads += 1
        if tab.loads >= _LOADS_PER_TAB:
            self.discard(tab)
        elif clear:
            self._clear(tab)
        else:
            self._keep_idle(tab)

    def discard(self, tab: Tab) -> None:
        self.chromium.spawn(best_effort(tab.page.close()))

    def drop_idle(self) -> bool:
        if not self._idle:
            return False
        self.discard(self._take_idle(self._idle[0]))
        return True

    async def close(self) -> None:
        self.closed = True
        self.chromium.proxy.remove_account(self._account)
        for tab in self._idle[:]:
            self._take_idle(tab)
        if not self.chromium.task.done():
            await asyncio.wait([self.chromium.spawn(self._dispose())])

    async def _open(self, settings: Settings) -> BrowserContext:
        mobile = self._options.mobile
        width, height = map(int, (self._options.viewport or (_PHONE if mobile else _DESKTOP)).split("x"))
        context = await self.chromium.browser.new_context(
            proxy={"server": self.chromium.proxy.url, "bypass": "<-loopback>"},
            user_agent=self._user_agent(settings),
            viewport={"width": width, "height": height},
            is_mobile=mobile,
            has_touch=mobile,
            accept_downloads=False,
            service_workers="block",
        )
        context.set_default_timeout(0)  # A page load has its own deadline.
        await context.add_init_script(settle.script(self._options, self.cookies.jar))
        return context

    def _user_agent(self, settings: Settings) -> str | None:
        """Playwright makes up client hints from the words of a user agent, and says Windows if none names a system.

        A local Chromium is given ours at launch, and so keeps its true hints.
        """
        if self._options.mobile:
            return f"{settings.user_agent} Android 10 Mobile"  # The words that sites look for.
        return f"{settings.user_agent} Linux" if settings.browser_endpoint else None

    async def _dispose(self) -> None:
        await best_effort((await self._opening).close())

    async def _open_tab(self) -> Tab:
        context = await self._opening
        page = await self._open_window(context)
        self.chromium.tabs.add(page)
        page.on("close", self.chromium.tabs.discard)
        try:
            tab = Tab(page, await context.new_cdp_session(page), self._options, self._account, self.cookies)
            await tab.prepare()
        except Exception:
            await best_effort(page.close())
            raise
        return tab

    async def _open_window(self, context: BrowserContext) -> Page:
        """`new_page` would add a tab to the first window, where only the front one gets animation frames in time."""
        async with self._learning_id:
            if not self._id:
                cdp = await context.new_cdp_session(page := await context.new_page())
                self._id = (await cdp.send("Target.getTargetInfo"))["targetInfo"]["browserContextId"]
                await cdp.detach()
                return page
        window = {"url": f"about:blank#{secrets.token_hex(8)}", "browserContextId": self._id, "newWindow": True}
        async with context.expect_page(lambda page: page.url == window["url"]) as opened:
            await self.chromium.control.send("Target.createTarget", window)
        return await opened.value

    def _keep_unclaimed(self, opening: asyncio.Task[Tab]) -> None:
        if not opening.cancelled() and not opening.exception():
            self._keep_idle(opening.result())

    def _keep_idle(self, tab: Tab) -> None:
        if self.closed:
            return
        self._idle.append(tab)
        delay, then = (_CLOSE_AFTER, self.discard) if tab.page.url == "about:blank" else (_CLEAR_AFTER, self._clear)
        tab.timer = asyncio.get_running_loop().call_later(delay, lambda: then(self._take_idle(tab)))

    def _take_idle(self, tab: Tab) -> Tab:
        self._idle.remove(tab)
        if tab.timer:
            tab.timer.cancel()
        return tab

    def _clear(self, tab: Tab) -> None:
        async def clear() -> None:
            if await best_effort(tab.clear()):
                self._keep_idle(tab)
            else:
                self.discard(tab)

        task = self.chromium.spawn(clear())
        self._returning.add(task)
        task.add_done_callback(self._returning.discard)
