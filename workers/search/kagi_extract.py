"""Kagi's Extract API as a page reader."""

import asyncio
import re
from typing import Any

import aiohttp

from common.providers import Providers
from models.errors import LonglineError, PageError
from workers.document import Document, Page
from workers.search.client import new_session, present
from workers.search.hit import page_identity, web_url
from workers.search.reply import explain
from workers.search.web.kagi import KagiClient

BATCH = 10
GATHER_SECONDS = 0.02
CALL_SECONDS = 45  # For three attempts. Kagi itself gives a batch at most 10 s.

Waiter = asyncio.Future[tuple[Document, Page]]


class KagiExtract:
    """Calls of `read` within `GATHER_SECONDS` of each other share one request."""

    def __init__(self, providers: Providers, page_timeout: float = 30) -> None:
        providers.require("kagi")
        self._providers = providers
        # Kagi must give up on a slow page before our caller gives up on the pages that share its batch.
        self._timeout = min(max(page_timeout * 0.75, 0.5), 10)
        self._session: aiohttp.ClientSession | None = None
        self._waiting: list[tuple[str, Waiter]] = []
        self._tasks: set[asyncio.Task[None]] = set()

    async def read(self, url: str) -> tuple[Document, Page]:
        if not url.startswith("https://"):
            raise PageError("https_only", "Kagi's Extract API reads only https URLs")
        if not self._waiting or len(self._waiting) == BATCH:
            self._waiting = []
            task = asyncio.create_task(self._send(self._waiting))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        waiter: Waiter = asyncio.get_running_loop().create_future()
        self._waiting.append((url, waiter))
        return await waiter

    async def close(self) -> None:
        await asyncio.sleep(0)  # Let new batches start, so that their `finally` cancels their waiters.
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._session:
            await self._session.close()

    async def _send(self, batch: list[tuple[str, Waiter]]) -> None:
        try:
            await asyncio.sleep(GATHER_SECONDS)
            if self._waiting is batch:
                self._waiting = []
            if urls := list(dict.fromkeys(url for url, waiter in batch if not waiter.done())):
                pages = await self._extract(urls)
                for url, waiter in batch:
                    if not waiter.done():
                        page = pages[url]
                        waiter.set_exception(page) if isinstance(page, PageError) else waiter.set_result(page)
        finally:
            for _, waiter in batch:
                waiter.cancel()

    async def _extract(self, urls: list[str]) -> dict[str, tuple[Document, Page] | PageError]:
        self._session = self._session or new_session()
        kagi = KagiClient(self._session, self._providers)
        try:
            async with kagi.time_limit(CALL_SECONDS):
                body = {"pages": [{"url": url} for url in urls], "timeout": self._timeout}
                data = (await kagi.call(f"{kagi.url}/extract", body=body)).data
                return {url: _page(kagi, url, data, urls) for url in urls}
        except LonglineError as error:
            retryable = getattr(error, "retryable", False)
            return {
                url: PageError(error.code, error.message, retryable=retryable, retry_after=error.retry_after)
                for url in urls
            }


def _page(kagi: KagiClient, url: str, data: dict[str, Any], asked: list[str]) -> tuple[Document, Page] | PageError:
    entries = {web_url(entry.get("url")): entry for entry in data.get("data") or []}
    respelled = {page_identity(address): entry for address, entry in entries.items() if address not in asked}
    entry = entries.get(url) or respelled.get(page_identity(url), {})
    markdown = entry.get("markdown")
    if entry.get("error") or not isinstance(markdown, str) or not markdown.strip():
        detail = explain(entry.get("error")) or explain(data) or "it gave no text for this page"
        return PageError("extract_failed", kagi.error("extract_failed", detail).message)
    heading = re.search(r"^# +(\S.*)", markdown, re.M)
    metadata = present({"via": "kagi", "trace_id": kagi.trace_id})
    page = Page(title=heading[1].strip() if heading else None, metadata=metadata, formats={"markdown": markdown})
    return Document(url, markdown, content_type="text/markdown"), page
