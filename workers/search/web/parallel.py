"""Parallel: its REST API with a key, its hosted MCP server without. Both give the same shape."""

from typing import Any

from workers.search.client import present
from workers.search.hit import Hit
from workers.search.reply import explain
from workers.search.web.base import SITES, WebProvider

QUERY_LENGTH = 200  # The objective carries the rest of a longer query.


class Parallel(WebProvider):
    name = "parallel"

    def headers(self) -> dict[str, str]:
        return present({"x-api-key": self.key})

    def trace_of(self, data: dict[str, Any]) -> Any:
        error = data.get("error")
        return error.get("ref_id") if isinstance(error, dict) else data.get("search_id")

    def takes(self) -> set[str]:
        return {*SITES, "after", "time_range", "region"} if self.key else set()

    def max_hits(self) -> int:
        return 20 if self.key else 10

    async def search(self) -> None:
        question = {"objective": self.request.query, "search_queries": [self.request.query[:QUERY_LENGTH]]}
        if self.key:
            body = {**question, "advanced_settings": self._settings()}
            data = (await self.call(f"{self.url}/v1/search", body=body)).data
        else:
            texts = await self.call_tool(self.providers.settings.parallel_mcp_url, "web_search", question)
            if (data := self.parse(texts[0])) is None:
                raise self.error("bad_reply", texts[0], status=200)
            self.trace_id = self.sanitize(self.trace_of(data) or "") or self.trace_id
        self.found(
            Hit(item.get("url"), item.get("title"), "\n".join(item.get("excerpts") or []), item.get("publish_date"))
            for item in data["results"]
        )
        self.note(explain(data.get("warnings")))

    def _settings(self) -> dict[str, Any]:
        request, earliest = self.request, self.request.earliest()
        sources = {
            "include_domains": request.include_sites,
            "exclude_domains": None if request.include_sites else request.exclude_sites,
            "after_date": earliest and str(earliest),
        }
        return present({"max_results": self.count(), "source_policy": present(sources), "location": request.region})
