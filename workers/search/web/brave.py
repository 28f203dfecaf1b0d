"""Brave Search."""

import re
from datetime import UTC, date, datetime
from functools import partial
from typing import Any

from workers.search.hit import Hit, web_url
from workers.search.reply import ProviderError, ProviderReply
from workers.search.web.base import DATES, MAX_CALLS, WebProvider, plain

_PAGE_SIZES = {"web": 20, "news": 50, "videos": 50, "images": 200}  # The most hits in one reply.
_COUNTRIES = """AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE TR
TW US ZA"""


class Brave(WebProvider):
    name = "brave"
    max_query_chars = 400
    max_query_words = 50

    def headers(self) -> dict[str, str]:
        return {"X-Subscription-Token": self.key}

    def takes(self) -> set[str]:
        names = {"safe_search", "region"} if self.request.region in _COUNTRIES.split() else {"safe_search"}
        return names if self.request.workflow == "images" else {*names, *DATES, *self.operators}

    def max_hits(self) -> int:
        return _PAGE_SIZES[self.request.workflow] * (1 if self.request.workflow == "images" else MAX_CALLS)

    async def search(self) -> None:
        request = self.request
        if request.workflow == "images":
            await self._fetch(q=self.query, count=self.count())
            return
        search = partial(self._fetch, q=self.query_with_operators(), freshness=self._age())
        if self.filters_locally:  # Then its ranks are not ours, so the wanted hits are counted from the first.
            for offset in range(MAX_CALLS):
                has_more = await search(count=_PAGE_SIZES[request.workflow], offset=offset)
                if not has_more or len(self.answer.hits) >= self.end:
                    break
            return
        count = min(request.limit, _PAGE_SIZES[request.workflow])
        first = (self.end - request.limit) // count
        self.skipped = first * count
        for offset in range(first, min(-(-self.end // count), MAX_CALLS)):
            if not await search(count=count, offset=offset):
                break

    async def _fetch(self, **params: Any) -> bool:
        """Read one page of hits. Returns whether there may be more."""
        request, web = self.request, self.request.workflow == "web"
        params |= {
            "country": request.region and (request.region if "region" in self.takes() else "ALL"),  # Its default is US.
            "safesearch": {True: "strict", False: "off", None: None}[request.safe_search],
            "text_decorations": "false" if web else None,
        }
        data = (await self.call(f"{self.url}/res/v1/{request.workflow}/search", params=params)).data
        items = ((data.get("web") or {}) if web else data).get("results") or []
        self.found(map(_hit, items))
        query = data.get("query") or {}
        if query.get("altered"):
            self.note(f"searched instead for: {query['altered']}")
        return bool(items and query.get("more_results_available", not web))

    def _age(self) -> str | None:
        request = self.request
        if request.after or request.before:
            return f"{request.after or date(1970, 1, 1)}to{request.before or datetime.now(UTC).date()}"
        return request.time_range and f"p{request.time_range[0]}"

    def error_in(self, reply: ProviderReply) -> ProviderError | None:
        if reply.status == 429:
            left, resets = (
                re.findall(r"\d+", reply.headers.get(f"X-RateLimit-{x}", "")) for x in ("Remaining", "Reset")
            )
            sizes = re.findall(r"\d+", reply.headers.get("X-RateLimit-Limit", "1, 1"))
            # One value for each window. A window of size 0 has no limit.
            spent = [int(reset) for n, reset, size in zip(left, resets, sizes, strict=False) if n == "0" != size]
            return self.reply_error(reply, wait=max(spent, default=None))
        if reply.status != 200 and "SUBSCRIPTION_TOKEN_INVALID" in reply.text:
            return self.reply_error(reply, "key_refused")
        return super().error_in(reply)


def _hit(item: dict[str, Any]) -> Hit:
    image, video = item.get("properties") or {}, item.get("video") or {}
    metadata = {
        "image_url": web_url(image.get("url")),
        "width": image.get("width"),
        "height": image.get("height"),
        "thumbnail": web_url((item.get("thumbnail") or {}).get("src")),
        "duration": video.get("duration"),
        "author": video.get("creator"),
        "language": item.get("language"),
    }
    published = item.get("page_age") or item.get("age")
    return Hit(
        item.get("url", ""), plain(item.get("title")), plain(item.get("description")), published, metadata=metadata
    )
