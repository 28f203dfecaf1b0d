"""What research keeps of a page that it read, and of a page that it might read."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(slots=True, eq=False)
class Lead:
    """A page that others link to."""

    url: str
    depth: int
    is_foreign: bool = False  # On another site than every page that links to it.
    score: float = 0  # From 0 to 1: how likely the page is to hold the answer.
    promise: float = 0  # From 0 to 1: how likely its links are to lead there.
    mentions: list[str] = field(default_factory=list)  # What a scorer wants to remember of the things said of it.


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
    link_count: int
    link_share: float  # Of its text. A table of contents is near 1.
    score: float = 0
    excerpt: str = ""

    def best_passages(self, rate: Callable[[Sequence[str]], list[float]], count: int) -> list[Passage]:
        scores = dict(zip(self.passages, rate(list(map(str, self.passages))), strict=True))
        return heapq.nlargest(count, scores, key=scores.__getitem__)


class Mention(NamedTuple):
    """What one page says of another."""

    label: str  # The link's own text, unless that names only a section of the page.
    text: str  # The label among the words around it.
    is_entry: bool  # In a list or a menu, and not in running text.
