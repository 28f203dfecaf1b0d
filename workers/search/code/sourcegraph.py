"""Sourcegraph's streaming search."""

import json
import re
from typing import Any
from urllib.parse import quote

import re2

from workers.search.code.base import CodeProvider, code_hit
from workers.search.hit import Hit
from workers.search.reply import explain

MATCHES_PER_FILE = 20  # Its `count:` counts matches, while our `limit` counts files.


class Sourcegraph(CodeProvider):
    name = "sourcegraph"
    trace_header = "X-Trace"

    def headers(self) -> dict[str, str]:
        return {"Accept": "text/event-stream"} | ({"Authorization": f"token {self.key}"} if self.key else {})

    async def search(self) -> None:
        params = {"q": self._query(), "v": "V3", "t": "regexp" if self.request.regex else "standard"}
        reply = await self.call(f"{self.url}/.api/search/stream", params=params, until=self._take)
        if len(self.answer.hits) >= self.request.limit:
            return
        events = dict(reply.events)
        if "error" in events:
            raise self.reply_error(reply, detail=explain(events["error"]))
        if "done" not in events:
            raise self.reply_error(reply, "bad_reply", detail="its stream ended early")
        for skipped in (events.get("progress") or {}).get("skipped") or []:
            self.note(skipped.get("title") or "")
        if alert := events.get("alert"):
            detail = f"{alert.get('title')}: {alert.get('description') or ''}".strip(": ")
            # An alert also reports a timeout or a query that it could not run.
            if not self.answer.hits and not detail.startswith(("No repositories", "No results")):
                raise self.reply_error(reply, detail=detail)
            self.note(detail)

    def _take(self, event: str, data: Any) -> bool:
        if event == "matches":
            self.found(self._hit(match) for match in data if match.get("type") == "content")
        return event == "done" or len(self.answer.hits) >= self.request.limit

    def _query(self) -> str:
        request = self.request
        terms = [
            f"content:{_value(request.query)}",  # So that `repo:` or `or` in the code is not read as syntax.
            self.language and f"lang:{_value(self.language)}",
            request.repository and f"repo:(^|/){request.repository.replace('.', '[.]')}$",
            request.repository and "fork:yes archived:yes",  # Otherwise it leaves such a repository out.
            request.path and f"file:{_value(re2.escape(request.path))}",
            f"count:{request.limit * MATCHES_PER_FILE}",
        ]
        return " ".join(filter(None, terms))

    def _hit(self, match: dict[str, Any]) -> Hit:
        repository, path = match["repository"], match["path"]
        return code_hit(
            repository.removeprefix("github.com/"),
            path,
            f"{self.url}/{quote(repository)}/-/blob/{quote(path)}",
            [(line["lineNumber"] + 1, line["line"]) for line in match.get("lineMatches") or []],
            language=match.get("language"),
            stars=match.get("repoStars"),
            commit=match.get("commit"),
        )


def _value(text: str) -> str:
    return text if re.fullmatch(r"[\w+#-]+", text) else json.dumps(text, ensure_ascii=False)
