"""Firecrawl's search, with or without a key."""

from typing import Any

from workers.search.client import present
from workers.search.hit import Hit, web_url
from workers.search.reply import ProviderError, ProviderReply
from workers.search.web.base import DATES, SITES, WebProvider


class Firecrawl(WebProvider):
    name = "firecrawl"
    max_query_chars = 500

    def trace_of(self, data: dict[str, Any]) -> Any:
        return data.get("id")

    def takes(self) -> set[str]:
        return {*SITES, "region", "safe_search"} | (DATES if self.request.workflow == "web" else set())

    def max_hits(self) -> int:
        return 100

    async def search(self) -> None:
        request = self.request
        body = {
            "query": self.query,
            "limit": self.count(),
            "sources": [{"type": request.workflow}],
            "includeDomains": request.include_sites,
            "excludeDomains": None if request.include_sites else request.exclude_sites,
            "tbs": self._dates() if request.workflow == "web" else None,
            "country": request.region,
            "safe": request.safe_search,
            "highlights": False,
        }
        data = (await self.call(f"{self.url}/v2/search", body=present(body))).data
        self.found(map(self._hit, data["data"].get(request.workflow) or []))
        self.note(data.get("warning") or "")

    def _dates(self) -> str | None:
        request = self.request
        ends = {"cd_min": request.after, "cd_max": request.before}
        if span := ",".join(f"{name}:{day:%m/%d/%Y}" for name, day in ends.items() if day):
            return f"cdr:1,{span}"
        return request.time_range and f"qdr:{request.time_range[0]}"

    def error_in(self, reply: ProviderReply) -> ProviderError | None:
        if isinstance(reply.data, dict) and reply.data.get("success") is False:
            return self.reply_error(reply)
        return super().error_in(reply)

    def _hit(self, item: dict[str, Any]) -> Hit:
        metadata = {
            self.picture: web_url(item.get("imageUrl")),
            "width": item.get("imageWidth"),
            "height": item.get("imageHeight"),
        }
        snippet = item.get("description") or item.get("snippet", "")
        return Hit(item.get("url", ""), item.get("title", ""), snippet, item.get("date"), metadata=metadata)
