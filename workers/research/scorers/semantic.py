"""Relevance by embedding similarity, blended with lexical relevance."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from workers.research.scorers.lexical import LexicalRelevance

if TYPE_CHECKING:
    from workers.research.scorers.encoder import Encoder

LEXICAL_SHARE_OF_ESTIMATES = 0.3


class SemanticRelevance:
    def __init__(self, query: str, encoder: "Encoder", deadline: float) -> None:
        self._encoder = encoder
        self._deadline = deadline
        self._words = LexicalRelevance(query)
        vectors, self.tokens = encoder.embed([query])
        self._query = vectors[0]
        self._estimates: dict[str, float] = {}
        self._scores: dict[str, float] = {}

    def estimate(self, texts: Sequence[str]) -> list[float]:
        new = [text for text in dict.fromkeys(texts) if text not in self._estimates]
        self._estimates.update(zip(new, self._encoder.estimate(new, self._query), strict=True))
        return self._blend(texts, self._estimates, LEXICAL_SHARE_OF_ESTIMATES)

    def score(self, texts: Sequence[str], lexical_share: float) -> list[float]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._scores]:
            if time.time() >= self._deadline:
                return self.estimate(texts)
            vectors, tokens = self._encoder.embed(new)
            self.tokens += tokens
            self._scores.update(zip(new, (vectors @ self._query).tolist(), strict=True))
        return self._blend(texts, self._scores, lexical_share)

    def _blend(self, texts: Sequence[str], closeness: dict[str, float], share: float) -> list[float]:
        lexical = zip(texts, self._words.estimate(texts), strict=True)
        return [(1 - share) * min(max(closeness[text], 0), 1) + share * words for text, words in lexical]
