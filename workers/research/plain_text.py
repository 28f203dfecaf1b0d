"""Markdown as lines of plain text, each with its links."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from common.markdown.passages import fences

# Each part stops at the character that could start another match, so a hostile line takes linear time.
_TARGET = r"\(<?((?:[^\s()<>\[\\]++|\\.|\[\w*\]|\([^\s()\[]*\))*+)>?(?: \"[^\"\[]*\")?\)"
_LABEL = r"\[(?<!\\\[)((?:[^\[\]\\]++|\\.|\[[^\[\]]*\]){0,100}+)\]"
_IMAGE = re.compile("!" + _LABEL + _TARGET)
_LINK = re.compile(_LABEL + _TARGET)
_MARKS = re.compile(
    r"(?=[\\`&*])(?:\\(?P<escaped>[^\w\s]|_)|(?P<ticks>`{1,3}+)(?P<code>.{1,500}?)(?P=ticks)|(?P<entity>&#?\w{1,30};)"
    r"|\*\*+|(?<!\S)\*(?=\S)|(?<=\S)\*(?!\w))"
)
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_START = re.compile(r"(?P<margin>[\s>]*(?P<bullet>[-*+:] +|\d+[.)] +)?)(?P<heading>#{1,6} +)?(?P<rest>.*)")


@dataclass(slots=True)
class TextLine:
    text: str
    between: list[str]  # The text before each link, and after the last.
    labels: list[str]
    targets: list[str]
    indent: int = 0
    kind: str = "text"  # Or `code`, `heading`, `item` or `row`.

    @property
    def linked(self) -> int:
        return sum(map(len, self.labels))

    @property
    def is_listing(self) -> bool:
        return self.linked > len(self.text) / 2


def lines_of(markdown: str) -> Iterator[TextLine]:
    position = 0
    for fence in fences(markdown):
        yield from _prose_lines(markdown[position : fence.start])
        for text in map(squeeze, markdown[fence.start : fence.end].splitlines()[1:]):
            if text.strip("`~> "):  # Not blank, and not the closing fence.
                yield TextLine(text, [text], [], [], kind="code")
        position = fence.end
    yield from _prose_lines(markdown[position:])


def _prose_lines(markdown: str) -> Iterator[TextLine]:
    for raw in markdown.splitlines():
        if (start := _START.match(raw)) and (rest := start["rest"]):
            kind = "heading" if start["heading"] else "item" if start["bullet"] else "text"
            if rest.startswith("|"):
                kind, rest = "row", _CELL_EDGE.sub("", rest)
            parts = _LINK.split(_IMAGE.sub(r"\1", rest))
            targets = [target.replace("\\", "") for target in parts[2::3]]
            del parts[2::3]
            parts = list(map(_plain, parts))
            yield TextLine(squeeze("".join(parts)), parts[::2], parts[1::2], targets, start.end("margin"), kind)


def squeeze(text: str) -> str:
    return " ".join(text.split())


def _plain(markdown: str) -> str:
    return _MARKS.sub(lambda mark: mark["escaped"] or mark["code"] or html.unescape(mark["entity"] or ""), markdown)
