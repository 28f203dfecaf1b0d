"""Exa: its REST API with a key, its hosted MCP server without."""

import re
from typing import Any

from workers.search.client import present
from workers.search.hit import Hit
from workers.search.web.base import DATES, SITES, WebProvider

# Page text can hold the separator too, so an entry starts only where a title and a URL follow.
_ENTRY = re.compile(r"(?:\A|\n\n---\n\n)Title: ?(.*)\nURL: ?(.*)")
_LABELS = re.compile(r"(?:\nPublished: (.*))?(?:\nAuthor: (.*))?\s*(?:Highlights:|Text:)?")


class Exa(WebProvider):
    name = "exa"

    def headers(self) -> dict[str, str]:
        return present({"x-api-key": self.key})

    def trace_of(self, data: dict[str, Any]) -> Any:
        return data.get("requestId")

    def takes(self) -> set[str]:
        return {*SITES, *DATES, "region", "safe_search"} if self.key else set()

    def max_hits(self) -> int:
        return 100

    async def search(self) -> None:
        await (self._rest() if self.key else self._mcp())

    async def _rest(self) -> None:
        request, earliest = self.request, self.request.earliest()
        body = {
            "query": request.query,
            "numResults": self.count(),
            "includeDomains": request.include_sites,
            "excludeDomains": None if request.include_sites else request.exclude_sites,
            "startPublishedDate": earliest and f"{earliest}T00:00:00.000Z",
            "endPublishedDate": request.before and f"{request.before}T23:59:59.999Z",
            "userLocation": request.region,
            "moderation": request.safe_search,
            "contents": {"highlights": True},
        }
        reply = await self.call(f"{self.url}/search", body=present(body))
        self.found(
            Hit(
                item.get("url"),
                item.get("title"),
                "\n".join(item.get("highlights") or []) or item.get("text"),
                item.get("publishedDate"),
                metadata={"author": item.get("author")},
            )
            for item in reply.data["results"]
        )

    async def _mcp(self) -> None:
        arguments = {"query": self.request.query, "numResults": self.count()}
        texts = await self.call_tool(self.providers.settings.exa_mcp_url, "web_search_exa", arguments)
        text = "\n\n---\n\n".join(texts).strip()
        _, *parts = _ENTRY.split(text)
        if text and not parts and not text.startswith("No search results found"):
            raise self.error("bad_reply", text, status=200)
        self.found(map(_prose_hit, parts[::3], parts[1::3], parts[2::3]))


def _prose_hit(title: str, url: str, rest: str) -> Hit:
    labels = _LABELS.match(rest)
    assert labels  # Every part of the pattern is optional.
    title, published, author = ("" if value == "N/A" else value for value in (title, *labels.groups("")))
    return Hit(url, title, rest[labels.end() :].strip(), published, metadata={"author": author})
