"""Scoring on this machine, in two stages: a cheap estimate of every text, then a full score of the best ones."""

import asyncio
import heapq
from collections.abc import Sequence
from itertools import chain
from statistics import fmean

from workers.research.pages import SourcePage
from workers.research.scorers.base import Mentions, Relevance, coverage, weigh_best
from workers.research.scorers.hubs import is_listing
from workers.research.scorers.links import score_links

# These bound the model's work.
FINALISTS = 10
PASSAGES_PER_FINALIST = 14
FIRST_PASSAGES = 2
OPENING_CHARS = 150

# The parts of a page's score.
OPENING_WEIGHT = 0.13  # The meaning of its title and first words.
BREADTH_WEIGHT = 0.28  # The mean meaning of its best passages: how well it keeps to the subject.
PASSAGE_WEIGHTS = (0.1, 0.09, 0.07, 0.07)  # The query's terms within each of its best passages.
COVERAGE_WEIGHT = 0.26  # The query's terms in any of them.
LINK_WEIGHT = 0.3  # Only in the choice of finalists.
LIST_PENALTY = 0.5  # For a page that is all links.
LISTING_WEIGHT = 0.7  # For a category, or a page of excerpts.


class LocalScorer:
    threshold = 0.02

    def __init__(self, name: str, relevance: Relevance) -> None:
        self.name = name
        self._relevance = relevance

    async def score_batch(self, sources: Sequence[SourcePage], mentions: Mentions) -> None:
        await asyncio.to_thread(self._score_pages, sources, FIRST_PASSAGES)
        await asyncio.to_thread(score_links, self._relevance, mentions)

    async def rerank(self, sources: Sequence[SourcePage]) -> None:
        await asyncio.to_thread(self._score_pages, sources, FIRST_PASSAGES)  # What counts as a rare word has changed.
        finalists = heapq.nlargest(FINALISTS, sources, key=_promise)
        await asyncio.to_thread(self._score_pages, finalists, PASSAGES_PER_FINALIST)
        # Scores from a few passages and from many do not compare, so the other pages stay below the finalists.
        others = set(sources).difference(finalists)
        lowest = min((source.score for source in finalists), default=0)
        if (highest := max((source.score for source in others), default=0)) > lowest:
            for source in others:
                source.score *= 0.99 * lowest / highest

    def usage(self) -> dict[str, int]:
        return {"input_tokens": self._relevance.tokens, "output_tokens": 0}

    def _score_pages(self, sources: Sequence[SourcePage], passages_each: int) -> None:
        chosen = {source: source.best_passages(self._relevance.estimate, passages_each) for source in sources}
        matches = self._relevance.match([*map(_opening, sources), *map(str, chain(*chosen.values()))])
        for source, passages in chosen.items():
            own = {passage: matches[str(passage)] for passage in passages}
            best = max(own, key=lambda passage: own[passage].meaning + sum(own[passage].terms), default=None)
            source.excerpt = best.text if best else source.title
            source.score = _list_weight(source) * (
                OPENING_WEIGHT * matches[_opening(source)].meaning
                + BREADTH_WEIGHT * fmean([match.meaning for match in own.values()] or [0])
                + weigh_best([sum(match.terms) for match in own.values()], PASSAGE_WEIGHTS)
                + COVERAGE_WEIGHT * coverage(own.values())
            )


def _promise(source: SourcePage) -> float:
    """Until more of a page's passages have been scored, what led to it is still good evidence."""
    return source.score + LINK_WEIGHT * source.candidate.score


def _list_weight(source: SourcePage) -> float:
    return (1 - LIST_PENALTY * source.link_share**2) * (LISTING_WEIGHT if is_listing(source.result["url"]) else 1)


def _opening(source: SourcePage) -> str:
    return f"{source.title}. {source.passages[0].text[:OPENING_CHARS]}" if source.passages else source.title
