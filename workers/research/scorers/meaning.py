"""Relevance by meaning, with shared words as a second opinion."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from workers.research.scorers.words import Words

if TYPE_CHECKING:
    from workers.research.scorers.encoder import Encoder

WORDS_IN_SKIM = 0.3


class Meaning:
    def __init__(self, query: str, encoder: "Encoder", deadline: float) -> None:
        self._encoder = encoder
        self._deadline = deadline
        self._words = Words(query)
        vectors, self.tokens = encoder.embed([query])
        self._query = vectors[0]
        self._skimmed: dict[str, float] = {}
        self._studied: dict[str, float] = {}

    def skim(self, texts: Sequence[str]) -> list[float]:
        new = [text for text in dict.fromkeys(texts) if text not in self._skimmed]
        self._skimmed.update(zip(new, self._encoder.estimate(new, self._query), strict=True))
        return self._blend(texts, self._skimmed, WORDS_IN_SKIM)

    def study(self, texts: Sequence[str], by_words: float) -> list[float]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._studied]:
            if time.time() >= self._deadline:
                return self.skim(texts)
            vectors, tokens = self._encoder.embed(new)
            self.tokens += tokens
            self._studied.update(zip(new, (vectors @ self._query).tolist(), strict=True))
        return self._blend(texts, self._studied, by_words)

    def _blend(self, texts: Sequence[str], closeness: dict[str, float], share: float) -> list[float]:
        by_words = zip(texts, self._words.skim(texts), strict=True)
        return [(1 - share) * min(max(closeness[text], 0), 1) + share * words for text, words in by_words]
