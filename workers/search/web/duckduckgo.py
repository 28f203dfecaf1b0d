"""DuckDuckGo, through its HTML page. Only the first page is read: asking for more can get the address blocked."""

import re
from urllib.parse import parse_qs, urlsplit

import turbohtml

from workers.search.hit import Hit, web_url
from workers.search.reply import ProviderError, ProviderReply
from workers.search.web.base import WebProvider

_CODES = """
    ar-es at-de au-en be-fr bg-bg br-pt ca-en ch-de cl-es cn-zh co-es cz-cs de-de dk-da ee-et es-es fi-fi fr-fr gr-el
    hk-tzh hr-hr hu-hu id-en ie-en il-en in-en it-it jp-jp kr-kr lt-lt lv-lv mx-es my-en nl-nl no-no nz-en pe-es ph-en
    pk-en pl-pl pt-pt ro-ro ru-ru se-sv sg-en sk-sk th-en tr-tr tw-tzh ua-uk us-en vn-en za-en
"""
_REGIONS = {code[:2].upper(): code for code in _CODES.split()} | {"GB": "uk-en", "SI": "sl-sl", "SA": "xa-ar"}


class DuckDuckGo(WebProvider):
    name = "duckduckgo"
    max_query_chars = 499
    has_bangs = True

    def headers(self) -> dict[str, str]:
        return {"User-Agent": f"Mozilla/5.0 (compatible; {self.session.headers['User-Agent']})", "Accept": "text/html"}

    def takes(self) -> set[str]:
        return {*self.operators, "time_range"} | ({"region"} if self.request.region in _REGIONS else set())

    def max_hits(self) -> int:
        return 10

    async def search(self) -> None:
        request = self.request
        params = {
            "q": self.query_with_operators(),
            "kl": _REGIONS.get(request.region or "", "wt-wt"),
            "df": request.time_range and request.time_range[0],
        }
        reply = await self.call(f"{self.url}/html/", params=params)
        page = turbohtml.parse(reply.text)
        if reply.status == 202 or page.select_one("form#challenge-form"):
            raise self.reply_error(reply, "provider_blocked", detail="it blocks this address with a human check")
        if not (page.select_one(".result a.result__a[href], .no-results") or _is_empty(page.select_one("#links"))):
            raise self.reply_error(reply, "bad_reply", detail="its page has no results in a known form")
        for block in page.select(".result:not(.result--ad)"):
            link, snippet = block.select_one("a.result__a"), block.select_one(".result__snippet")
            if link and (url := _target(link.attr("href") or "")) is not None:
                self.found([Hit(url, link.text, " ".join(snippet.text.split()) if snippet else "")])

    def error_in(self, reply: ProviderReply) -> ProviderError | None:
        return None if reply.status == 202 else super().error_in(reply)  # `search` reports a 202 as a block.


def _is_empty(results: turbohtml.Element | None) -> bool:
    return results is not None and not results.select_one("a")


def _target(href: str) -> str | None:
    """Where a result's link leads. None for an advertisement, or for the filler row that offers a Google search."""
    url = web_url(re.sub(r"^(//duckduckgo\.com)?/(?!/)", "https://duckduckgo.com/", href))
    parts = urlsplit(url)
    if parts.hostname in ("google.com", "www.google.com") and parts.path == "/search":
        return None
    if parts.hostname != "duckduckgo.com":
        return url
    if parts.path == "/y.js":
        return None
    wrapped = parse_qs(parts.query).get("uddg")
    return _target(wrapped[0]) if wrapped else url
