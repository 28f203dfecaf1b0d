"""What is known of a PDF's text: lines, and where they stand."""

from dataclasses import dataclass
from typing import NamedTuple

from turbohtml import Element


class Span(NamedTuple):
    left: float
    right: float
    text: str


@dataclass(slots=True)
class Line:
    text: str  # Ends in a soft hyphen if a word may go on in the next line.
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    monospaced: bool
    spans: list[Span]  # Its parts, between gaps that are wider than a space.
    table: Element | None = None  # The table that starts here, and stands for the lines that it took.
