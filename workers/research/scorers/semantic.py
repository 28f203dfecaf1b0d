"""Relevance by a model's embeddings: of each text as a whole, and of its tokens (late interaction, as in ColBERT).

The model makes little of words that it never learned, such as those of another language. The more of them a query
has, the more spelling counts.
"""

import time
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from workers.research.scorers.base import Match
from workers.research.scorers.lexical import LexicalRelevance

if TYPE_CHECKING:
    from workers.research.scorers.encoder import Encoder

MAX_WORD_TOKENS = 2  # The model does not know a word that it has to cut into more tokens.
LEXICAL_SHARE_OF_ESTIMATES = 0.3
UNKNOWN_WORDS_SHARE = 0.6  # Spelling's share of a match, if the model knows no word of the query.


class SemanticRelevance:
    def __init__(self, query: str, encoder: "Encoder", deadline: float) -> None:
        self._encoder = encoder
        self._deadline = deadline
        self._lexical = LexicalRelevance(query)
        [(_, self._query)] = encoder.embed([query])
        self.tokens = len(self._query.tokens)
        self._positions = [encoder.positions(word, query) for word in self._lexical.words.values()]  # For each term.
        unknown = [not 0 < len(positions) <= MAX_WORD_TOKENS for positions in self._positions]
        self._lexical_share = UNKNOWN_WORDS_SHARE * fmean(unknown or [0])
        self._estimates: dict[str, float] = {}
        self._similarities: dict[str, tuple[float, list[float]]] = {}  # To the query, and to each of its tokens.

    def estimate(self, texts: Sequence[str]) -> list[float]:
        new = [text for text in dict.fromkeys(texts) if text not in self._estimates]
        self._estimates.update(zip(new, self._encoder.estimate(new, self._query.vector), strict=True))
        share = max(LEXICAL_SHARE_OF_ESTIMATES, self._lexical_share)
        lexical = zip(texts, self._lexical.estimate(texts), strict=True)
        return [_blend(self._estimates[text], spelling, share) for text, spelling in lexical]

    def match(self, texts: Iterable[str]) -> dict[str, Match]:
        """Past the deadline, texts that the model has not read are matched by spelling alone."""
        matches = self._lexical.match(texts)
        for text, embedding in self._encoder.embed([text for text in matches if text not in self._similarities]):
            self.tokens += len(embedding.tokens)
            nearest = (embedding.tokens @ self._query.tokens.T).max(axis=0)
            self._similarities[text] = float(embedding.vector @ self._query.vector), nearest.clip(0, 1).tolist()
            if time.time() >= self._deadline:
                break
        weights = list(self._lexical.weights().values())
        return matches | {
            text: self._with_meaning(match, weights, *self._similarities[text])
            for text, match in matches.items()
            if text in self._similarities
        }

    def _with_meaning(self, spelling: Match, weights: list[float], similarity: float, nearest: list[float]) -> Match:
        terms = []
        for weight, spelled, positions in zip(weights, spelling.terms, self._positions, strict=True):
            # A word has no positions if it is past the part of a long query that the model reads.
            modelled = weight * fmean([nearest[position] for position in positions]) if positions else spelled
            terms.append(_blend(modelled, spelled, self._lexical_share))
        return Match(_blend(similarity, spelling.meaning, self._lexical_share), terms)


def _blend(similarity: float, spelling: float, share: float) -> float:
    return (1 - share) * min(max(similarity, 0), 1) + share * spelling
