"""SearXNG, on the operator's own instance."""

from typing import Any

from workers.search.hit import Hit, as_text, web_url
from workers.search.reply import ProviderError, Reply
from workers.search.web.base import MAX_CALLS, OPERATORS, WebProvider


class SearXNG(WebProvider):
    name = "searxng"

    def headers(self) -> dict[str, str]:
        return {"Accept": "application/json, text/html;q=0.1"}  # Its limiter refuses a client that takes no HTML.

    def takes(self) -> set[str]:
        return {*OPERATORS, "time_range", "safe_search"}

    async def search(self) -> None:
        request = self.request
        params = {
            "q": self.query_with_operators(),
            "format": "json",
            "categories": "general" if request.workflow == "web" else request.workflow,
            "time_range": request.time_range,
            "safesearch": {True: 2, False: 0, None: None}[request.safe_search],
        }
        url = f"{self.url.removesuffix('/search')}/search"
        seen: set[str] = set()
        # Its pages have no fixed size, so the wanted hits are found by counting from the first.
        for number in range(1, MAX_CALLS + 1):
            reply = await self.call(url, params={**params, "pageno": number})
            hits = [self._hit(item) for item in reply.data["results"]]
            self.found(hits)
            if down := "; ".join(": ".join(map(str, pair)) for pair in reply.data.get("unresponsive_engines") or []):
                if not hits and not self.answer.hits:
                    raise self.refusal(reply, says=f"its engines failed: {down}")
                self.note(f"some engines failed: {down}")
            if self.has_enough or seen.issuperset(hit.identity for hit in hits):
                return
            seen.update(hit.identity for hit in hits)
        self.note(f"only its first {MAX_CALLS} pages were read")

    def fault(self, reply: Reply) -> ProviderError | None:
        if reply.status == 403:
            return self.refusal(reply, says="JSON is off; add `json` to `search.formats` in its settings.yml")
        return super().fault(reply)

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
