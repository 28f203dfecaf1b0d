"""Context7: find a library, or the passages of its docs that answer a question."""

import re
from itertools import chain, zip_longest
from typing import Any

from models.requests.search import DocsRequest
from workers.search.hit import Hit, web_url
from workers.search.provider import Provider
from workers.search.reply import ProviderError, ProviderReply

SITE = "https://context7.com"
CHARACTERS_PER_TOKEN = 4  # For passages that come with no count.
SNIPPET_LENGTH = 300
MAX_REDIRECTS = 3


class Context7(Provider[DocsRequest]):
    name = "context7"
    bucket = "docs"

    def main_bucket(self) -> str:
        return "library" if self.request.resolve else self.bucket

    async def search(self) -> None:
        request = self.request
        if request.resolve:
            self.found(map(_library, await self._libraries(request.query)))
        elif library := await self._library_id(request.library or request.query):
            self._spend_budget(await self._passages(library))

    async def _libraries(self, name: str) -> list[dict[str, Any]]:
        params = {"libraryName": name, "query": self.request.query}
        reply = await self.call(f"{self.url}/v2/libs/search", params=params)
        return [] if reply.status == 404 else list(reply.data["results"])

    async def _library_id(self, name: str) -> str | None:
        if self.request.library and re.fullmatch(r"/?[\w.-]+(/[\w.@-]+)+", name):
            return f"/{name.lstrip('/')}"
        libraries = await self._libraries(name)
        if not libraries:
            self.note(f"no library matches {name!r}")
            return None
        return str(min(libraries, key=lambda library: library.get("state", "finalized") != "finalized")["id"])

    async def _passages(self, library: str) -> list[Hit]:
        for _ in range(MAX_REDIRECTS):
            params = {"libraryId": library, "query": self.request.query, "type": "json"}
            reply = await self.call(f"{self.url}/v2/context", params=params)
            if reply.status != 301:
                break
            library = reply.data["redirectUrl"]  # A library's id, despite the name.
        else:
            raise self.reply_error(reply)
        self.answer.details["library"] = library
        if reply.status == 404:
            return []
        code = [_code(library, item) for item in reply.data.get("codeSnippets") or []]
        prose = [_prose(library, item) for item in reply.data.get("infoSnippets") or []]
        # Each list is ranked on its own. Interleaving them keeps the best of both within a small budget.
        return list(filter(None, chain.from_iterable(zip_longest(code, prose))))

    def _spend_budget(self, passages: list[Hit]) -> None:
        left = self.request.tokens
        for hit in passages:
            cost = hit.metadata["tokens"]
            if cost > left and not self.answer.hits:  # The best passage is cut rather than lost.
                markdown = hit.fields["markdown"]
                hit.fields["markdown"] = _close_fence(markdown[: len(markdown) * left // cost])
                hit.metadata.update(tokens=left, cut=True)
                cost = left
            if cost <= left and len(self.answer.hits) < self.request.limit:
                self.found([hit])
                left -= cost
        self.answer.details |= {"tokens": self.request.tokens - left, "left_out": len(passages) - len(self.answer.hits)}

    def error_in(self, reply: ProviderReply) -> ProviderError | None:
        code = reply.data.get("error") if isinstance(reply.data, dict) else None
        is_library_search = reply.url.endswith("/libs/search")
        if reply.status == 404 and code and (is_library_search or code == "no_snippets_found"):
            return None
        if reply.status == 200 and not reply.text.strip():
            reply.data = {"results": []}
        return None if (reply.status, code) == (301, "library_redirected") else super().error_in(reply)


def _library(item: dict[str, Any]) -> Hit:
    metadata = {
        "library": item["id"],
        "versions": item.get("versions"),
        "state": item.get("state"),
        "snippets": item.get("totalSnippets"),
        "stars": item.get("stars"),
        "trust_score": item.get("trustScore"),
    }
    title, about, updated = item.get("title", ""), item.get("description", ""), item.get("lastUpdateDate")
    return Hit(SITE + item["id"], title, about, updated, metadata=metadata)


def _code(library: str, item: dict[str, Any]) -> Hit:
    about = item.get("codeDescription") or ""
    blocks = [_fenced(block["code"], block.get("language") or "") for block in item.get("codeList") or []]
    markdown = "\n\n".join(filter(None, (about, *blocks)))
    return _passage(library, item.get("codeId"), item.get("codeTitle"), about, markdown, item.get("codeTokens"))


def _prose(library: str, item: dict[str, Any]) -> Hit:
    text = item.get("content") or ""
    return _passage(library, item.get("pageId"), item.get("breadcrumb"), text, text, item.get("contentTokens"))


def _passage(library: str, url: Any, title: Any, about: str, markdown: str, tokens: Any) -> Hit:
    return Hit(
        web_url(url) or SITE + library,
        title,
        (about or markdown)[:SNIPPET_LENGTH],
        metadata={"library": library, "tokens": int(tokens or len(markdown) // CHARACTERS_PER_TOKEN + 1)},
        fields={"markdown": markdown},
        identity=f"{title}\n{markdown}",
    )


def _fenced(code: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    name = re.sub(r"[^\w+#.-]", "", language)
    return f"{fence}{name}\n{code.rstrip()}\n{fence}"


def _close_fence(markdown: str) -> str:
    fence = ""
    for run in re.findall(r"^`{3,}", markdown, re.M):
        fence = "" if fence and len(run) >= len(fence) else fence or run
    return f"{markdown}\n{fence}" if fence else markdown
