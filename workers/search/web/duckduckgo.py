"""DuckDuckGo, through its HTML page. Only the first page is read: asking for more can get the address blocked."""

import re
from urllib.parse import parse_qs, urlsplit

import turbohtml

from workers.search.hit import Hit, web_url
from workers.search.reply import ProviderError, Reply
from workers.search.web.base import OPERATORS, WebProvider

_CODES = """
    ar-es at-de au-en be-fr bg-bg br-pt ca-en ch-de cl-es cn-zh co-es cz-cs de-de dk-da ee-et es-es fi-fi fr-fr gr-el
    hk-tzh hr-hr hu-hu id-en ie-en il-en in-en it-it jp-jp kr-kr lt-lt lv-lv mx-es my-en nl-nl no-no nz-en pe-es ph-en
    pk-en pl-pl pt-pt ro-ro ru-ru se-sv sg-en sk-sk th-en tr-tr tw-tzh ua-uk us-en vn-en za-en
"""
_REGIONS = {code[:2].upper(): code for code in _CODES.split()} | {"GB": "uk-en", "SI": "sl-sl", "SA": "xa-ar"}


class DuckDuckGo(WebProvider):
    name = "duckduckgo"

    def headers(self) -> dict[str, str]:
        return {"User-Agent": f"Mozilla/5.0 (compatible; {self.session.headers['User-Agent']})", "Accept": "text/html"}

    def takes(self) -> set[str]:
        return {*OPERATORS, "time_range"} | ({"region"} if self.request.region in _REGIONS else set())

    def reach(self) -> int:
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
            raise self.refusal(reply, "provider_blocked", says="it blocks this address and asks for a human check")
        for block in page.select(".result:not(.result--ad)"):
            link, snippet = block.select_one("a.result__a"), block.select_one(".result__snippet")
            if link and (url := _target(link.attr("href") or "")) is not None:
                self.found([Hit(url, link.text, " ".join(snippet.text.split()) if snippet else "")])

    def fault(self, reply: Reply) -> ProviderError | None:
        return None if reply.status in (202, 303) else super().fault(reply)  # 303 is its other way to say "nothing".


def _target(href: str) -> str | None:
    """Where a result's link leads. None for an advertisement."""
    url = web_url(re.sub(r"^(//duckduckgo\.com)?/(?!/)", "https://duckduckgo.com/", href))
    parts = urlsplit(url)
    if parts.hostname != "duckduckgo.com":
        return url
    if parts.path == "/y.js":
        return None
    wrapped = parse_qs(parts.query).get("uddg")
    return _target(wrapped[0]) if wrapped else url
