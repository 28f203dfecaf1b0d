"""A worker's browser: starts Chromium on first need, replaces it, and shares its tabs among jobs."""

import asyncio
import gc
from typing import Any

from common.settings import Settings
from models.errors import PageError, Skipped
from models.requests.pages import PageRequest
from workers.document import Document
from workers.fetch.browser.chromium import Chromium, crashed
from workers.fetch.browser.context import Context
from workers.fetch.browser.page_load import PageLoad, has_end_tag
from workers.fetch.browser.tab import Tab
from workers.fetch.errors import cut_short
from workers.fetch.http import Http
from workers.fetch.redirects import Admit, NotAPage, Redirect

_OPEN_SECONDS = 60


class Browser:
    """Contexts are keyed by the job's `Http`, which has its options, its cookies and its dialer."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._slots = asyncio.Semaphore(settings.browser_tabs)
        self._running: list[Chromium] = []  # The last one takes new pages; any others are finishing theirs.
        self._contexts: dict[Http, Context] = {}
        self._renders = 0

    def status(self) -> dict[str, Any]:
        return {
            "running": bool(self._running),
            "tabs": sum(len(chromium.tabs) for chromium in self._running),
            "renders": self._renders,
            "memory_mb": sum(chromium.memory_mb for chromium in self._running),
        }

    async def render(self, job: Http, url: str, admit: Admit | None, options: PageRequest) -> Document:
        async with self._slots:
            try:
                return await self._load(job, url, admit, options)
            except PageError as error:
                if error.code != "browser_crashed":
                    raise
            return await self._load(job, url, admit, options)

    async def leave(self, job: Http) -> None:
        if context := self._contexts.pop(job, None):
            await context.close()

    async def close(self) -> None:
        for chromium in self._running:
            chromium.retire(at_once=True)
        if self._running:
            await asyncio.wait([chromium.task for chromium in self._running])

    async def _load(self, job: Http, url: str, admit: Admit | None, options: PageRequest) -> Document:
        chromium = self._chromium()
        with chromium.in_use():
            await chromium.ready()
            context = self._contexts.get(job)
            if not context or context.chromium is not chromium:
                context = self._contexts[job] = Context(chromium, job, self._settings)
            tab = await self._tab(context)
            load = PageLoad(url, options, admit)
            try:
                async with context.cookies.around_load(tab.cdp, url):
                    document = await load.run(tab)
            except BaseException as error:
                if isinstance(error, NotAPage | Skipped | Redirect):
                    context.give_back(tab, clear=True)
                else:  # It may be hung.
                    context.discard(tab)
                if isinstance(error, PageError) and error.code == "browser_crashed":
                    await chromium.check()
                raise
            context.give_back(tab, clear=load.is_active)
            self._renders += 1
        if load.may_be_cut:
            await _check_whole(job, document.url)
        return document

    def _chromium(self) -> Chromium:
        if not self._running or self._running[-1].retired.is_set():
            self._running.append(Chromium(self._settings))
            self._running[-1].task.add_done_callback(self._forget)
        return self._running[-1]

    def _forget(self, ended: asyncio.Task[None]) -> None:
        self._running = [chromium for chromium in self._running if chromium.task is not ended]
        gc.collect()  # Playwright's objects form cycles, which an idle worker would otherwise keep.

    async def _tab(self, context: Context) -> Tab:
        if not context.has_idle and len(context.chromium.tabs) >= self._settings.browser_tabs:
            any(other.drop_idle() for other in self._contexts.values())
        try:
            async with asyncio.timeout(_OPEN_SECONDS):
                return await context.take()
        except Exception:  # A Chromium that cannot open a tab is of no more use.
            if not context.closed:
                context.chromium.retire()
            raise crashed() from None


async def _check_whole(job: Http, url: str) -> None:
    """For a rendered page without an end tag: plain HTTP shows if it is still cut short, or should have had one."""
    try:
        again = await job.get(url)
    except Redirect:
        return
    except PageError as error:
        if error.retryable:
            raise
        return
    if again.status_code == 200 and isinstance(again.body, bytes) and has_end_tag(again.body):
        raise cut_short()
