"""What research keeps of a page that it read, and of a page that it might read."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(slots=True, eq=False)
class Candidate:
    """A page that could be read: a seed, a search hit or a link's target."""

    url: str
    depth: int
    is_offsite: bool = False  # On another site than every page that links to it.
    score: float = 0  # From 0 to 1: how likely the page is to hold the answer.
    hub_score: float = 0  # From 0 to 1: how likely its links are to lead there.
    search_score: float = 0  # From 0 to 1: how strongly its site's own search points to it.
    descriptions: dict[str, float] = field(default_factory=dict)  # What links say of it, and the weight of each.


@dataclass(slots=True, frozen=True)
class Passage:
    heading: str
    text: str

    def __str__(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text


@dataclass(slots=True, eq=False)
class SourcePage:
    """A page that was read."""

    candidate: Candidate
    result: dict[str, Any]
    title: str
    passages: list[Passage]
    link_count: int
    link_share: float  # The share of its text that is links. A table of contents is near 1.
    score: float = 0
    excerpt: str = ""

    def best_passages(self, score: Callable[[Sequence[str]], list[float]], count: int) -> list[Passage]:
        scores = dict(zip(self.passages, score(list(map(str, self.passages))), strict=True))
        return heapq.nlargest(count, scores, key=scores.__getitem__)


class Mention(NamedTuple):
    """A link, as a description of the page that it leads to."""

    label: str  # The link's own text, unless that names only a section of the page.
    text: str  # The label among the words around it.
    is_entry: bool  # In a list or a menu, and not in running text.
