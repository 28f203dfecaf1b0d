"""Counts over each block's text that mean the same in every script."""

import unicodedata
from functools import cache

import numpy as np

from workers.extract.content.outline import Array, Outline

_SPACE, _LETTER, _CAPITAL, _WIDE, _DIGIT, _STOP, _COMMA, _CURRENCY, _COLON, _ELLIPSIS, _SYMBOL = _KINDS = range(11)
_MARKS = {_STOP: ".!?。！？।؟։።", _COMMA: ",;，、；،", _COLON: ":：", _ELLIPSIS: "…"}
_WIDE_LETTERS = 2.5  # An ideograph or a Hangul syllable says about as much as this many Latin letters.
_GRAMS = 1 << 14


@cache
def _kinds() -> Array:
    by_category = {"Lu": _CAPITAL, "Ll": _LETTER, "Lo": _LETTER, "Lm": _LETTER, "Mn": _LETTER, "Mc": _LETTER}
    by_category |= {"Nd": _DIGIT, "Sc": _CURRENCY, "Zs": _SPACE, "Cc": _SPACE, "Cf": _SPACE}
    kinds = np.full(1 << 16, _WIDE, np.uint8)
    for narrow in (range(0x3040), range(0xD7B0, 1 << 16)):
        kinds[narrow.start : narrow.stop] = [by_category.get(unicodedata.category(chr(at)), _SYMBOL) for at in narrow]
    for kind, marks in _MARKS.items():
        kinds[[ord(mark) for mark in marks]] = kind
    return kinds


def _codes(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).clip(max=0xFFFF).astype(np.uint16)


def _grams(codes: Array) -> Array:
    """A hash of the four characters that start at each place, blind to case in most alphabets."""
    codes = np.concatenate((codes | 32, np.zeros(3, np.uint16)))
    mixed: Array = codes[:-3] * 7919 + codes[1:-2] * 24593 + codes[2:-1] * 49157 + codes[3:] * 389
    return (mixed >> 2).astype(np.intp)


class Measures:
    def __init__(self, page: Outline) -> None:
        lengths = np.fromiter(map(len, page.texts), np.intp, len(page.texts))
        codes = _codes("".join(page.texts))
        kinds = _kinds().take(codes)
        cells = np.repeat(np.arange(len(lengths)) * len(_KINDS), lengths) + kinds
        counts = np.bincount(cells, minlength=len(lengths) * len(_KINDS)).reshape(-1, len(_KINDS)).T
        #: Each text's length in Latin letters, which is never zero.
        self.text_size: Array = counts[[_LETTER, _CAPITAL, _DIGIT]].sum(0) + counts[_WIDE] * _WIDE_LETTERS + 0.1
        marks = np.add.reduceat(counts[[_STOP, _COMMA, _DIGIT, _CAPITAL, _CURRENCY, _SYMBOL]], page.edges[:-1], 1)
        self.stops, self.commas, self.digits, self.capitals, self.currency, self.symbols = marks

        bounds = np.append(0, lengths.cumsum())[page.edges]
        self._first, self._length, last = bounds[:-1], np.diff(bounds), bounds[1:] - 1
        self.cut_short = (kinds[last] == _ELLIPSIS) | (codes[last] == ord(".")) & (codes[last - 1] == ord("."))
        self.ends_sentence = kinds[last] == _STOP
        self.ends_in_colon = kinds[last] == _COLON
        self._grams = _grams(codes)
        #: The same for blocks with the same text, and rarely for others.
        self.digest: Array = np.add.reduceat(codes.astype(np.intp) ** 3, self._first) * 4099 + self._length

    def overlap(self, text: str) -> Array:
        """How much of each block also stands in `text`."""
        known = np.zeros(_GRAMS, np.float32)
        known[_grams(_codes(text))] = 1
        return self._mean(known)

    def likeness(self, kept: Array) -> Array:
        """How much of each block's wording recurs in kept blocks rather than in others."""
        inside = np.bincount(self._grams, np.repeat(kept, self._length), _GRAMS).astype(np.float32)
        everywhere = np.bincount(self._grams, minlength=_GRAMS).astype(np.float32)
        return self._mean(np.maximum(inside - 1, 0) / (everywhere + 1))

    def _mean(self, by_gram: Array) -> Array:
        means: Array = np.add.reduceat(by_gram.take(self._grams), self._first) / self._length
        return means
