"""Read a search's top hits into Markdown."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any

from models.errors import LonglineError
from models.requests.search import SearchRequest
from workers.document import Document, Page, page_result
from workers.query import QueryJob
from workers.search.kagi_extract import BATCH, KagiExtract
from workers.search.web.kagi import NOT_PAGES


async def read_hits(results: list[dict[str, Any]], request: SearchRequest, job: QueryJob) -> bool:
    """Add its page, or an `extract_error`, to each of the top results. False if the job's time ran out first."""
    top = [result for result in results if result["bucket"] not in NOT_PAGES][: request.extract_count]
    async with AsyncExitStack() as stack:
        read, slots = job.read, asyncio.Semaphore(request.concurrency)
        if request.extract_via == "kagi":
            kagi = KagiExtract(job.providers, request.extract_timeout)
            stack.push_async_callback(kagi.close)
            read, slots = kagi.read, asyncio.Semaphore(max(request.concurrency, BATCH))

        async def read_in_slot(result: dict[str, Any]) -> bool:
            async with slots:
                left = job.deadline - time.time()
                timed_out = await _read(result, read, min(request.extract_timeout, left))
                return not timed_out or left > request.extract_timeout

        return all(await asyncio.gather(*map(read_in_slot, top)))


async def _read(
    result: dict[str, Any], read: Callable[[str], Awaitable[tuple[Document, Page]]], seconds: float
) -> bool:
    """True if time ran out."""
    try:
        if seconds <= 0:
            raise TimeoutError
        async with asyncio.timeout(seconds):
            page = page_result(*await read(result["url"]))
    except TimeoutError:
        result["extract_error"] = {"code": "timeout", "message": f"The page was not read in {max(seconds, 0):.3g} s"}
        return True
    except LonglineError as error:
        result["extract_error"] = {"code": error.code, "message": error.message}
        return False
    moved = {"final_url": page["url"]} if page["url"] != result["url"] else {}
    metadata = {**result["metadata"], **page["metadata"], **moved}
    result.update(page, url=result["url"], title=result["title"] or page["title"], metadata=metadata)
    return False
