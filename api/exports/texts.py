"""The exports that are lines of text."""

import re
from collections.abc import AsyncIterator

import orjson

from api.exports.job import ExportedJob
from common.markdown.passages import fences, text_of
from models import Json
from models.store.results import Cursor

_MARKUP = re.compile(r"[\\`*\[\]<]")
_IN_ADDRESS = re.compile(r"[\s()<>\\]")


def json_line(value: Json) -> bytes:
    """A line of JSON. Unicode's line separators are escaped, as some readers (Python's `splitlines`) split there."""
    line = orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)
    if line.isascii():
        return line
    return (
        line.replace(b"\xc2\x85", rb"\u0085").replace(b"\xe2\x80\xa8", rb"\u2028").replace(b"\xe2\x80\xa9", rb"\u2029")
    )


def jsonl(export: ExportedJob) -> AsyncIterator[bytes]:
    return export.each(json_line, outcome=None)


async def llms(export: ExportedJob) -> AsyncIterator[bytes]:
    """The format of llmstxt.org: a title, a summary, and a list of links."""

    def write(result: Json) -> bytes:
        address = _IN_ADDRESS.sub(lambda char: f"%{ord(char[0]):02X}", result["url"])
        about = _line(result["metadata"].get("description") or result.get("snippet"))
        return f"- [{_title(result)}]({address}){': ' if about else ''}{about}\n".encode()

    yield f"{await _preface(export)}## Pages\n\n".encode()
    async for data in export.each(write):
        yield data


def llms_full(export: ExportedJob) -> AsyncIterator[bytes]:
    def write(result: Json) -> bytes:
        title, text = f"# {_title(result)}", text_of(result).strip("\n")
        if text.partition("\n")[0] == title:
            text = text[len(title) :].lstrip("\n")
        for fence in fences(f"{text}\n\n"):
            if fence.end > len(text) + 1:  # An unclosed code block would take in the next page.
                text += f"\n{fence.closing}"
        return f"{title}\n\nSource: {result['url']}\n\n{text}\n\n---\n\n".encode()

    return export.each(write)


async def _preface(export: ExportedJob) -> str:
    """The title and summary of llms.txt: from the first page for a site, and otherwise from the job's query."""
    request = export.job["request"]
    first = await export.service.results(export.job["id"], export.caller, Cursor(limit=1, outcome="ok"))
    if "url" not in request or not first["results"]:
        return f"# {_line(request.get('query') or request.get('url')) or 'Pages'}\n\n"
    page = first["results"][0]
    about = _line(page["metadata"].get("description"))
    return f"# {_line(page['metadata'].get('site_name')) or _title(page)}\n\n" + (f"> {about}\n\n" if about else "")


def _title(result: Json) -> str:
    return _line(result["title"]) or _line(result["url"])


def _line(text: object) -> str:
    """Text from a page as one line, with Markdown syntax escaped."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(text or "").split()))
