"""What is known of a PDF's text: lines, and where they stand. Units are points, and y grows up the page."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from turbohtml import Element

COLUMN_GAP = 0.7  # Of the font's size. Justified prose seldom spreads its words so far.
RAISED = dict(zip("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", strict=True))
# Symbols in fonts with no Unicode table come out as control characters or noncharacters.
_NOT_TEXT = (*range(9), *range(11, 32), *range(127, 160), *range(0xFDD0, 0xFDF0), 0xFFFF)
_SPELLINGS = dict.fromkeys(_NOT_TEXT) | str.maketrans(
    {"\ufffe": "\xad", "\x02": "\xad", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
_NEEDS_SPELLING = re.compile(f"[{''.join(map(chr, _SPELLINGS))}\ud800-\udfff]")


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Link(NamedTuple):
    before: str  # The text just before the label, which tells it from the same words elsewhere in the paragraph.
    label: str
    url: str


class Span(NamedTuple):
    left: float
    right: float
    text: str
    links: tuple[Link, ...] = ()

    def joined(self, following: "Span", space: str = " ") -> "Span":
        return Span(self.left, following.right, self.text + space + following.text, self.links + following.links)


@dataclass(slots=True)
class Line:
    text: str  # Ends in a soft hyphen if a word may go on in the next line.
    left: float
    right: float
    baseline: float
    size: float
    spans: list[Span]  # Its parts from left to right, between ruling lines and gaps that are wider than a space.
    bold: bool = False
    italic: bool = False
    monospaced: bool = False
    table: Element | None = None  # The table that starts here, and stands for the lines that it took.
    outline_level: int | None = None  # Set if the PDF's bookmarks name this line as a heading.
    new_pages: int = 0  # How many pages start here. More than one means that it follows blank pages.

    def with_spans(self, spans: list[Span]) -> "Line":
        text = " ".join(span.text for span in spans)
        return replace(self, text=text, left=spans[0].left, right=spans[-1].right, spans=spans)


def spelled(text: str) -> str:
    """Without ligatures and what is not text. pdfium gives some characters as two UTF-16 halves, which are joined."""
    if not _NEEDS_SPELLING.search(text):
        return text
    return text.translate(_SPELLINGS).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")


def links_in(lines: Iterable[Line]) -> list[Link]:
    return [link for line in lines for span in line.spans for link in span.links]
