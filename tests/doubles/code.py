"""Doubles of the code search services."""

import asyncio
import time

from aiohttp import web

from tests.doubles.double import Double, event, reply, tool_refusal, tool_result

# By file extension. grep.app matches these names exactly.
_LANGUAGES = {"py": "Python", "ts": "TypeScript", "rs": "Rust", "rb": "Ruby", "kt": "Kotlin", "cs": "C#"}
_LANGUAGES |= {"sh": "Shell", "jsx": "JSX", "yml": "YAML", "go": "Go"}


class GrepApp(Double):
    name = "grepapp"

    def answer(self, call):
        files = [
            f"Repository: {hit.repository}\nPath: {hit.path}\n"
            f"URL: https://github.com/{hit.repository}/blob/main/{hit.path}\nLicense: MIT\n\nSnippets:\n"
            f"--- Snippet 1 (Line {hit.line}) ---\n{hit.snippet}\n\n--- Snippet 2 (Line {hit.line + 50}) ---\nagain\n"
            for hit in self.hits
            if call.arguments.get("repo", "") in hit.repository
            and _LANGUAGES.get(hit.path.rpartition(".")[2]) in call.arguments.get("language", _LANGUAGES.values())
        ]
        return tool_refusal(call, "searchGitHub") or tool_result(*files or ["No results found for your query."])

    def tool_error(self, call):
        return tool_result("Search failed", is_error=True)


class Sourcegraph(Double):
    name = "sourcegraph"

    async def answer(self, call):
        if call.headers.get("Authorization", f"token {self.key}") != f"token {self.key}":
            return reply("Invalid access token.", 401)
        return await self._stream(call, self._matches(call) + event("progress", {"skipped": []}) + event("done", {}))

    def _matches(self, call):
        terms = call.query["q"].split()
        matches = [
            {"type": "content", "repository": f"github.com/{hit.repository}", "path": hit.path, "repoStars": 12}
            | {"lineMatches": [{"line": hit.snippet, "lineNumber": hit.line - 1}]}
            for hit in self.hits
            if (not hit.fork or "fork:yes" in terms) and (not hit.archived or "archived:yes" in terms)
        ]
        others = [{"type": "repo", "repository": "github.com/acme/other"}]
        return event("filters", []) + "".join(event("matches", [*others, match]) for match in matches)

    async def _stream(self, call, text):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(call.request)
        data = text.encode()
        size = len(data) // 7 + 1  # So that events are split across chunks.
        for start in range(0, len(data), size):
            await response.write(data[start : start + size])
            await asyncio.sleep(0.001)
        return response

    async def stream_error(self, call):
        return await self._stream(call, event("error", {"message": "index unavailable"}) + event("done", {}))

    async def cut_short(self, call):
        return await self._stream(call, self._matches(call))

    async def no_repositories(self, call):
        return await self._stream(call, event("alert", {"title": "No repositories found"}) + event("done", {}))

    async def timed_out(self, call):
        return await self._stream(call, event("alert", {"title": "Timed out while searching"}) + event("done", {}))


class GitHub(Double):
    name = "github"

    def answer(self, call, incomplete=False):
        if call.bearer != self.key:
            return reply({"message": "Bad credentials"}, 401)
        if len(call.query["q"]) > 256 or int(call.query.get("per_page", 30)) > 100:
            return reply({"message": "Validation Failed", "errors": [{"message": "The search is too long"}]}, 422)
        snippets = "text-match" in call.headers["Accept"]
        items = [
            {"path": hit.path, "html_url": f"https://github.com/{hit.repository}/blob/9c1e/{hit.path}"}
            | {"repository": {"full_name": hit.repository, "private": hit.private}}
            | ({"text_matches": [{"property": "content", "fragment": hit.snippet}]} if snippets else {})
            for hit in self.hits[: int(call.query.get("per_page", 30))]
        ]
        return reply({"total_count": len(self.hits), "incomplete_results": incomplete, "items": items})

    def incomplete(self, call):
        return self.answer(call, incomplete=True)

    def rate_limit(self, call):
        reset = int(time.time()) + 60
        return reply({"message": "API rate limit exceeded"}, 403, x_ratelimit_remaining=0, x_ratelimit_reset=reset)

    def secondary_limit(self, call):
        return reply({"message": "You have exceeded a secondary rate limit"}, 429)

    def forbidden(self, call):
        return reply({"message": "Resource not accessible by personal access token"}, 403)
