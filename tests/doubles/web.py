"""Doubles of the web search services. They page and cut their hits, but filter nothing."""

import json
from html import escape
from urllib.parse import quote

from tests.doubles.double import Double, reply, rpc_error, tool_refusal, tool_result

_BRAVE_COUNTRIES = """ALL AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA
SE TR TW US ZA"""


class Brave(Double):
    name = "brave"

    def answer(self, call):
        kind, query = call.path.removeprefix("/res/v1/").removesuffix("/search"), call.query
        most = {"web": 20, "news": 50, "videos": 50, "images": 200}[kind]
        if call.headers.get("X-Subscription-Token") != self.key:
            return self._error(422, "SUBSCRIPTION_TOKEN_INVALID", "The provided subscription token is invalid.")
        count, offset = int(query.get("count", 20)), int(query.get("offset", 0))
        stray = kind == "images" and ({"offset", "freshness"} & set(query) or query.get("safesearch") == "moderate")
        stray = stray or query.get("country", "US") not in _BRAVE_COUNTRIES.split()
        if stray or count > most or offset > 9 or len(query["q"]) > 400 or len(query["q"].split()) > 50:
            return self._error(422, "VALIDATION", "Unable to validate request parameter(s)")
        items = [self._item(kind, hit) for hit in self.hits[offset * count :][:count]]
        if kind != "web":
            return reply({"type": kind, "query": {"original": query["q"]}, "results": items})
        about = {"original": query["q"], "more_results_available": len(self.hits) > (offset + 1) * count}
        return reply({"type": "search", "query": about} | ({"web": {"results": items}} if items else {}))

    def _item(self, kind, hit):
        item = {"title": hit.title, "url": hit.url}
        if kind == "images":
            return item | {"properties": {"url": f"{hit.url}.jpg", "width": 800, "height": 600}}
        item |= {"description": escape(hit.snippet), "page_age": hit.published and hit.published.rstrip("Z")}
        return item | ({"video": {"duration": "03:10", "creator": "Harbour"}} if kind == "videos" else {})

    def _error(self, status, code, detail, **headers):
        error = {"status": status, "code": code, "detail": detail}
        return reply({"type": "ErrorResponse", "error": error}, status, **headers)

    def _limited(self, limit, remaining):
        headers = {"X_RateLimit_Limit": limit, "X_RateLimit_Remaining": remaining, "X_RateLimit_Reset": "1, 90000"}
        return self._error(429, "RATE_LIMITED", "Request rate limit exceeded for plan.", **headers)

    def rate_limit(self, call):
        return self._limited("1, 2000", "0, 0")

    def burst_limit(self, call):
        return self._limited("1, 0", "0, 0")


class DuckDuckGo(Double):
    name = "duckduckgo"

    def answer(self, call):
        if call.path != "/html/" or len(call.query["q"]) > 499:
            return reply("<html><title>Bad Request</title></html>", 400)
        if "s" in call.query or not call.headers["User-Agent"].startswith("Mozilla/"):
            return self.rate_limit(call)
        if any(word.startswith(("!", "\\")) or word.endswith("!") for word in call.query["q"].split()):
            return self.redirect(call)  # A bang, such as `!pip`, sends the browser to another site's search.
        if not self.hits:
            return self._page(['<div class="result result--no-result"><div class="no-results">No results.</div></div>'])
        blocks = [self._block("https://duckduckgo.com/y.js?ad_domain=shop.example", "Buy tides", "Sale")]
        for n, hit in enumerate(self.hits[:10]):
            link = hit.url if n % 2 else f"//duckduckgo.com/l/?uddg={quote(hit.url, safe='')}&rut=9f"
            blocks.append(self._block(link, hit.title or "", hit.snippet))
        if len(self.hits) < 10:  # A short list ends with a filler row.
            blocks.append(self._block(f"http://www.google.com/search?q={quote(call.query['q'])}", "EOF", ""))
        return self._page(blocks)

    def _page(self, blocks):
        return reply(f'<html><body><div id="links">{"".join(blocks)}</div></body></html>')

    def redirect(self, call):
        return reply("", 303, Location="/")

    def new_markup(self, call):
        return self._page(['<article><a href="https://example.org/1">Tides 1</a></article>'])

    def _block(self, link, title, snippet):
        return (
            '<div class="result web-result"><div class="result__body"><h2 class="result__title">'
            f'<a class="result__a" href="{escape(link)}">{escape(title)}</a></h2>'
            f'<a class="result__snippet" href="#"><b>{escape(snippet)}</b></a></div></div>'
        )

    def rate_limit(self, call):
        return reply("<html><body></body></html>", 202)

    def challenge(self, call):
        return reply('<html><body><form id="challenge-form">Select all squares with a duck</form></body></html>')


class SearXNG(Double):
    name = "searxng"
    page_size = 7

    def answer(self, call):
        if call.path != "/search" or call.query.get("format") != "json":
            return reply("<html><title>SearXNG</title></html>")
        if any(word.startswith("!!") for word in call.query["q"].split()):
            return reply("", 302, Location="/")
        category = call.query.get("categories", "general")
        hits = self.hits[(int(call.query.get("pageno", 1)) - 1) * self.page_size :][: self.page_size]
        results = [
            {"url": hit.url, "title": hit.title, "content": hit.snippet, "publishedDate": hit.published}
            | {"engines": ["brave"], "category": category, "img_src": f"{hit.url}.jpg" if category == "images" else ""}
            for hit in hits
        ]
        return reply({"query": call.query["q"], "results": results, "unresponsive_engines": []})

    def rate_limit(self, call):
        return reply("Too Many Requests", 429)

    def json_off(self, call):
        return reply("<html><title>403 Forbidden</title></html>", 403)

    def engines_down(self, call):
        return reply({"results": [], "unresponsive_engines": [["google", "timeout"], ["brave", "CAPTCHA"]]})


class Exa(Double):
    name = "exa"

    def answer(self, call):
        if call.path == "/mcp":
            return tool_refusal(call, "web_search_exa") or self._prose(call.arguments.get("numResults", 10))
        body = call.body
        if self.key not in (call.headers.get("x-api-key"), call.bearer):
            return self._error(401, "Invalid API key", "INVALID_API_KEY")
        if body.get("numResults", 10) > 100 or ("includeDomains" in body and "excludeDomains" in body):
            return self._error(400, "Invalid request body", "INVALID_REQUEST_BODY")
        results = [
            {"id": hit.url, "url": hit.url, "title": hit.title, "publishedDate": hit.published, "author": None}
            | ({"highlights": [hit.snippet]} if body.get("contents", {}).get("highlights") else {})
            for hit in self.hits[: body.get("numResults", 10)]
        ]
        return reply({"requestId": "exa-trace", "results": results})

    def _prose(self, count):
        entries = [
            f"Title: {hit.title or 'N/A'}\nURL: {hit.url}\nPublished: {hit.published or 'N/A'}\nAuthor: N/A\n"
            + (f"Text: {hit.snippet}" if n % 2 else f"Highlights:\n{hit.snippet}")
            for n, hit in enumerate(self.hits[:count])
        ]
        return tool_result("\n\n---\n\n".join(entries) or "No search results found. Please try a different query.")

    def _error(self, status, message, tag):
        return reply({"requestId": "exa-trace", "error": message, "tag": tag}, status)

    def rate_limit(self, call):
        if call.path == "/mcp":
            return rpc_error("You've hit the free rate limit.", 429, Retry_After=3600)
        return reply({"error": "Too many requests"}, 429)

    def no_credit(self, call):
        return self._error(402, "Out of credits", "NO_MORE_CREDITS")

    def tool_error(self, call):
        return tool_result("Search error: upstream rate limit reached", is_error=True)


class Firecrawl(Double):
    name = "firecrawl"

    def answer(self, call):
        body = call.body
        if call.bearer not in ("", self.key):
            return self._error(401, "Unauthorized: Invalid token")
        if len(body["query"]) > 500 or body.get("limit", 10) > 100 or {"includeDomains", "excludeDomains"} <= set(body):
            return self._error(400, "Invalid request body")
        sources = [source["type"] for source in body.get("sources", [{"type": "web"}])]
        hits = self.hits[: body.get("limit", 10)]
        data = {source: [self._item(source, hit) for hit in hits] for source in sources if hits}
        return reply({"success": True, "id": "firecrawl-trace", "data": data})

    def _item(self, source, hit):
        return {"url": hit.url, "title": hit.title} | {
            "web": {"description": hit.snippet},
            "news": {"snippet": hit.snippet, "date": "2 days ago"},
            "images": {"imageUrl": f"{hit.url}.jpg", "imageWidth": 800, "imageHeight": 600},
        }[source]

    def _error(self, status, message, **headers):
        return reply({"success": False, "error": message}, status, **headers)

    def rate_limit(self, call):
        return self._error(429, "Rate limit exceeded", Retry_After=60)

    def burst_limit(self, call):
        return self._error(429, "Rate limit exceeded")

    def no_credit(self, call):
        return self._error(402, "Insufficient credits")

    def timeout(self, call):
        return self._error(408, "Request timed out")

    def unsuccessful(self, call):
        return self._error(200, "Search failed")


class Keenable(Double):
    name = "keenable"

    def answer(self, call):
        if call.path == "/v1/search/public":
            if not call.headers.get("X-Keenable-Title"):
                return self._error(400, "missing_app_title", "Name your application")
        elif call.headers.get("X-API-Key") != self.key:
            return self._error(401, "invalid_api_key", "The key is not valid")
        if call.body.get("max_results", 10) > 50:
            return self._error(400, "invalid_parameter", "max_results is at most 50")
        results = [
            {"title": hit.title, "url": hit.url, "snippet": hit.snippet.replace(" ", "\n", 1), "description": ""}
            | {"published_at": hit.published}
            for hit in self.hits[: call.body.get("max_results", 10)]
        ]
        return reply({"query": call.body["query"], "mode": "pro", "results": results})

    def _error(self, status, code, message, **more):
        return reply({"code": code, "message": message, "retryable": status >= 429, **more}, status)

    def rate_limit(self, call):
        return self._error(429, "public_rate_limit_hourly", "Hourly limit reached", retry_after_seconds=1800)

    def outage(self, call):
        return self._error(529, "search_overloaded", "Search is overloaded")


class Parallel(Double):
    name = "parallel"

    def answer(self, call):
        if call.path == "/mcp":
            if set(call.arguments) != {"objective", "search_queries"}:
                return tool_result("Invalid arguments", is_error=True, stream=False)
            return tool_refusal(call, "web_search") or tool_result(json.dumps(self._results(10)), stream=False)
        if call.headers.get("x-api-key") != self.key:
            return self._error(401, "Invalid API key")
        unknown = set(call.body) - {"search_queries", "objective", "mode", "max_chars_total", "advanced_settings"}
        if unknown or any(len(query) > 200 for query in call.body["search_queries"]):
            return self._error(422, "Request validation error")
        return reply(self._results(min(call.body.get("advanced_settings", {}).get("max_results", 10), 20)))

    def _results(self, count):
        results = [
            {"url": hit.url, "title": hit.title, "publish_date": hit.published and hit.published[:10]}
            | {"excerpts": [hit.snippet]}
            for hit in self.hits[:count]
        ]
        return {"search_id": "parallel-trace", "warnings": None, "results": results}

    def _error(self, status, message, **headers):
        error = {"ref_id": "parallel-trace", "message": message, "detail": None}
        return reply({"type": "error", "error": error}, status, **headers)

    def rate_limit(self, call):
        return self._error(429, "Rate limit exceeded", Retry_After=60)

    def tool_error(self, call):
        return tool_result("Search is unavailable", is_error=True, stream=False)
