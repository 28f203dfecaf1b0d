"""Counts of the kinds of characters in texts, which mean the same in every script."""

import unicodedata
from functools import cache

import numpy as np

from workers.extract.content.outline import Array

# One character adds to several counters at once: each has 16 bits of a 64-bit sum.
_LETTERS, _CAPITALS, _DIGITS, _STOPS = (1 << 16 * counter for counter in range(4))
_WIDE_LETTERS = 3  # An ideograph or a Hangul syllable says about as much as this many Latin letters.
ENDINGS = ("", ".!?。！？।؟։።", ":：", "…", "»›→>", ",;，、；،", "\"”“'’)）」", "0123456789", "$€£¥₹₽%")
FULL_STOP, COLON, _ELLIPSIS, _COMMA, _CURRENCY = 1, 2, 3, 5, 8  # Places in `ENDINGS`.
# Signs that tell credits, addresses, menus and prompts from prose, wherever they stand. Each kind has a bit of a byte.
_SIGNS = ("©®™", "@", "/|·•｜", ":：", "!！", "?？؟", "([（", '"“„«»「')


@cache
def tables() -> tuple[Array, Array, Array]:
    """For each UTF-16 code: what it adds to the counters, its place in `ENDINGS`, and its bit of `_SIGNS`."""
    by_category = dict.fromkeys(("Ll", "Lo", "Lm", "Mn", "Mc"), _LETTERS)
    by_category |= {"Lu": _LETTERS + _CAPITALS, "Nd": _LETTERS + _DIGITS}
    counters = np.full(1 << 16, _WIDE_LETTERS * _LETTERS, np.uint64)
    counters[0xD800:0xF900] = 0
    for narrow in (range(0x3040), range(0xF900, 1 << 16)):
        counters[narrow.start : narrow.stop] = [by_category.get(unicodedata.category(chr(at)), 0) for at in narrow]
    counters[[ord(stop) for stop in ENDINGS[FULL_STOP] + ENDINGS[_COMMA]]] = _STOPS
    endings, bits = np.zeros((2, 1 << 16), np.uint8)
    for kind, signs in enumerate(ENDINGS):
        endings[[ord(sign) for sign in signs]] = kind
    for kind, signs in enumerate(_SIGNS):
        bits[[ord(sign) for sign in signs]] = 1 << kind
    return counters, endings, bits


class Characters:
    """Of each text: `letters`, `capitals`, `digits` and `stops` (commas too), and how it starts and ends."""

    def __init__(self, texts: list[str]) -> None:
        counters, endings, bits = tables()
        self.joined = "".join(texts)
        codes = np.frombuffer(self.joined.encode("utf-32-le", "replace"), np.uint32).astype(np.intp)
        lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        self.ends: Array = lengths.cumsum()
        starts = self.ends - lengths
        counted = counters.take(codes, mode="clip")
        sums, first = np.add.reduceat(counted, starts), counted[starts]
        self.opens_with_sign: Array = first == 0
        self.opens_in_lower_case: Array = first == _LETTERS
        self.signs: Array = np.bitwise_or.reduceat(bits.take(codes, mode="clip"), starts)
        #: Texts by the four counters.
        self.counts: Array = sums.astype("<u8", copy=False).view("<u2").reshape(-1, 4).astype(np.float32)
        if self.ends[-1] > 20_000:  # A counter may have overflowed.
            self.counts[:, 0] = np.where(lengths > 20_000, lengths, self.counts[:, 0])
        last = codes[self.ends - 1]
        self.ending: Array = endings.take(last, mode="clip")
        self.ending[(last == ord(".")) & (codes[self.ends - 2] == last)] = _ELLIPSIS
        self.is_price: Array = (endings.take(codes[starts], mode="clip") == _CURRENCY) | (self.ending == _CURRENCY)
        self.digest: Array = np.fromiter(map(hash, texts), np.int64, len(texts))
