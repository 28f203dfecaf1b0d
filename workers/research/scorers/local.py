"""Scoring on this machine. Every text is skimmed, which is cheap; only the most promising ones are studied."""

import asyncio
import heapq
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Protocol
from urllib.parse import unquote, urlsplit

from workers.research.scorers.base import Mentions
from workers.research.scorers.words import words_of
from workers.research.sources import Lead, Mention, Source

# These bound the model's work.
FEWEST_MENTIONS = 50
MOST_MENTIONS = 800
STUDIED_SHARE = 0.2
MENTIONS_PER_LEAD = 3
FINALISTS = 10
PASSAGES_PER_FINALIST = 14
OPENING_CHARS = 150

# A page's score: its opening, and its best passages. One that returns to the subject beats one that touches it.
OPENING_WEIGHT = 0.18
PASSAGE_WEIGHTS = (0.26, 0.22, 0.16, 0.1, 0.08)
WORDS_IN_PAGES = 0.33
LIST_PENALTY = 0.5
LEAD_WEIGHT = 0.12  # What other pages said of it.

# A lead's score: its best mentions, and the page that mentions it.
MENTION_WEIGHTS = (0.72, 0.2)
WORDS_IN_LEADS = 0.05
IN_PASSING = 0.85  # A list says what a page is about. Prose around a link is mostly about something else.
PARENT_WEIGHT = 0.3
FEW_LINKS = 30  # A page with this many links passes half of its score on to them.
FOREIGN = 0.6
UNSTUDIED = 0.7

# Lists of a site's pages seldom share a subject with the query, yet they are the shortest way to most answers.
SITE_LIST_PROMISE = 0.5
OVERVIEW_PROMISE = 0.15
SUBJECT_IN_PROMISE = 0.3
_WIDE = "alphabetical|complete|full|general|global|keyword|module|site|subject|table of|website"
_SITE_LIST = re.compile(rf"(({_WIDE}) )*(contents|index|site ?map)|all \w+", re.I)
_OVERVIEW = re.compile(r"(\S+ ){0,3}(index|reference|documentation|docs|manual|guides?|faqs?|help|api)", re.I)
_URL_NOISE = frozenset({"html", "htm", "php", "aspx", "md", "index"})


class Relevance(Protocol):
    """How well texts suit the query, from 0 to 1."""

    tokens: int

    def skim(self, texts: Sequence[str]) -> list[float]: ...

    def study(self, texts: Sequence[str], by_words: float) -> list[float]:
        """`by_words` is the share of the score that goes to shared words."""


class LocalScorer:
    threshold = 0.02

    def __init__(self, name: str, relevance: Relevance) -> None:
        self.name = name
        self._relevance = relevance

    async def rate(self, sources: Sequence[Source], mentions: Mentions) -> None:
        await asyncio.to_thread(self._rate_pages, sources, 1)
        await asyncio.to_thread(self._rate_leads, mentions)

    async def review(self, sources: Sequence[Source]) -> None:
        await asyncio.to_thread(self._rate_pages, sources, 1)  # What counts as a rare word has changed.
        finalists = heapq.nlargest(FINALISTS, sources, key=lambda source: source.score)
        await asyncio.to_thread(self._rate_pages, finalists, PASSAGES_PER_FINALIST)

    def usage(self) -> dict[str, int]:
        return {"input_tokens": self._relevance.tokens, "output_tokens": 0}

    def _study(self, texts: Iterable[str], by_words: float) -> dict[str, float]:
        distinct = list(dict.fromkeys(texts))
        return dict(zip(distinct, self._relevance.study(distinct, by_words), strict=True))

    def _rate_pages(self, sources: Sequence[Source], passages_each: int) -> None:
        chosen = {source: source.best_passages(self._relevance.skim, passages_each) for source in sources}
        texts = (str(text) for source in sources for text in (_opening(source), *chosen[source]))
        scores = self._study(texts, WORDS_IN_PAGES)
        for source, passages in chosen.items():
            passages.sort(key=lambda passage: -scores[str(passage)])
            source.excerpt = passages[0].text if passages else source.title
            body = _weighted([scores[str(passage)] for passage in passages], PASSAGE_WEIGHTS)
            own = (OPENING_WEIGHT * scores[_opening(source)] + body) * (1 - LIST_PENALTY * source.link_share**2)
            # A first page had no link to speak for it.
            source.score = (1 - LEAD_WEIGHT) * own + LEAD_WEIGHT * (source.lead.score if source.lead.depth else own)

    def _rate_leads(self, mentions: Mentions) -> None:
        said = {lead: _descriptions(lead, new) for lead, new in mentions.items()}
        texts = list(dict.fromkeys(text for about in said.values() for text in about))
        rough = dict(zip(texts, self._relevance.skim(texts), strict=True))
        kept = {lead: heapq.nlargest(MENTIONS_PER_LEAD, about, key=rough.__getitem__) for lead, about in said.items()}
        count = min(MOST_MENTIONS, FEWEST_MENTIONS + int(STUDIED_SHARE * len(texts)))
        chosen = heapq.nlargest(count, dict.fromkeys(chain(*kept.values())), key=rough.__getitem__)
        exact = self._study(chosen, WORDS_IN_LEADS)
        for lead, new in mentions.items():
            scores = [said[lead][text] * exact.get(text, UNSTUDIED * rough[text]) for text in kept[lead]]
            parent = max(source.score / (1 + source.link_count / FEW_LINKS) for source, _ in new)
            score = _weighted(sorted(scores, reverse=True), MENTION_WEIGHTS) + PARENT_WEIGHT * parent
            nearness = FOREIGN if lead.is_foreign else 1
            lead.score = max(lead.score, nearness * min(1, score))
            if promise := max(_promise(mention.label, lead.depth) for _, mention in new):
                lead.promise = max(lead.promise, nearness * promise + SUBJECT_IN_PROMISE * lead.score)


def _weighted(scores: list[float], weights: Sequence[float]) -> float:
    """Weigh scores that are given best first. Each missing one counts as somewhat less than the one before."""
    total = score = 0.0
    for place, weight in enumerate(weights):
        score = scores[place] if place < len(scores) else 0.7 * score
        total += weight * score
    return total


def _opening(source: Source) -> str:
    return f"{source.title}. {source.passages[0].text[:OPENING_CHARS]}" if source.passages else source.title


def _descriptions(lead: Lead, mentions: Iterable[tuple[Source, Mention]]) -> dict[str, float]:
    """Each mention, with the words of the page's own name that it lacks, and how far to trust it."""
    name = unquote(urlsplit(lead.url).path).rstrip("/").rpartition("/")[2]
    words = [word for word in words_of(name[:80]) if word not in _URL_NOISE]
    trust: dict[str, float] = {}
    for _, mention in mentions:
        known = mention.text.casefold()
        more = " ".join(word for word in words if word not in known)
        text = f"{mention.text} ({more})" if more else mention.text
        trust[text] = max(trust.get(text, 0), 1 if mention.is_entry else IN_PASSING)
    return trust


def _promise(label: str, depth: int) -> float:
    if _SITE_LIST.fullmatch(label):
        return SITE_LIST_PROMISE * 0.85 ** (depth - 1)
    return OVERVIEW_PROMISE if depth == 1 and _OVERVIEW.fullmatch(label) else 0
