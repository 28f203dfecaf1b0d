"""One job's browser context, and its tabs. Opening a tab costs several pages' worth of CPU, so tabs are reused."""

import asyncio

from playwright.async_api import BrowserContext

from workers.fetch.browser import settle
from workers.fetch.browser.chromium import Chromium, attempt, crashed
from workers.fetch.browser.cookies import CookieSync
from workers.fetch.browser.gate import Permit
from workers.fetch.browser.tab import Tab
from workers.fetch.http import Http

_VISITS_PER_TAB = 200  # Both Chromium and Playwright keep a little of every page until its tab closes.
_CLEAR_AFTER = 1
_CLOSE_AFTER = 15
_DESKTOP, _PHONE = "1280x720", "360x800"


class Context:
    def __init__(self, chromium: Chromium, job: Http, user_agent: str) -> None:
        self.chromium = chromium
        self.cookies = CookieSync(job.jar)
        self._options = job.options
        self._permit = Permit(job.dialer)
        self._spare: list[Tab] = []
        self._returning: set[asyncio.Task[None]] = set()
        self.closed = False
        chromium.gate.grant(self._permit)
        self._opening = chromium.spawn(self._open(user_agent))

    @property
    def has_spare(self) -> bool:
        return bool(self._spare or self._returning)

    async def take(self) -> Tab:
        """A tab, to be given back or discarded."""
        while self.has_spare:
            if not self._spare:
                await asyncio.wait(self._returning, return_when=asyncio.FIRST_COMPLETED)
            elif not (tab := self._withdraw(self._spare[-1])).lost:
                return tab
        opening = self.chromium.spawn(self._open_tab())
        try:
            await asyncio.wait([opening])
        except asyncio.CancelledError:
            opening.add_done_callback(self._shelve_unclaimed)
            raise
        if opening.cancelled():  # Chromium has ended.
            raise crashed()
        return opening.result()

    def give_back(self, tab: Tab, clear: bool) -> None:
        tab.visits += 1
        if tab.visits >= _VISITS_PER_TAB:
            self.discard(tab)
        elif clear:
            self._clear(tab)
        else:
            self._shelve(tab)

    def discard(self, tab: Tab) -> None:
        self.chromium.spawn(attempt(tab.page.close()))

    def drop_spare(self) -> bool:
        if not self._spare:
            return False
        self.discard(self._withdraw(self._spare[0]))
        return True

    async def close(self) -> None:
        self.closed = True
        self.chromium.gate.revoke(self._permit)
        for tab in self._spare[:]:
            self._withdraw(tab)
        if not self.chromium.life.done():
            await asyncio.wait([self.chromium.spawn(self._dispose())])

    async def _open(self, user_agent: str) -> BrowserContext:
        mobile = self._options.mobile
        width, height = map(int, (self._options.viewport or (_PHONE if mobile else _DESKTOP)).split("x"))
        context = await self.chromium.browser.new_context(
            proxy={"server": self.chromium.gate.url, "bypass": "<-loopback>"},
            user_agent=f"{user_agent} Android Mobile" if mobile else user_agent,  # The words that sites look for.
            viewport={"width": width, "height": height},
            is_mobile=mobile,
            has_touch=mobile,
            accept_downloads=False,
            service_workers="block",
        )
        context.set_default_timeout(0)  # A visit has its own deadline.
        await context.add_init_script(settle.script(self._options, self.cookies.jar))
        return context

    async def _dispose(self) -> None:
        await attempt((await self._opening).close())

    async def _open_tab(self) -> Tab:
        context = await self._opening
        page = await context.new_page()
        self.chromium.tabs.add(page)
        page.on("close", self.chromium.tabs.discard)
        try:
            tab = Tab(page, await context.new_cdp_session(page), self._options, self._permit, self.cookies)
            await tab.prepare()
        except Exception:
            await attempt(page.close())
            raise
        return tab

    def _shelve_unclaimed(self, opening: asyncio.Task[Tab]) -> None:
        if not opening.cancelled() and not opening.exception():
            self._shelve(opening.result())

    def _shelve(self, tab: Tab) -> None:
        if self.closed:
            return
        self._spare.append(tab)
        delay, then = (_CLOSE_AFTER, self.discard) if tab.page.url == "about:blank" else (_CLEAR_AFTER, self._clear)
        tab.timer = asyncio.get_running_loop().call_later(delay, lambda: then(self._withdraw(tab)))

    def _withdraw(self, tab: Tab) -> Tab:
        self._spare.remove(tab)
        if tab.timer:
            tab.timer.cancel()
        return tab

    def _clear(self, tab: Tab) -> None:
        async def clear() -> None:
            if await attempt(tab.clear()):
                self._shelve(tab)
            else:
                self.discard(tab)

        task = self.chromium.spawn(clear())
        self._returning.add(task)
        task.add_done_callback(self._returning.discard)
