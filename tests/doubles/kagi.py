"""A double of Kagi's search and Extract API."""

from html import escape

from tests.doubles.double import Double, reply

_BUCKETS = {"search": "search", "images": "image", "videos": "video", "news": "news", "podcasts": "podcast"}


class Kagi(Double):
    name = "kagi"
    page_size = 17  # Kagi's own choice. A request's `limit` only trims a page.

    def reset(self):
        super().reset()
        self.buckets = {}  # More buckets for a web search, in Kagi's own form.
        self.pages = {}  # Markdown by URL. None fails; a page that is not listed gets a heading.

    def answer(self, call):
        if not call.bearer:
            return self._error(401, "general.no_authorization_provided", "No authorization")
        if call.bearer != self.key:
            return self._error(400, "general.invalid_token", f"Token {call.bearer} is not valid")
        return self._extract(call.body) if call.path == "/extract" else self._search(call.body)

    def _search(self, body):
        limit, page, workflow = body.get("limit", 1024), body.get("page", 1), body.get("workflow", "search")
        if workflow not in _BUCKETS or page > 10 or not 1 <= limit <= 1024 or not 0.5 <= body.get("timeout", 4) <= 4:
            return self._error(400, "general.bad_request", "Out of range")
        if body.get("lens", {}).get("time_relative", "day") not in ("day", "week", "month"):
            return self._error(400, "general.bad_request", "Unknown time_relative")
        items = [
            {"url": hit.url, "title": escape(hit.title or ""), "snippet": escape(hit.snippet), "time": hit.published}
            | ({"image": {"url": f"{hit.url}.jpg", "width": 800, "height": 600}} if workflow == "images" else {})
            for hit in self.hits[(page - 1) * self.page_size :][: self.page_size]
        ]
        for item in items[: body.get("extract", {}).get("count", 0)]:
            item["snippet"] = self._markdown(item["url"])
        buckets = {**(self.buckets if workflow == "search" else {}), _BUCKETS[workflow]: items}
        data = {name: items[:limit] for name, items in buckets.items() if items}
        return reply({"meta": {"trace": "kagi-trace", "ms": 240}} | ({"data": data} if data else {}))

    def _extract(self, body):
        urls = [page["url"] for page in body["pages"]]
        if not 1 <= len(urls) <= 10 or not all(url.startswith("https://") for url in urls):
            return self._error(400, "general.bad_request", "Give 1 to 10 HTTPS URLs")
        data = [
            {"url": url, "markdown": markdown}
            if (markdown := self._markdown(url))
            else {"url": url, "error": "timed out"}
            for url in reversed(urls)
        ]
        return reply({"meta": {"trace": "kagi-trace"}, "data": data})

    def _markdown(self, url):
        return self.pages.get(url, f"# Read by Kagi\n\n{url}")

    def _error(self, status, code, message, list_name="errors", **headers):
        errors = [{"code": code, "url": "https://example.org/help", "message": message, "location": None}]
        return reply({"meta": {"trace": "kagi-trace"}, "data": None, list_name: errors}, status, **headers)

    def rate_limit(self, call):
        return self._error(429, "general.rate_limited", "Usage limit spent", "error", Retry_After=60)

    def outage(self, call):
        return reply("Internal Server Error", 500, X_Kagi_Trace="kagi-header-trace")
