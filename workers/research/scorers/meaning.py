"""Relevance by meaning, with shared words as a second opinion."""

from collections.abc import Sequence

import numpy as np

from workers.research.scorers.encoder import Encoder
from workers.research.scorers.words import Words
from workers.research.scorers.local import P


class Meaning:
    def __init__(self, query: str, encoder: Encoder) -> None:
        self._encoder = encoder
        self._words = Words(query)
        vectors, self.tokens = encoder.embed([query])
        self._query = vectors[0]
        self._skimmed: dict[str, float] = {}
        self._studied: dict[str, float] = {}

    def skim(self, texts: Sequence[str]) -> list[float]:
        new = [text for text in dict.fromkeys(texts) if text not in self._skimmed]
        self._skimmed.update(zip(new, self._encoder.estimate(new, self._query), strict=True))
        return self._blend(texts, self._skimmed, P["lexskim"])

    def study(self, texts: Sequence[str]) -> list[float]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._studied]:
            vectors, tokens = self._encoder.embed(new)
            self.tokens += tokens
            self._studied.update(zip(new, (vectors @ self._query).tolist(), strict=True))
        return self._blend(texts, self._studied, P["lex"])

    def _blend(self, texts: Sequence[str], closeness: dict[str, float], w: float) -> list[float]:
        shared = self._words.skim(texts)
        return [(1 - w) * max(0, closeness[text]) + w * words for text, words in zip(texts, shared, strict=True)]
