"""GitHub's code search. It has no regular expressions and gives no line numbers."""

import asyncio
import subprocess
import time

from common.providers import missing_key
from workers.search.code.base import CodeProvider, code_hit
from workers.search.reply import ProviderError, ProviderReply

GH_SECONDS = 2


class GitHub(CodeProvider):
    name = "github"
    trace_header = "X-GitHub-Request-Id"

    def headers(self) -> dict[str, str]:
        accept = "application/vnd.github.text-match+json"
        return {**super().headers(), "Accept": accept, "X-GitHub-Api-Version": "2022-11-28"}

    async def search(self) -> None:
        self.key = self.key or await asyncio.to_thread(_gh_token)
        request = self.request
        qualifiers = {"language": self.language, "repo": request.repository}
        terms = [_phrase(request.query), *(f"{name}:{_phrase(value)}" for name, value in qualifiers.items() if value)]
        # Its `path:` takes only folders, so a path is matched here, among as many files as one call gives.
        params = {"q": " ".join(terms), "per_page": 100 if request.path else request.limit}
        reply = await self.call(f"{self.url}/search/code", params=params)
        self.answer.details["applied_locally"] = ["path"] if request.path else []
        self.found(
            code_hit(
                item["repository"]["full_name"],
                item["path"],
                item["html_url"],
                [(None, text["fragment"]) for text in item.get("text_matches") or [] if text.get("property") != "path"],
            )
            for item in reply.data["items"]
            if not item["repository"].get("private")  # The token is the operator's, but any caller may search.
        )
        if reply.data.get("incomplete_results") and len(self.answer.hits) < request.limit:
            raise self.reply_error(reply, "provider_timeout", detail="its search timed out before it was complete")

    def error_in(self, reply: ProviderReply) -> ProviderError | None:
        if reply.status in (403, 429):
            if reply.number("X-RateLimit-Remaining") == 0:
                reset = reply.number("X-RateLimit-Reset") or 0
                return self.reply_error(reply, "rate_limited", wait=max(reset - time.time(), 1))
            if "Retry-After" in reply.headers or "secondary rate limit" in reply.text:
                return self.reply_error(reply, "rate_limited", wait=60)
        return super().error_in(reply)


def _phrase(text: str) -> str:
    """Quoted, so that it is not read as a qualifier. GitHub ignores the quotes and backslashes in code anyway."""
    words = text.replace('"', " ").replace("\\", " ").split()
    bare = len(words) == 1 and words[0][0] != "-" and ":" not in text and text not in ("AND", "OR", "NOT")
    return words[0] if bare else f'"{" ".join(words)}"'


def _gh_token() -> str:
    try:
        done = subprocess.run(
            ["gh", "auth", "token"], stdin=subprocess.DEVNULL, capture_output=True, timeout=GH_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        raise missing_key("github", ["github"]) from None
    if not (token := done.stdout.decode(errors="replace").strip()):
        raise missing_key("github", ["github"])
    return token
