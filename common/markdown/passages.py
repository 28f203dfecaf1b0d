"""Markdown cut at its headings into passages, for retrieval and for search."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

_RUN = re.compile(r"```+|~~~+")
_MARGIN = re.compile(r"(?:[ \t>]|[-*+] |\d{1,9}[.)] )*+")  # A line's indent, quote and list markers.
_HEADING = re.compile(r"\n(?: {0,3}(#{1,6})[ \t]([^\n]*)|\r?\n(\w[^\n]*+)\n(==+|--+)[ \t\r]*(?=\n|\Z))")
_DECORATION = re.compile(r"\\([!-/:-@\[-`{-~])|`+([^`]*)`+|\]\((?:\\.|[^()\s])*\)|!?\[(?=[^\[\]]*\]\()|\*\*|\s#+$")
_TARGET = r"\]\((?:\\.|[^()\s\\])*+\)"
# A link or an image. A link's text may hold an image.
_LINK = re.compile(rf"(?<!\\)!?\[(?:\\.|[^\[\]\\\n]|\[(?:\\.|[^\[\]\\\n])*+{_TARGET})*+{_TARGET}")
_HEADING_CHARS = 300
_FENCE_CHARS = 40
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


class Fence(NamedTuple):
    start: int
    end: int
    opening: str  # Its first line.
    closing: str


class Passage(NamedTuple):
    headings: list[str]  # From the outermost to its own.
    text: str
    start: int  # Where its own text starts in the whole.


def text_of(result: dict[str, Any]) -> str:
    """The best text that a page or a hit has."""
    return result.get("markdown") or result.get("text") or result.get("snippet") or ""


def fences(markdown: str) -> Iterator[Fence]:
    """The fenced code blocks. A full parser would take most of an export's time."""
    opened, position = None, 0
    if "```" not in markdown and "~~~" not in markdown:
        return
    while run := _RUN.search(markdown, position):
        start = markdown.rfind("\n", 0, run.start()) + 1
        position = markdown.find("\n", run.end()) + 1 or len(markdown)
        margin, mark, rest = markdown[start : run.start()], run[0], markdown[run.end() : position].strip()
        if not opened:
            if _MARGIN.fullmatch(margin) and not (mark[0] == "`" and "`" in rest):
                opened = Fence(start, len(markdown), margin + mark + rest, re.sub(r"[^>\t]", " ", margin) + mark)
        elif not rest and _closes(opened.closing, margin, mark):
            yield opened._replace(end=position)
            opened = None
    if opened:
        yield opened


def _closes(closing: str, margin: str, mark: str) -> bool:
    own = closing.rstrip("`~")
    same_place = margin.split() == own.split() and len(margin) < len(own) + 4
    return same_place and mark.startswith(closing[len(own) :])


def split(markdown: str, max_chars: int) -> Iterator[Passage]:
    """All of the text, in order. A heading with nothing under it stays with what follows."""
    return (passage._replace(start=passage.start - 2) for passage in _split(f"\n\n{markdown}", max_chars))


def _split(text: str, max_chars: int) -> Iterator[Passage]:
    """`text` starts with a blank line, so that a first heading is found like any other."""
    code = list(fences(text))
    path: list[tuple[int, str]] = []
    start = body = 0
    for heading in _HEADING.finditer(text):
        if _fence_at(code, heading.start() + 1):
            continue
        if text[body : heading.start()].strip():
            yield from _section(text, start, heading.start(), code, path, max_chars)
            start = heading.start()
        level = len(heading[1]) if heading[1] else "=-".index(heading[4][0]) + 1
        title = _DECORATION.sub(r"\1\2", (heading[2] or heading[3] or "").strip()[: 10 * _HEADING_CHARS])
        path = [*(above for above in path if above[0] < level), (level, title[:_HEADING_CHARS].strip())]
        body = heading.end()
    yield from _section(text, start, len(text), code, path, max_chars)


def split_text(text: str, max_chars: int) -> Iterator[str]:
    """Plain text in pieces, cut at the same kinds of places as Markdown is."""
    return (passage.text for passage in _section(text, 0, len(text), [], [], max_chars))


def _fence_at(code: list[Fence], position: int) -> Fence | None:
    """The block that a cut at `position` would break."""
    index = bisect_right(code, position - 1, key=lambda fence: fence.start)
    return code[index - 1] if index and position < code[index - 1].end - 1 else None


def _section(
    text: str, start: int, end: int, code: list[Fence], path: list[tuple[int, str]], max_chars: int
) -> Iterator[Passage]:
    """A block of code that must be cut is closed and opened again, so that each piece is Markdown."""
    headings, opening = [title for _, title in path if title], ""
    while start < end:
        room = max_chars - len(opening)
        stop = end if end - start <= room else _cut(text, start, start + room - _FENCE_CHARS - 1, code)
        broken = _fence_at(code, stop) if stop < end else None
        if broken and len(broken.closing) > _FENCE_CHARS:
            broken = None
        if (piece := text[start:stop].strip("\n").rstrip()) and not piece.isspace():
            closing = f"\n{broken.closing}" if broken else ""
            yield Passage(headings, opening + piece + closing, stop - len(text[start:stop].lstrip()))
        start, opening = stop, f"{broken.opening[:_FENCE_CHARS]}\n" if broken else ""


def _cut(text: str, start: int, limit: int, code: list[Fence]) -> int:
    """The most natural place to stop at or before `limit`."""
    earliest, room = start + (limit - start) // 4, limit - start
    for mark in _BREAKS:
        if (found := text.rfind(mark, earliest, limit)) >= 0:
            limit = found + len(mark)
            break
    if fence := _fence_at(code, limit):
        return fence.start if fence.start > earliest else limit
    line = max(start, text.rfind("\n", start, limit) + 1)
    for link in _LINK.finditer(text, line, limit + room) if line < limit else ():
        if start < link.start() < limit < link.end() <= link.start() + room:  # It fits whole in the next piece.
            return link.start()
    return limit
