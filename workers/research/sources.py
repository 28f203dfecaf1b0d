"""What research keeps of a page that it read, and of a page that it might read."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True, eq=False)
class Lead:
    """A page that others link to."""

    url: str
    depth: int
    is_foreign: bool = False  # On another site than any page that links to it.
    score: float = 0  # From 0 to 1: how likely the page is to hold the answer.
    promise: float = 0  # From 0 to 1: how likely its links are to lead there.
    mentions: list[str] = field(default_factory=list)  # The most telling things that were said of it.


@dataclass(slots=True, frozen=True)
class Passage:
    heading: str
    text: str

    def __str__(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text


@dataclass(slots=True, eq=False)
class Source:
    """A page that was read."""

    lead: Lead
    result: dict[str, Any]
    title: str
    passages: list[Passage]
    link_share: float  # Of its text. A table of contents is near 1.
    score: float = 0
    excerpt: str = ""


@dataclass(slots=True, frozen=True)
class Mention:
    """What one page says of another."""

    source: Source
    label: str  # The link's own text.
    text: str  # The label among the words around it.
