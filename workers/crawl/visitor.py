"""What a visit makes of one frontier row, for a scrape. Crawls build on it."""

import contextlib
from typing import Any

from common.urls import origin_of
from models.errors import PageError, Skipped
from models.requests.crawl import ScrapeRequest
from models.store import results
from models.store.checkpoints import Visit
from models.store.frontier import LISTINGS, Entry
from workers.context import WorkerContext
from workers.query import page_result
from workers.reader import Reader


def packed(entry: Entry, fields: dict[str, Any]) -> dict[str, Any]:
    return results.pack({"url": entry.url, "requested_url": entry.url, "depth": entry.depth, **fields})


def error_fields(entry: Entry, error: PageError) -> dict[str, Any]:
    return {
        "url": error.url or entry.url,
        "outcome": "skipped" if isinstance(error, Skipped) or entry.role in LISTINGS else "failed",
        "error": {"code": error.code, "message": error.message},
        "status_code": error.status_code,
    }


class Visitor:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.jar = reader, reader.session.jar
        self.left_out: dict[str, list[str]] = {}

    def follow(self, root: str) -> None:
        """Learn where the start URL led."""

    async def delay(self, url: str) -> float:
        return await self.reader.delay(url)

    async def visit(self, entry: Entry) -> Visit:
        raise NotImplementedError

    async def give_up(self, entry: Entry, error: PageError) -> Visit:
        return Visit(entry, packed(entry, error_fields(entry, error)))

    async def close(self) -> None:
        await self.reader.close()


class ScrapeVisitor(Visitor):
    def __init__(self, context: WorkerContext, request: ScrapeRequest, trusted: set[str] | None) -> None:
        super().__init__(Reader(context, request, trusted))
        self._llms_txt = request.llms_txt

    async def visit(self, entry: Entry) -> Visit:
        if self._llms_txt:
            with contextlib.suppress(PageError):
                document = await self.reader.fetch(f"{origin_of(entry.url)}/llms.txt")
                if "html" not in document.content_type:  # Applications answer every path with their shell.
                    return Visit(entry, packed(entry, page_result(*await self.reader.digest(document))))
        return Visit(entry, packed(entry, page_result(*await self.reader.read(entry.url))))


class KagiVisitor(Visitor):
    """Kagi fetches the pages, so their sites hear nothing from us."""

    def __init__(self, context: WorkerContext, request: ScrapeRequest) -> None:
        from workers.search.kagi_extract import KagiExtract

        super().__init__(Reader(context, request, None))
        self._delay = request.delay
        self._kagi = KagiExtract(context.providers)

    async def delay(self, url: str) -> float:
        return self._delay

    async def visit(self, entry: Entry) -> Visit:
        return Visit(entry, packed(entry, page_result(*await self._kagi.read(entry.url))))

    async def close(self) -> None:
        await self._kagi.close()
        await super().close()
