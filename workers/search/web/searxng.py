"""SearXNG, on the operator's own instance."""

from typing import Any

from workers.search.hit import Hit, as_text, web_url
from workers.search.reply import ProviderError, ProviderReply
from workers.search.web.base import OPERATORS, WebProvider


class SearXNG(WebProvider):
    name = "searxng"
    has_bangs = True

    def headers(self) -> dict[str, str]:
        return {"Accept": "application/json, text/html;q=0.1"}  # Its limiter refuses a client that takes no HTML.

    def takes(self) -> set[str]:
        return {*OPERATORS, "time_range", "safe_search"}

    async def search(self) -> None:
        await self.read_pages(self._read_page)

    async def _read_page(self, number: int) -> list[Hit]:
        request = self.request
        params = {
            "q": self.query_with_operators(),
            "format": "json",
            "categories": "general" if request.workflow == "web" else request.workflow,
            "time_range": request.time_range,
            "safesearch": {True: 2, False: 0, None: None}[request.safe_search],
            "pageno": number,
        }
        reply = await self.call(f"{self.url.removesuffix('/search')}/search", params=params)
        hits = [self._hit(item) for item in reply.data["results"]]
        self.found(hits)
        if down := "; ".join(": ".join(map(str, pair)) for pair in reply.data.get("unresponsive_engines") or []):
            if not hits and not self.answer.hits:
                raise self.reply_error(reply, detail=f"its engines failed: {down}")
            self.note(f"some engines failed: {down}")
        return hits

    def error_in(self, reply: ProviderReply) -> ProviderError | None:
        if reply.status == 403:
            return self.reply_error(reply, detail="JSON is off; add `json` to `search.formats` in its settings.yml")
        return super().error_in(reply)

    def _hit(self, item: dict[str, Any]) -> Hit:
        image = as_text(item.get("img_src"))
        metadata = {
            "thumbnail": web_url(item.get("thumbnail")),
            "duration": item.get("length"),
            "author": item.get("author"),
            "engines": item.get("engines"),
        }
        if image:
            metadata[self.picture] = web_url(f"https:{image}" if image.startswith("//") else image)
        return Hit(
            item.get("url", ""),
            item.get("title", ""),
            item.get("content", ""),
            item.get("publishedDate"),
            metadata=metadata,
        )
