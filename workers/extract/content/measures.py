"""Counts over each block's text that mean the same in every script."""

import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

from workers.extract.content.outline import Floats, Ints, Outline

_SPACE, _LETTER, _CAPITAL, _WIDE, _DIGIT, _STOP, _COMMA, _CURRENCY, _COLON, _ELLIPSIS, _SYMBOL = _KINDS = range(11)
_MARKS = {_STOP: ".!?。！？।؟։።", _COMMA: ",;，、；،", _COLON: ":：", _ELLIPSIS: "…"}
_WIDE_LETTERS = 2.5  # An ideograph or a Hangul syllable says about as much as this many Latin letters.
_GRAMS = 1 << 14


@cache
def _kinds() -> NDArray[np.uint8]:
    by_category = {"Lu": _CAPITAL, "Ll": _LETTER, "Lo": _LETTER, "Lm": _LETTER, "Mn": _LETTER, "Mc": _LETTER}
    by_category |= {"Nd": _DIGIT, "Sc": _CURRENCY, "Zs": _SPACE, "Cc": _SPACE, "Cf": _SPACE}
    kinds = np.array([by_category.get(unicodedata.category(chr(code)), _SYMBOL) for code in range(1 << 16)], np.uint8)
    kinds[0x3040:0xD7B0] = _WIDE
    for kind, marks in _MARKS.items():
        kinds[[ord(mark) for mark in marks]] = kind
    return kinds


def _codes(text: str) -> NDArray[np.uint16]:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.uint16)


def _grams(codes: NDArray[np.uint16]) -> Ints:
    """A hash of the four characters that start at each place, blind to case in most alphabets."""
    codes = np.concatenate((codes | 32, np.zeros(3, np.uint16)))
    mixed = codes[:-3] * 7919 + codes[1:-2] * 24593 + codes[2:-1] * 49157 + codes[3:] * 389
    return (mixed >> 2).astype(np.intp)


class Measures:
    def __init__(self, page: Outline) -> None:
        lengths = np.fromiter(map(len, page.texts), np.intp, len(page.texts))
        offsets = np.concatenate(([0], lengths.cumsum()))
        codes = _codes("".join(page.texts))
        kinds = _kinds().take(codes)
        cells = np.repeat(np.arange(len(lengths)) * len(_KINDS), lengths) + kinds
        counts = np.bincount(cells, minlength=len(lengths) * len(_KINDS)).reshape(-1, len(_KINDS)).T.astype(np.float32)
        #: Each text's length in Latin letters, which is never zero.
        self.text_size: Floats = counts[[_LETTER, _CAPITAL, _DIGIT]].sum(0) + counts[_WIDE] * _WIDE_LETTERS + 0.1
        marks = np.add.reduceat(counts[[_STOP, _COMMA, _DIGIT, _CAPITAL, _CURRENCY, _SYMBOL]], page.edges[:-1], 1)
        self.stops, self.commas, self.digits, self.capitals, self.currency, self.symbols = marks

        bounds = offsets[page.edges]
        self._first, self._length = bounds[:-1], np.diff(bounds)
        self.ends_sentence = kinds[bounds[1:] - 1] == _STOP
        cut_short = (codes[bounds[1:] - 1] == ord(".")) & (codes[bounds[1:] - 2] == ord("."))
        self.ending = np.where(cut_short, _ELLIPSIS, kinds[bounds[1:] - 1])
        self._grams = _grams(codes)
        #: Equal for blocks with the same text.
        self.digest: Ints = (
            np.add.reduceat(
                self._grams * (np.arange(len(codes)) + 3 < np.repeat(bounds[1:], self._length)), self._first
            )
            * 65536
            + codes[self._first]
            + self._length
        )

    def overlap(self, text: str) -> Floats:
        """How much of each block also stands in `text`."""
        known = np.zeros(_GRAMS, np.float32)
        known[_grams(_codes(text))] = 1
        return self._mean(known)

    def likeness(self, kept: Floats) -> Floats:
        """How much of each block's wording belongs to kept blocks, wherever else it occurs on the page."""
        weights = np.repeat(kept, self._length)
        inside, everywhere = np.bincount(self._grams, weights, _GRAMS), np.bincount(self._grams, minlength=_GRAMS)
        return self._mean((np.maximum(inside - 1, 0) / (everywhere + 1)).astype(np.float32))

    def _mean(self, by_gram: Floats) -> Floats:
        return (np.add.reduceat(by_gram.take(self._grams), self._first) / self._length).astype(np.float32)
