"""Scoring on this machine, in two stages: a cheap estimate of every text, then a full score of the best ones."""

import asyncio
import heapq
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Protocol
from urllib.parse import unquote, urlsplit

from common.words import words_of
from workers.research.pages import Candidate, Mention, SourcePage
from workers.research.scorers.base import Mentions

# These bound the model's work.
MIN_MENTIONS = 50
MAX_MENTIONS = 800
EMBEDDED_SHARE = 0.2
MENTIONS_PER_CANDIDATE = 3
FINALISTS = 10
PASSAGES_PER_FINALIST = 14
OPENING_CHARS = 150

# A page's score: its opening, and its best passages. One that returns to the subject beats one that touches it.
OPENING_WEIGHT = 0.18
PASSAGE_WEIGHTS = (0.26, 0.22, 0.16, 0.1, 0.08)
LEXICAL_SHARE_OF_PAGES = 0.33
LIST_PENALTY = 0.5
LINK_WEIGHT = 0.12  # What other pages described of it.

# A candidate's score: its best mentions, and the page that mentions it.
MENTION_WEIGHTS = (0.72, 0.2)
LEXICAL_SHARE_OF_LINKS = 0.05
PROSE_MENTION_WEIGHT = 0.85  # A list says what a page is about. Prose around a link is mostly about something else.
PARENT_WEIGHT = 0.3
FEW_LINKS = 30  # A page with this many links passes half of its score on to them.
OFFSITE_WEIGHT = 0.6
ESTIMATE_WEIGHT = 0.7

# Lists of a site's pages seldom share a subject with the query, yet they are the shortest way to most answers.
SITE_INDEX_HUB_SCORE = 0.5
OVERVIEW_HUB_SCORE = 0.15
RELEVANCE_IN_HUB_SCORE = 0.3
_WIDE = "alphabetical|complete|full|general|global|keyword|module|site|subject|table of|website"
_SITE_INDEX = re.compile(rf"(({_WIDE}) )*(contents|index|site ?map)|all \w+", re.I)
_OVERVIEW = re.compile(r"(\S+ ){0,3}(index|reference|documentation|docs|manual|guides?|faqs?|help|api)", re.I)
_URL_NOISE = frozenset({"html", "htm", "php", "aspx", "md", "index"})


class Relevance(Protocol):
    """How well texts suit the query, from 0 to 1."""

    tokens: int

    def estimate(self, texts: Sequence[str]) -> list[float]: ...

    def score(self, texts: Sequence[str], lexical_share: float) -> list[float]:
        """`lexical_share` is the share of the score that goes to shared words."""


class LocalScorer:
    threshold = 0.02

    def __init__(self, name: str, relevance: Relevance) -> None:
        self.name = name
        self._relevance = relevance

    async def score_batch(self, sources: Sequence[SourcePage], mentions: Mentions) -> None:
        await asyncio.to_thread(self._score_pages, sources, 1)
        await asyncio.to_thread(self._score_candidates, mentions)

    async def rerank(self, sources: Sequence[SourcePage]) -> None:
        await asyncio.to_thread(self._score_pages, sources, 1)  # What counts as a rare word has changed.
        finalists = heapq.nlargest(FINALISTS, sources, key=lambda source: source.score)
        await asyncio.to_thread(self._score_pages, finalists, PASSAGES_PER_FINALIST)

    def usage(self) -> dict[str, int]:
        return {"input_tokens": self._relevance.tokens, "output_tokens": 0}

    def _score_texts(self, texts: Iterable[str], lexical_share: float) -> dict[str, float]:
        distinct = list(dict.fromkeys(texts))
        return dict(zip(distinct, self._relevance.score(distinct, lexical_share), strict=True))

    def _score_pages(self, sources: Sequence[SourcePage], passages_each: int) -> None:
        chosen = {source: source.best_passages(self._relevance.estimate, passages_each) for source in sources}
        texts = (str(text) for source in sources for text in (_opening(source), *chosen[source]))
        scores = self._score_texts(texts, LEXICAL_SHARE_OF_PAGES)
        for source, passages in chosen.items():
            passages.sort(key=lambda passage: -scores[str(passage)])
            source.excerpt = passages[0].text if passages else source.title
            body = _weighted([scores[str(passage)] for passage in passages], PASSAGE_WEIGHTS)
            own = (OPENING_WEIGHT * scores[_opening(source)] + body) * (1 - LIST_PENALTY * source.link_share**2)
            # A first page had no link to speak for it.
            source.score = (1 - LINK_WEIGHT) * own + LINK_WEIGHT * (
                source.candidate.score if source.candidate.depth else own
            )

    def _score_candidates(self, mentions: Mentions) -> None:
        described = {candidate: _descriptions(candidate, new) for candidate, new in mentions.items()}
        texts = list(dict.fromkeys(text for about in described.values() for text in about))
        rough = dict(zip(texts, self._relevance.estimate(texts), strict=True))
        kept = {
            candidate: heapq.nlargest(MENTIONS_PER_CANDIDATE, about, key=rough.__getitem__)
            for candidate, about in described.items()
        }
        count = min(MAX_MENTIONS, MIN_MENTIONS + int(EMBEDDED_SHARE * len(texts)))
        chosen = heapq.nlargest(count, dict.fromkeys(chain(*kept.values())), key=rough.__getitem__)
        exact = self._score_texts(chosen, LEXICAL_SHARE_OF_LINKS)
        for candidate, new in mentions.items():
            scores = [
                described[candidate][text] * exact.get(text, ESTIMATE_WEIGHT * rough[text]) for text in kept[candidate]
            ]
            parent = max(source.score / (1 + source.link_count / FEW_LINKS) for source, _ in new)
            score = _weighted(sorted(scores, reverse=True), MENTION_WEIGHTS) + PARENT_WEIGHT * parent
            nearness = OFFSITE_WEIGHT if candidate.is_offsite else 1
            candidate.score = max(candidate.score, nearness * min(1, score))
            if hub_score := max(_hub_score(mention.label, candidate.depth) for _, mention in new):
                candidate.hub_score = max(
                    candidate.hub_score, nearness * hub_score + RELEVANCE_IN_HUB_SCORE * candidate.score
                )


def _weighted(scores: list[float], weights: Sequence[float]) -> float:
    """Weigh scores that are given best first. Each missing one counts as somewhat less than the one before."""
    total = score = 0.0
    for place, weight in enumerate(weights):
        score = scores[place] if place < len(scores) else 0.7 * score
        total += weight * score
    return total


def _opening(source: SourcePage) -> str:
    return f"{source.title}. {source.passages[0].text[:OPENING_CHARS]}" if source.passages else source.title


def _descriptions(candidate: Candidate, mentions: Iterable[tuple[SourcePage, Mention]]) -> dict[str, float]:
    """Each mention, with the words of the page's own name that it lacks, and how far to trust it."""
    name = unquote(urlsplit(candidate.url).path).rstrip("/").rpartition("/")[2]
    words = [word for word in words_of(name[:80].casefold().replace("_", " ")) if word not in _URL_NOISE]
    trust: dict[str, float] = {}
    for _, mention in mentions:
        known = mention.text.casefold()
        more = " ".join(word for word in words if word not in known)
        text = f"{mention.text} ({more})" if more else mention.text
        trust[text] = max(trust.get(text, 0), 1 if mention.is_entry else PROSE_MENTION_WEIGHT)
    return trust


def _hub_score(label: str, depth: int) -> float:
    if _SITE_INDEX.fullmatch(label):
        return SITE_INDEX_HUB_SCORE * 0.85 ** (depth - 1)
    return OVERVIEW_HUB_SCORE if depth == 1 and _OVERVIEW.fullmatch(label) else 0
