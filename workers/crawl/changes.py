"""Re-crawls: what an earlier crawl knew of a page, and how the page has changed."""

import asyncio
import difflib
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from common.urls.identity import identity, page_of
from models.db import Database
from models.errors import PageError
from models.requests.crawl import CrawlRequest
from models.requests.pages import ReadOptions
from models.store import frontier, jobs, results
from models.store.frontier import Entry, Link

_OWN = ("seq", "requested_url", "depth", "fetched_at", "change", "diff")
_COMPARED = ("markdown", "text", "html", "raw_html", "links")
_BATCH = 1_000
_DIFF_LINES = 20_000  # Past this, both versions are given whole: matching lines takes quadratic time.


@dataclass
class Before:
    fields: dict[str, Any]
    validators: dict[str, str] | None


class Earlier:
    def __init__(self, db: Database, request: CrawlRequest) -> None:
        assert request.since
        self._db, self._job_id, self._start = db, request.since, request.url
        self._options = request.model_dump(mode="json", include=set(ReadOptions.model_fields))
        self._asked: dict[str, Any] | None = None  # The earlier crawl's request.

    async def find(self, url: str) -> Before | None:
        return await self._db.read(self._find, url)

    def _find(self, conn: Connection, url: str) -> Before | None:
        if self._asked is None:
            self._asked = job.request if (job := jobs.find(conn, self._job_id)) else {}
        asked = self._asked
        # A start URL is known as it was given, and any other by the earlier crawl's rules.
        page = page_of(url, asked.get("ignore_query", False), asked.get("fold_similar", False))
        result = frontier.result_for(conn, self._job_id, url if url == asked.get("url") else page)
        if not result or result["outcome"] != "ok":
            return None
        # A 304 reuses what was stored, so it must have been read alike, and from this very address.
        reusable = self._options.items() <= asked.items() and identity(url) == identity(result["url"])
        validators = result["private"]["validators"] if reusable else None
        return Before({name: value for name, value in result.items() if name not in _OWN}, validators)

    def listing(self, after: int) -> Link:
        return Link(f"{self._start.partition('#')[0]}#after-{after}", role="earlier", level=after)

    async def pages(self, entry: Entry) -> tuple[list[tuple[str, int]], list[Link]]:
        """A batch of its pages with their depths, so that those that nothing links to any more are checked too."""
        rows = await self._db.scan(results.pages_after, self._job_id, entry.level, _BATCH)
        return [(url, max(depth, 1)) for _, url, depth in rows], [self.listing(rows[-1][0])] if rows else []

    async def removal(self, url: str, error: PageError) -> dict[str, Any]:
        """Only the site's own word makes a page removed."""
        if error.code in ("http_404", "http_410") and await self.find(url):
            return {"outcome": "skipped", "change": "removed"}
        return {}


async def compare(before: Before | None, fields: dict[str, Any]) -> dict[str, Any]:
    if not before:
        return {"change": "new"}
    name = next(
        (name for name in _COMPARED if fields.get(name) is not None and before.fields.get(name) is not None), None
    )
    if name and fields[name] == before.fields[name]:
        return {"change": "same"}
    old, new = (_lines(side.get(name or "")) for side in (before.fields, fields))
    return {"change": "changed", "diff": await asyncio.to_thread(_diff, old, new)}


def _lines(value: str | list[str] | None) -> list[str]:
    return value.splitlines() if isinstance(value, str) else value or []


def _diff(old: list[str], new: list[str]) -> str:
    if max(len(old), len(new)) <= _DIFF_LINES:
        return "\n".join(difflib.unified_diff(old, new, "before", "after", lineterm="", n=2))
    head = ["--- before", "+++ after", f"@@ -1,{len(old)} +1,{len(new)} @@"]
    return "\n".join([*head, *(f"-{line}" for line in old), *(f"+{line}" for line in new)])
