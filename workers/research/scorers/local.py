"""Scoring on this machine. Every text is skimmed, which is cheap; only the most promising ones are studied."""

import asyncio
import heapq
import re
from collections.abc import Sequence
from typing import Protocol
from urllib.parse import unquote, urlsplit

from workers.research.scorers.base import Mentions
from workers.research.scorers.words import words_of
from workers.research.sources import Lead, Source

P = dict(studied=160, per=3, unstudied=0.7, second=0.15, parent=0.15, foreign=0.6, hub=0.45, hubrel=0.3, hubdecay=0.85,
         rp=60, pp=5, title=0.35, best=0.5, rest=0.15, lead=0.0, listy=0.5, url=1, lex=0.25, lexskim=0.3, intro=150)

_OVERVIEW = re.compile(r"\b(?:contents|index|site ?map|reference|documentation|docs|manual|guides?|faqs?|help|api)\b", re.I)
_URL_NOISE = frozenset({"html", "htm", "php", "aspx", "md", "index"})


class Relevance(Protocol):
    """How well texts suit the query, from 0 to 1."""

    tokens: int

    def skim(self, texts: Sequence[str]) -> list[float]: ...

    def study(self, texts: Sequence[str]) -> list[float]: ...


class LocalScorer:
    def __init__(self, name: str, relevance: Relevance, threshold: float) -> None:
        self.name = name
        self.threshold = threshold
        self._relevance = relevance

    async def rate(self, sources: Sequence[Source], mentions: Mentions) -> None:
        await asyncio.to_thread(self._rate_pages, sources, 0)
        await asyncio.to_thread(self._rate_leads, mentions)

    async def review(self, sources: Sequence[Source]) -> None:
        await asyncio.to_thread(self._rate_pages, sources, P["rp"])

    def usage(self) -> dict[str, int]:
        return {"input_tokens": self._relevance.tokens, "output_tokens": 0}

    def _rate_pages(self, sources: Sequence[Source], extra: int) -> None:
        r = self._relevance
        r.skim([str(p) for s in sources for p in s.passages]) if extra else None
        tops = {}
        for s in sources:
            tops[s] = heapq.nlargest(P["pp"], zip(r.skim([str(p) for p in s.passages]), s.passages), key=lambda x: x[0])
        about = dict(zip(sources, r.study([f"{s.title}. {s.passages[0].text[:P['intro']] if s.passages else ''}" for s in sources])))
        chosen = {p for s in sources for _, p in tops[s][:1]}
        chosen |= {p for _, p in heapq.nlargest(extra, [(v + s.score, p) for s in sources for v, p in tops[s][1:]], key=lambda x: x[0])}
        chosen = sorted(chosen, key=str)
        exact = dict(zip(chosen, r.study([str(p) for p in chosen])))
        for s in sources:
            rated = sorted(((exact[p], p) for _, p in tops[s] if p in exact), key=lambda x: -x[0])
            v = [x for x, _ in rated] or [0]
            s.excerpt = rated[0][1].text if rated else s.title
            second = v[1] if len(v) > 1 else v[0] * 0.7
            s.score = (P["title"] * about[s] + P["best"] * v[0] + P["rest"] * second + P["lead"] * s.lead.score) * (1 - P["listy"] * s.link_share**2)
            s.result["_f"] = (about[s], v[0], second, s.lead.score, s.link_share, len(s.passages), [str(p) for _, p in rated])

    def _rate_leads(self, mentions: Mentions) -> None:
        r = self._relevance
        said = {lead: list(dict.fromkeys([*lead.mentions, *(_with_address(m.text, lead) for m in ms)])) for lead, ms in mentions.items()}
        texts = list(dict.fromkeys(t for ts in said.values() for t in ts))
        rough = dict(zip(texts, r.skim(texts)))
        for lead, ts in said.items():
            lead.mentions = heapq.nlargest(P["per"], ts, key=rough.__getitem__)
        chosen = heapq.nlargest(P["studied"], dict.fromkeys(t for lead in said for t in lead.mentions), key=rough.__getitem__)
        exact = dict(zip(chosen, r.study(chosen)))
        for lead, ms in mentions.items():
            v = sorted((exact.get(t, rough[t] * P["unstudied"]) for t in lead.mentions), reverse=True)
            own = v[0] + P["second"] * (v[1] if len(v) > 1 else v[0] * 0.5)
            parent = max(m.source.score for m in ms)
            k = P["foreign"] if lead.is_foreign else 1
            lead.score = max(lead.score, min(1, k * (own + P["parent"] * parent)) / 1)
            if any(_OVERVIEW.search(m.label) and len(m.label.split()) <= 4 for m in ms):
                lead.promise = k * (P["hub"] * P["hubdecay"] ** (lead.depth - 1) + P["hubrel"] * lead.score)


def _with_address(text: str, lead: Lead) -> str:
    """Add the words of the page's own name that the text lacks."""
    name = unquote(urlsplit(lead.url).path).rstrip("/").rpartition("/")[2]
    known = text.casefold()
    more = [word for word in words_of(name)[:8] if word not in _URL_NOISE and word not in known]
    return f"{text} ({' '.join(more)})" if more and P["url"] else text
