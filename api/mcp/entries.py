"""A stored result as an agent sees it: a few short facts, and one text."""

from collections.abc import Iterator
from dataclasses import dataclass

import orjson

from api.mcp.advice import next_step
from api.mcp.text import clean, line
from common import limits
from models import Json
from models.errors import job_error

_FORMATS = ("markdown", "text", "html", "raw_html")


@dataclass
class Entry:
    seq: int
    facts: Json
    text: str = ""
    error: Json | None = None


def problem(error: Json) -> Json:
    """An error as agents see it. A page's error is stored without a kind, so that is derived from its code."""
    code, kind = error["code"], error.get("kind") or job_error(error["code"], "").kind
    return {"kind": kind, "code": code, "message": line(error["message"], 1_500), "next_step": next_step(kind, code)}


def of_result(result: Json, kind: str) -> Entry:
    metadata, error = result["metadata"], result["error"] or result.get("extract_error")
    facts = {
        "title": result["title"],
        "change": result.get("change"),
        "requested_url": result["requested_url"] if result["requested_url"] != result["url"] else None,
        "published": result.get("published"),
        "section": result.get("bucket") if kind == "search" and result.get("bucket") != "search" else None,
        "image_url": metadata.get("image_url") if kind == "search" else None,
        "library": metadata.get("library") if kind == "docs" else None,
        "score": result.get("score") if kind == "research" else None,
        "excerpt": result.get("excerpt"),
        "warning": metadata.get("warning"),  # What is missing from the text, such as a PDF's unread pages.
    }
    error = None if facts["change"] == "removed" else error  # That is a finding, and no fault to act on.
    text = "" if kind == "map" else clean("\n\n".join(filter(None, (*_records(result, kind), _text(result)))))
    return Entry(result["seq"], _short(result["url"], facts), text, error and problem(error))


def of_passage(passage: Json) -> Entry:
    facts = {name: passage[name] for name in ("title", "heading", "score")}
    return Entry(passage["seq"], _short(passage["url"], facts), clean(passage["text"]))


def _short(url: str, facts: Json) -> Json:
    given = {name: value for name, value in facts.items() if value not in (None, "")}
    shortened = {name: line(value, 2_000) for name, value in given.items() if isinstance(value, str)}
    return {"url": line(url, limits.URL_LENGTH + 2), **given, **shortened}


def _records(result: Json, kind: str) -> Iterator[str]:
    """They come before the page's text, as lines of JSON. A crawl's `data` would fill the reply, so it is left out."""
    yield result.get("summary") or ""
    for name in ("record_changes", "records", "record_errors", *(["data"] if kind == "scrape" else [])):
        if values := result.get(name):
            yield "\n".join([f"{name}:", *(orjson.dumps(value).decode() for value in values)])


def _text(result: Json) -> str:
    if text := next(filter(None, map(result.get, _FORMATS)), None):
        return f"{result['diff']}\n\nThe page now:\n\n{text}" if result.get("diff") else str(text)
    if "repository" in result:
        matches = [result, *result["metadata"].get("other_matches", ())]
        return "\n\n".join((f"Line {m['line']}:\n" if m["line"] else "") + m["snippet"] for m in matches)
    return "\n".join(result.get("links") or ()) or result.get("snippet") or ""
