"""One running Chromium with its egress proxy, from start to end. It ends when it is idle, too large or dead."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any, TypeVar

import psutil
from playwright.async_api import Browser, CDPSession, Page, async_playwright

from common import limits
from common.settings import Settings
from models.errors import PageError
from workers.fetch.browser import launch
from workers.fetch.browser.egress import EgressProxy

T = TypeVar("T")
log = logging.getLogger(__name__)

_CHECK_SECONDS = 2
_ANSWER_SECONDS = 20
_DRAIN_SECONDS = 10
_CLOSE_SECONDS = 5


def crashed() -> PageError:
    return PageError("browser_crashed", "The browser crashed on this page.", retryable=True)


async def best_effort(step: Awaitable[object]) -> bool:
    """Whether a step succeeded, in a browser that may be hung or gone."""
    try:
        async with asyncio.timeout(_CLOSE_SECONDS):
            await step
    except Exception:  # Playwright raises the bare class once its driver is gone.
        return False
    return True


class Chromium:
    browser: Browser
    control: CDPSession

    def __init__(self, settings: Settings) -> None:
        self.proxy = EgressProxy()
        self.memory_mb = 0
        self.tabs: set[Page] = set()
        self.retired = asyncio.Event()  # Takes no more pages.
        self._settings = settings
        self._address = launch.proxy_address(settings)
        self._started = asyncio.Event()
        self._failure: PageError | None = None
        self._loads = 0
        self._drain_until = math.inf
        self._last_used = monotonic()
        self._processes: dict[int, psutil.Process] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self.task = asyncio.create_task(self._run())

    async def ready(self) -> None:
        await self._started.wait()
        if failure := self._failure:
            raise PageError(failure.code, failure.message, retryable=failure.retryable)

    def retire(self, at_once: bool = False) -> None:
        """Take no more pages, and close once those under way have had time to finish."""
        self._drain_until = min(self._drain_until, monotonic() + (0 if at_once else _DRAIN_SECONDS))
        self.retired.set()

    async def check(self) -> None:
        """After a tab has crashed: retire the browser if it no longer answers either."""
        if not await best_effort(self.control.send("Browser.getVersion")):
            self.retire(at_once=True)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._loads += 1
        try:
            yield
        finally:
            self._loads -= 1
            self._last_used = monotonic()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run work that must finish even if its caller is cancelled."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: task.cancelled() or task.exception())  # Or asyncio would log its error.
        return task

    async def _run(self) -> None:
        playwright = None
        try:
            await self._open_proxy()
            playwright = await async_playwright().start()
            self.browser = await launch.start(playwright, self._settings, self.proxy.url)
            self.browser.on("disconnected", lambda _: self.retire(at_once=True))
            self.control = await self.browser.new_browser_cdp_session()
            self._started.set()
            await self._watch()
        except PageError as error:
            self._failure = error
        except Exception as error:  # Playwright raises the bare class once its driver is gone.
            log.warning("Chromium stopped answering (%s).", type(error).__name__)
            self._failure = crashed()
        finally:
            self.retired.set()
            self._started.set()
            self.proxy.close()
            if hasattr(self, "browser") and not await best_effort(self.browser.close()):
                for process in self._processes.values():
                    with suppress(psutil.Error):
                        process.kill()
            if playwright:
                await best_effort(playwright.stop())
            for task in self._tasks:
                task.cancel()

    async def _open_proxy(self) -> None:
        try:
            await self.proxy.open(self._address)
        except (OSError, ValueError) as error:
            raise PageError("browser_missing", f"LONGLINE_BROWSER_GUARD_ADDRESS cannot be used: {error}") from None

    async def _watch(self) -> None:
        settings = self._settings
        while not self.retired.is_set():
            await self._measure()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.retired.wait(), min(_CHECK_SECONDS, settings.browser_idle_seconds))
            if self.memory_mb > settings.browser_memory_mb:
                log.warning("Chromium has grown to %d MB and will be replaced.", self.memory_mb)
                self.retire()
            elif not self._loads and monotonic() - self._last_used > settings.browser_idle_seconds:
                self.retire()
        while self._loads and monotonic() < self._drain_until:
            await asyncio.sleep(0.05)

    async def _measure(self) -> None:
        async with asyncio.timeout(_ANSWER_SECONDS):
            if self._settings.browser_endpoint:  # A remote Chrome's memory cannot be measured.
                await self.control.send("Browser.getVersion")
                return
            listed = (await self.control.send("SystemInfo.getProcessInfo"))["processInfo"]
        self._processes, size = {}, 0
        for entry in listed:
            with suppress(psutil.Error):
                process = self._processes[entry["id"]] = psutil.Process(entry["id"])
                memory = process.memory_info()
                size += memory.rss - getattr(memory, "shared", 0)
        self.memory_mb = size // limits.MIB
