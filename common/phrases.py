"""The quoted phrases of a search query."""

import re

from common.matching import fold
from common.words import UNSPACED, words_of

_QUOTED = re.compile('["“”„«»]([^"“”„«»]*)["“”«»]')
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")


class Phrases:
    """A text has a phrase if it has its words in a row. Case, accents and punctuation are ignored."""

    def __init__(self, query: str) -> None:
        quoted = [phrase for phrase in _QUOTED.findall(query) if _spelled(phrase).strip()]
        self.words = [word for phrase in quoted for word in words_of(phrase)]
        self._phrases = list(map(_spelled, quoted))

    def are_in(self, text: str) -> bool:
        spelled = _spelled(text)
        return all(phrase in spelled for phrase in self._phrases)


def _spelled(text: str) -> str:
    """Each word between single spaces. In scripts that use no spaces, each character counts as a word."""
    spaced = _UNSPACED_CHARACTER.sub(r" \g<0> ", text.replace("_", " "))
    return fold(f" {' '.join(words_of(spaced))} ")
