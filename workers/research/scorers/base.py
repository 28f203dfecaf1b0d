"""What the research loop asks of a scorer."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from workers.research.sources import Lead, Mention, Source

Mentions = Mapping[Lead, Sequence[tuple[Source, Mention]]]


class Scorer(Protocol):
    name: str
    threshold: float

    async def rate(self, sources: Sequence[Source], mentions: Mentions) -> None:
        """Score a batch of pages, and the leads that they mention."""

    async def review(self, sources: Sequence[Source]) -> None:
        """Settle the scores and excerpts, now that every page is in."""

    def usage(self) -> dict[str, int]:
        """`input_tokens` and `output_tokens` so far."""
