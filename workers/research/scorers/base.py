"""What the research loop asks of a scorer."""

from collections.abc import Mapping, Sequence
from typing import Protocol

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
