"""Kagi's search. Every bucket that it returns is kept."""

from typing import Any

from workers.search.client import Client, present
from workers.search.hit import Hit, as_text, web_url
from workers.search.reply import ProviderError, ProviderReply, explain
from workers.search.web.base import DATES, OPERATORS, WebProvider, plain

LENSES = {"forums": "1", "academic": "2", "programming": "15", "news360": "29", "smallweb": "107", "recipes": "120"}
NOT_PAGES = frozenset({"related_search", "direct_answer", "weather", "package_tracking"})  # Nothing to read there.


class KagiClient(Client):
    name = "kagi"
    trace_header = "X-Kagi-Trace"

    def trace_of(self, data: dict[str, Any]) -> Any:
        return (data.get("meta") or {}).get("trace")

    def error_in(self, reply: ProviderReply) -> ProviderError | None:
        if reply.status == 200:  # Errors in such a reply may come beside good data.
            return None
        return self.reply_error(reply, "key_refused" if "general.invalid_token" in reply.text else None)


class Kagi(KagiClient, WebProvider):
    def takes(self) -> set[str]:
        return {*OPERATORS, *DATES, "region", "safe_search", "lens"}

    async def search(self) -> None:
        await self.read_pages(self._read_page)

    async def _read_page(self, number: int) -> list[Hit]:
        """Kagi's `limit` is not sent: it does not size a page but trims it, and the next page skips what it cut."""
        reply = await self.call(f"{self.url}/search", body=self._body() | {"page": number})
        self.answer.details.setdefault("provider_ms", (reply.data.get("meta") or {}).get("ms"))
        buckets = {name: items for name, items in (reply.data.get("data") or {}).items() if isinstance(items, list)}
        hits = [self._hit(self.main_bucket(), item) for item in buckets.pop(self.main_bucket(), [])]
        self.found(hits)
        if number == self.request.page == 1:  # The other buckets are not paged, and go with the first hits.
            self.found(self._hit(bucket, item) for bucket, items in buckets.items() for item in items)
        if explain(reply.data):
            raise self.reply_error(reply)
        return hits

    def _body(self) -> dict[str, Any]:
        request = self.request
        relative = None if request.time_range == "year" else request.time_range
        after = None if relative else request.earliest()
        lens = {
            "sites_included": request.include_sites,
            "sites_excluded": request.exclude_sites,
            "keywords_included": request.include_keywords,
            "keywords_excluded": request.exclude_keywords,
            "file_type": request.file_type,
            "time_relative": relative,
        }
        filters = {"region": request.region, "after": after, "before": request.before}
        body = {
            "query": request.query,
            "workflow": "search" if request.workflow == "web" else request.workflow,
            "safe_search": request.safe_search,
            "timeout": max(0.5, request.search_timeout * 0.75) if request.search_timeout < 5 else None,
            "filters": {name: str(value) for name, value in present(filters).items()},
            "lens": present(lens),
            "lens_id": request.lens and LENSES.get("".join(filter(str.isalnum, request.lens.lower())), request.lens),
        }
        return present(body)

    def _hit(self, bucket: str, item: dict[str, Any]) -> Hit:
        url, title, snippet = as_text(item.get("url")), plain(item.get("title")), plain(item.get("snippet"))
        image = item.get("image") or {}
        metadata = {
            **(item.get("props") or {}),
            "image_url" if bucket == "image" else "thumbnail": web_url(image.get("url")),
            "width": image.get("width"),
            "height": image.get("height"),
        }
        if bucket != self.main_bucket() and url.startswith("/"):
            url = f"https://kagi.com{url}"
        hit = Hit(url, title, snippet, item.get("time"), bucket, metadata)
        if bucket != self.main_bucket():  # One page may answer several questions.
            hit.identity += f" {title} {metadata.get('question')}"
        if bucket in NOT_PAGES and not hit.url:
            self.note(f"{bucket}: {title} {snippet}")
        return hit
