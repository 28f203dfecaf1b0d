"""A double of Context7. Each hit is a library to find, and two passages of `/acme/tide`: one of code, one of prose."""

from tests.doubles.double import Double, reply

LIBRARY = "/acme/tide"
MOVED = "/acme/old-tide"


class Context7(Double):
    name = "context7"

    def answer(self, call):
        if call.bearer not in ("", self.key):
            return self._error(401, "invalid_api_key", "Invalid API key")
        if not all(1 <= len(call.query.get(name, "")) <= 500 for name in ("query", *call.query)):
            return self._error(400, "validation_error", "Parameters take 1 to 500 characters")
        return self._libraries() if call.path == "/v2/libs/search" else self._context(call.query)

    def _libraries(self):
        if not self.hits:
            return self._error(404, "no_libraries_found", "No libraries found")
        results = [
            {"id": f"{LIBRARY}{n or ''}", "title": hit.title, "description": hit.snippet, "state": "finalized"}
            | {"lastUpdateDate": hit.published, "trustScore": 8, "versions": ["v5.4.0"]}
            for n, hit in enumerate(self.hits)
        ]
        return reply({"results": results})

    def _context(self, query):
        if query["libraryId"] == MOVED:
            return self._error(301, "library_redirected", "The library has moved", redirectUrl=LIBRARY)
        if query["libraryId"] not in (LIBRARY, f"{LIBRARY}/v5.4.0"):
            return self._error(404, "library_not_found", "Library not found")
        if not self.hits:
            return self._error(404, "no_snippets_found", "No snippets found")
        if query.get("type") != "json":
            return reply("\n\n".join(hit.snippet for hit in self.hits))
        code = [
            {"codeTitle": hit.title, "codeDescription": "An example", "codeTokens": len(hit.snippet)}
            | {"codeId": f"{hit.url}#s0", "codeList": [{"language": "python", "code": hit.snippet}]}
            for hit in self.hits
        ]
        prose = [
            {"pageId": hit.url, "breadcrumb": hit.title, "content": hit.snippet, "contentTokens": len(hit.snippet)}
            for hit in self.hits
        ]
        return reply({"codeSnippets": code, "infoSnippets": prose})

    def _error(self, status, code, message, **more):
        return reply({"error": code, "message": message, **more}, status)

    def rate_limit(self, call):
        return reply({"error": "rate_limit_exceeded", "message": "Too many requests"}, 429, Retry_After=600)

    def not_ready(self, call):
        return self._error(202, "library_not_finalized", "The library is still being processed")
