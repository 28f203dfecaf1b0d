"""Relevance by shared words: the rarer a word of the query is in what was read, the more it counts."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from common.words import keywords_of, terms_of, words_of


class LexicalRelevance:
    tokens = 0

    def __init__(self, query: str) -> None:
        self._terms = frozenset(chain.from_iterable(map(terms_of, keywords_of(query))))
        self._seen: dict[str, tuple[frozenset[str], int]] = {}  # A text's terms, and its length in words.
        self._frequency: Counter[str] = Counter()

    def estimate(self, texts: Sequence[str]) -> list[float]:
        for text in texts:
            if text not in self._seen:
                words = words_of(text)
                terms = self._terms.intersection(chain.from_iterable(map(terms_of, words)))
                self._seen[text] = terms, len(words)
                self._frequency.update(terms)
        weights = {term: math.log(1 + (len(self._seen) + 200) / (self._frequency[term] + 2)) for term in self._terms}
        whole = math.fsum(weights.values()) or 1
        return [
            math.sqrt(math.fsum(weights[term] for term in terms) / whole) / (1 + length / 300) if terms else 0
            for terms, length in map(self._seen.__getitem__, texts)
        ]

    def score(self, texts: Sequence[str], lexical_share: float) -> list[float]:
        return self.estimate(texts)
