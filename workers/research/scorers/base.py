"""What the research loop asks of a scorer, and what the local scorer asks of a measure of relevance."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from workers.research.pages import Candidate, Mention, SourcePage

Mentions = Mapping[Candidate, Sequence[tuple[SourcePage, Mention]]]


class Scorer(Protocol):
    name: str
    threshold: float

    async def score_batch(self, sources: Sequence[SourcePage], mentions: Mentions) -> None:
        """Score a batch of pages, and the candidates that they mention."""

    async def rerank(self, sources: Sequence[SourcePage]) -> None:
        """Set the final scores and excerpts, once every page has been read."""

    def usage(self) -> dict[str, int]:
        """`input_tokens` and `output_tokens` so far."""


class Match(NamedTuple):
    """How well one text suits the query."""

    meaning: float  # From 0 to 1, for the text as a whole.
    terms: Sequence[float]  # How well it has each of the query's terms, times that term's weight. At most 1 in all.


class Relevance(Protocol):
    """How well texts suit the query, from 0 to 1."""

    tokens: int

    def estimate(self, texts: Sequence[str]) -> list[float]:
        """Cheap enough for every text."""

    def match(self, texts: Iterable[str]) -> dict[str, Match]:
        """Too slow for more than the most promising texts."""


def coverage(matches: Iterable[Match]) -> float:
    """How much of the query several texts cover between them."""
    return math.fsum(map(max, zip(*(match.terms for match in matches), strict=True)))


def weigh_best(scores: Sequence[float], weights: Sequence[float]) -> float:
    """The weighted sum of the highest scores. Each missing one counts as somewhat less than the one before."""
    ranked = sorted(scores, reverse=True)
    total = score = 0.0
    for place, weight in enumerate(weights):
        score = ranked[place] if place < len(ranked) else 0.7 * score
        total += weight * score
    return total
