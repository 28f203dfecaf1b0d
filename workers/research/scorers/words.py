"""Relevance by shared words: the rarer a word of the query is in what was read, the more it counts."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import Stemmer  # type: ignore[import-not-found]

# Scripts that put no space between words are matched by pairs of characters.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_FILLER = """a about all also am an and any are as at be been but by can could did do does for from get had has have how
i if in into is it its let make me much my of on one or our s should so some than that the their them then there these
they this those to up us use using want was way we were what when where whether which while who why will with would you
your"""
FILLER = frozenset(_FILLER.split())


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold()) + ([] if text.isascii() else _PAIR.findall(text))


class Words:
    tokens = 0

    def __init__(self, query: str) -> None:
        self._stemmer = Stemmer.Stemmer("english", 100_000)
        words = words_of(query)
        self._terms = frozenset(self._stemmer.stemWords([word for word in words if word not in FILLER] or words))
        self._seen: dict[str, tuple[frozenset[str], int]] = {}  # A text's terms, and its length in words.
        self._frequency: Counter[str] = Counter()

    def skim(self, texts: Sequence[str]) -> list[float]:
        for text in texts:
            if text not in self._seen:
                words = words_of(text)
                terms = self._terms.intersection(self._stemmer.stemWords(words))
                self._seen[text] = terms, len(words)
                self._frequency.update(terms)
        weights = {term: math.log(1 + (len(self._seen) + 200) / (self._frequency[term] + 2)) for term in self._terms}
        whole = math.fsum(weights.values()) or 1
        return [
            math.sqrt(math.fsum(weights[term] for term in terms) / whole) / (1 + length / 300) if terms else 0
            for terms, length in map(self._seen.__getitem__, texts)
        ]

    def study(self, texts: Sequence[str], by_words: float) -> list[float]:
        return self.skim(texts)
