"""Results for people to read."""

import os
import textwrap

from cli.client import Json
from cli.output.sinks import Sink
from cli.output.terminal import as_json, one_line, say, show, shown, write_text
from common.markdown.tree import front_matter
from models.records import is_filled, rows_of

_TEXTS = ("summary", "markdown", "text", "html", "raw_html")


class Text(Sink):
    """Prints the pages and hits that succeeded. Failures are in the report on standard error."""

    def __init__(self, several: bool) -> None:
        self._several = several

    def begin(self, job: Json) -> None:
        self._kind, self._request, self._bucket = job["kind"], job["request"], None
        if self._several:
            show(f"# {one_line(self._request['query'])}\n")

    def add(self, results: list[Json]) -> None:
        write_text("".join(self._format(result) for result in results if result["outcome"] == "ok"))

    def _format(self, result: Json) -> str:
        if self._kind == "map":  # A list that is piped on must keep working URLs.
            return f"{shown(result['url']) if os.isatty(1) else result['url']}\n"
        if self._kind not in ("crawl", "scrape"):
            return self._hit(result)
        if self._request.get("changes_only") and result.get("diff"):
            text = result["diff"]
        elif self._request.get("fields") or self._request.get("extract"):
            return _json_lines(
                [{"url": result["url"]} | row for row in rows_of(result) if any(map(is_filled, row.values()))]
            )
        else:
            text = _body(result)
        if len(self._request.get("urls", ())) == 1:
            return _ended(text)
        return f"{shown(front_matter(result))}{_ended(text)}\n"

    def _hit(self, hit: Json) -> str:
        lines = []
        if self._bucket not in (None, bucket := hit.get("bucket")):
            lines += [f"## {one_line(bucket)}", ""]
        self._bucket = bucket
        title = one_line(hit["title"]) or hit["url"]
        if self._kind == "code":
            title = f"{one_line(hit['repository'])}  {one_line(hit['path'])}{f':{n}' if (n := hit['line']) else ''}"
        facts = {
            "research": [f"score {hit.get('score')}"],
            "search": [hit.get("change", ""), (hit.get("published") or "")[:10], ", ".join(hit.get("providers", ()))],
        }.get(self._kind, [])
        noted = one_line("; ".join(filter(None, facts)))
        lines += [f"{hit['rank']}. {title}{f'  ({noted})' if noted else ''}", f"   {hit['url']}"]
        body = "" if self._kind == "research" else _body(hit)
        if not body and (snippet := hit.get("excerpt") or hit.get("snippet")):
            lines.append(textwrap.indent(snippet.rstrip() if self._kind == "code" else one_line(snippet), "   "))
        if error := hit.get("extract_error"):
            lines.append(f"   Not read: {one_line(error['message'])}")
        return shown("\n".join(lines)) + "\n\n" + (f"{_ended(body)}\n" if body else "")


def _body(result: Json) -> str:
    if result.get("next_offset"):
        total = result["total_chars"]
        say(f"{result['url']} has {total:,} characters; read on with --offset {result['next_offset']}")
    parts = [_ended(result[name]) for name in _TEXTS if result.get(name)]
    if links := result.get("links"):
        parts.append(_ended("\n".join(links)))
    if data := result.get("data"):
        parts.append(_json_lines(data))
    return "\n".join(parts)


def _json_lines(values: list[Json]) -> str:
    return "".join(f"{as_json(value).decode()}\n" for value in values)


def _ended(text: str) -> str:
    return text if text.endswith("\n") or not text else f"{text}\n"
