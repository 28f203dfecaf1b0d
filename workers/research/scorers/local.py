"""Scoring on this machine, in two stages: a cheap estimate of every text, then a full score of the best ones."""

import asyncio
import heapq
from collections.abc import Iterable, Sequence
from statistics import fmean

from workers.research.pages import SourcePage
from workers.research.scorers.base import Mentions, Relevance, weigh_best
from workers.research.scorers.hubs import is_listing
from workers.research.scorers.links import score_links

# These bound the model's work.
FINALISTS = 10
PASSAGES_PER_FINALIST = 14
OPENING_CHARS = 150

# A page's score has three parts: its opening, its best passages, and how well it keeps to the subject beyond those.
OPENING_WEIGHT = 0.14
PASSAGE_WEIGHTS = (0.18, 0.16, 0.11, 0.07, 0.06)
BREADTH_WEIGHT = 0.28
LEXICAL_SHARE = 0.55  # Of the best passages' scores. The other two parts go by meaning alone.
LIST_PENALTY = 0.5  # For a page that is all links.
LISTING_WEIGHT = 0.7  # For a category, or a page of excerpts.


class LocalScorer:
    threshold = 0.02

    def __init__(self, name: str, relevance: Relevance) -> None:
        self.name = name
        self._relevance = relevance

    async def score_batch(self, sources: Sequence[SourcePage], mentions: Mentions) -> None:
        await asyncio.to_thread(self._score_pages, sources, 1)
        await asyncio.to_thread(score_links, self._relevance, mentions)

    async def rerank(self, sources: Sequence[SourcePage]) -> None:
        await asyncio.to_thread(self._score_pages, sources, 1)  # What counts as a rare word has changed.
        finalists = heapq.nlargest(FINALISTS, sources, key=lambda source: source.score)
        cutoff = min((source.score for source in finalists), default=0)
        await asyncio.to_thread(self._score_pages, finalists, PASSAGES_PER_FINALIST)
        # A score from one passage flatters a page, so the others are scaled to stay below the finalists.
        if (lowest := min((source.score for source in finalists), default=0)) < cutoff:
            for source in set(sources).difference(finalists):
                source.score *= lowest / cutoff

    def usage(self) -> dict[str, int]:
        return {"input_tokens": self._relevance.tokens, "output_tokens": 0}

    def _score_texts(self, texts: Iterable[str], lexical_share: float) -> dict[str, float]:
        distinct = list(dict.fromkeys(texts))
        return dict(zip(distinct, self._relevance.score(distinct, lexical_share), strict=True))

    def _score_pages(self, sources: Sequence[SourcePage], passages_each: int) -> None:
        chosen = {source: source.best_passages(self._relevance.estimate, passages_each) for source in sources}
        texts = [str(passage) for passages in chosen.values() for passage in passages]
        semantic = self._score_texts([*map(_opening, sources), *texts], 0)
        blended = self._score_texts(texts, LEXICAL_SHARE)
        for source, passages in chosen.items():
            best = max(passages, key=lambda passage: blended[str(passage)] + semantic[str(passage)], default=None)
            source.excerpt = best.text if best else source.title
            source.score = _list_weight(source) * (
                OPENING_WEIGHT * semantic[_opening(source)]
                + weigh_best([blended[str(passage)] for passage in passages], PASSAGE_WEIGHTS)
                + BREADTH_WEIGHT * fmean([semantic[str(passage)] for passage in passages] or [0])
            )


def _list_weight(source: SourcePage) -> float:
    return (1 - LIST_PENALTY * source.link_share**2) * (LISTING_WEIGHT if is_listing(source.result["url"]) else 1)


def _opening(source: SourcePage) -> str:
    return f"{source.title}. {source.passages[0].text[:OPENING_CHARS]}" if source.passages else source.title
