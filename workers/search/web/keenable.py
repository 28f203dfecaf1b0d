"""Keenable, with or without a key."""

from workers.search.client import present
from workers.search.hit import Hit, as_text
from workers.search.reply import ProviderError, ProviderReply
from workers.search.web.base import DATES, WebProvider


class Keenable(WebProvider):
    name = "keenable"

    def headers(self) -> dict[str, str]:
        return {"X-API-Key": self.key} if self.key else {"X-Keenable-Title": "Longline"}

    def takes(self) -> set[str]:
        return {*DATES, "exclude_sites"} | ({"include_sites"} if len(self.request.include_sites) == 1 else set())

    def max_hits(self) -> int:
        return 50

    async def search(self) -> None:
        request, earliest = self.request, self.request.earliest()
        body = {
            "query": request.query,
            "max_results": self.count(),
            "site": request.include_sites[0] if "include_sites" in self.takes() else None,
            "exclude_domains": request.exclude_sites,
            "published_after": earliest and str(earliest),
            "published_before": request.before and str(request.before),
            "disable_cards": True,  # Cards are pages that Keenable writes itself; their URLs expire.
        }
        reply = await self.call(f"{self.url}/v1/search{'' if self.key else '/public'}", body=present(body))
        self.found(
            Hit(
                item.get("url"),
                item.get("title"),
                " ".join(as_text(item.get("snippet") or item.get("description")).split()),
                item.get("published_at"),
            )
            for item in reply.data["results"]
        )

    def error_in(self, reply: ProviderReply) -> ProviderError | None:
        if reply.status == 200:
            return None
        wait = reply.data.get("retry_after_seconds") if isinstance(reply.data, dict) else None
        return self.reply_error(reply, wait=wait if isinstance(wait, int | float) else None)
