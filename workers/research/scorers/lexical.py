"""Relevance by shared words: the rarer a word of the query is in what was read, the more it counts."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from common.words import terms_of, words_of
from workers.research.keywords import keywords
from workers.research.scorers.base import Match

GRAM_CHARS = 4
MIN_MATCH = 0.3  # The share of a term's n-grams that a text must have for the term to count at all.


class LexicalRelevance:
    """Long words also match in part, by their character n-grams. That covers any language's endings and compounds."""

    tokens = 0

    def __init__(self, query: str) -> None:
        self.words = {term: word for word in keywords(query) for term in terms_of(word)}  # Each term's own word.
        self._grams = {term: _grams_of(term) for term in self.words}
        self._all_grams = frozenset().union(*self._grams.values())
        self._shared_grams = cache(self._find_shared_grams)
        self._seen: dict[str, tuple[dict[str, float], int]] = {}  # How far a text has each term, and its word count.
        self._frequency: dict[str, float] = defaultdict(float)

    def estimate(self, texts: Sequence[str]) -> list[float]:
        for text in texts:
            if text not in self._seen:
                self._add(text)
        weights = self.weights()
        return [
            math.sqrt(math.fsum(weights[term] * match for term, match in matches.items())) / (1 + length / 300)
            if matches
            else 0
            for matches, length in map(self._seen.__getitem__, texts)
        ]

    def match(self, texts: Iterable[str]) -> dict[str, Match]:
        texts = list(texts)
        scores, weights = self.estimate(texts), self.weights()
        return {
            text: Match(score, [weight * self._seen[text][0].get(term, 0) for term, weight in weights.items()])
            for text, score in zip(texts, scores, strict=True)
        }

    def weights(self) -> dict[str, float]:
        """Each term's share of the query: its inverse frequency in the texts seen so far."""
        rarity = {term: math.log(1 + (len(self._seen) + 200) / (self._frequency[term] + 2)) for term in self.words}
        whole = math.fsum(rarity.values())
        return {term: value / whole for term, value in rarity.items()}

    def _add(self, text: str) -> None:
        words, matches = words_of(text), {}
        if shared := frozenset().union(*map(self._shared_grams, words)):
            for term, grams in self._grams.items():
                if (match := len(grams & shared) / len(grams)) >= MIN_MATCH:
                    matches[term] = match
                    self._frequency[term] += match
        self._seen[text] = matches, len(words)

    def _find_shared_grams(self, word: str) -> frozenset[str]:
        return self._all_grams.intersection(gram for term in terms_of(word) for gram in _grams_of(term))


def _grams_of(term: str) -> frozenset[str]:
    return frozenset(term[start : start + GRAM_CHARS] for start in range(max(len(term) - GRAM_CHARS + 1, 1)))
