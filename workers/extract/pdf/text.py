"""The lines of one page, from pdfium's characters."""

import ctypes
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from math import atan2, degrees, hypot

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from workers.extract.pdf import bidi
from workers.extract.pdf.lines import COLUMN_GAP, RAISED, Box, Line, Span, spelled
from workers.extract.pdf.links import links_over

_LINE = re.compile(r"[^\r\n\ufffe\x02]+[\ufffe\x02]?")  # pdfium marks a hyphen that ends a line, and joins the lines.
_LETTERS = re.compile(r"[^\W_](?:.*[^\W_])?")
_LAST_DIGIT = re.compile(r"(?<!\s)[0-9](?![0-9])")
_SPACE = re.compile(r"\s+")
_MONOSPACED = re.compile(rb"mono|courier|consol|menlo|(?:cm|sf|tx|t1x|ec)tt|typewriter|NimbusMon", re.I)
_BOLD = re.compile(rb"(?i:bold|black|heavy|demi|cm(?:ss)?bx|sf[bs]x|-medi)|[a-z][TO-]Bd?I?$")
_ITALIC = re.compile(rb"(?i:ital|oblique|cm(?:ss|t)i|sf[ts]i)|[a-z][TO-]B?It?$")
_ANGLE_SAMPLES = 15


class PageText:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page, self._text = page, page.get_textpage()
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()

    def __len__(self) -> int:
        return int(self._text.count_chars())

    def close(self) -> None:
        self._text.close()

    def turn_upright(self) -> pdfium.PdfMatrix:
        """Rotate the page's objects so that most text runs across it. Returns the rotation, for its annotations."""
        samples = range(0, len(self), len(self) // _ANGLE_SAMPLES + 1)
        angles = Counter(self._angle(index) for index in samples if not raw.FPDFText_IsGenerated(self._text, index))
        angle = angles.most_common(1)[0][0] if angles else 0
        rotation = pdfium.PdfMatrix().rotate(angle)
        if angle or self._page.get_rotation():
            self._text.close()
            self._page.set_rotation(0)
            left, bottom, _, _ = rotation.on_rect(*self._page.get_mediabox())
            rotation = rotation.translate(-left, -bottom)
            for item in self._page.get_objects(max_depth=1):
                item.transform(rotation)
            self._text = self._page.get_textpage()
        return rotation

    def lines(self, rules: list[Box], links: list[tuple[Box, str]]) -> list[Line]:
        """In the order that the page draws them. Vertical `rules` divide a line into spans."""
        found = (self._line(match[0], match.start(), rules, links) for match in _LINE.finditer(self._characters()))
        return [line for line in found if line]

    def _characters(self) -> str:
        """One for each of pdfium's indices. Its own text is quicker to get, but leaves some out and joins others."""
        text = str(self._text.get_text_range())
        if len(text) == len(self):
            return text
        codes = (raw.FPDFText_GetUnicode(self._text.raw, index) for index in range(len(self)))
        return "".join(chr(code if code <= sys.maxunicode else 0) for code in codes)

    def _line(self, words: str, first: int, rules: list[Box], links: list[tuple[Box, str]]) -> Line | None:
        """`first` is the index of its first character."""
        first, words = first + len(words) - len(words.lstrip()), words.strip()
        if not words:
            return None
        # The style is sampled at three letters, since signs and bullets often come from another font.
        letters = _LETTERS.search(words)
        start, end = letters.span() if letters else (0, len(words))
        middle = len(words) - len(words[(start + end) // 2 :].lstrip())
        samples = [first + place for place in (start, middle, end - 1)]
        sizes = [self._size(sample) for sample in samples]
        size = sorted(sizes)[1]
        baseline = self._baseline(samples[sizes.index(size)])
        words = self._with_exponents(words, first, baseline + 0.2 * size)
        height = baseline + 0.3 * size
        walls = [rule.left for rule in rules if rule.bottom < height < rule.top]
        targets = [(box, url) for box, url in links if box.bottom < height < box.top]

        def edges(place: int) -> tuple[float, float]:
            raw.FPDFText_GetLooseCharBox(self._text.raw, first + place, self._box)
            return self._box.left, self._box.right

        def is_divided(right: float, left: float) -> bool:
            return left - right > COLUMN_GAP * size or (bool(walls) and any(right - 1 < x < left + 1 for x in walls))

        if bidi.has_right_to_left(words):
            places = (place for place in range(len(words)) if not raw.FPDFText_IsGenerated(self._text, first + place))
            spans = bidi.spans([Span(*edges(place), words[place]) for place in places], size, is_divided, targets)
        else:
            spans = list(_spans(words, edges, is_divided, targets))
        spans = [span._replace(text=text) for span in spans if (text := spelled(span.text).strip())]
        if not spans:
            return None
        fonts = {self._font(sample) for sample in samples}
        bold, italic = (all(map(style.search, fonts)) for style in (_BOLD, _ITALIC))
        ends = (self._font(first + place) for place in (0, len(words) - 1))  # Code has its signs in the same font.
        monospaced = all(map(_MONOSPACED.search, chain(fonts, ends)))
        text = " ".join(span.text for span in (spans[::-1] if bidi.reads_right_to_left(words) else spans))
        return Line(text, spans[0].left, spans[-1].right, baseline, size, spans, bold, italic, monospaced)

    def _with_exponents(self, words: str, first: int, floor: float) -> str:
        """Digits that stand above `floor` become superscripts, so that 10³ does not read as 103."""
        for digit in _LAST_DIGIT.finditer(words):
            start = digit.end()
            while start and words[start - 1] in RAISED and self._baseline(first + start - 1) > floor:
                start -= 1
                words = words[:start] + RAISED[words[start]] + words[start + 1 :]
        return words

    def _baseline(self, index: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._text, index, x, y)
        return y.value

    def _angle(self, index: int) -> int:
        raw.FPDFText_GetMatrix(self._text, index, self._matrix)
        return round(degrees(atan2(self._matrix.b, self._matrix.a)) / 90) % 4 * 90

    def _size(self, index: int) -> float:
        raw.FPDFText_GetMatrix(self._text, index, self._matrix)
        scale = hypot(self._matrix.c, self._matrix.d)
        return max(1.0, round(float(raw.FPDFText_GetFontSize(self._text, index)) * scale * 2) / 2)

    def _font(self, index: int) -> bytes:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._text, index, name, len(name), None)
        return name.value


def _spans(
    words: str,
    edges: Callable[[int], tuple[float, float]],
    is_divided: Callable[[float, float], bool],
    targets: list[tuple[Box, str]],
) -> Iterator[Span]:
    """pdfium gives one space for a gap of any width, so each is measured."""

    def span(start: int, end: int) -> Span:
        links = (
            links_over([Span(*edges(place), words[place]) for place in range(start, end)], targets) if targets else ()
        )
        return Span(edges(start)[0], edges(end - 1)[1], words[start:end], links)

    start = 0
    for space in _SPACE.finditer(words):
        if is_divided(edges(space.start() - 1)[1], edges(space.end())[0]):
            yield span(start, space.start())
            start = space.end()
    yield span(start, len(words))
