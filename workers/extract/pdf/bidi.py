"""Arabic and Hebrew. pdfium reverses some words and not others, so a line is read again by where its glyphs stand."""

import re
from collections.abc import Callable
from unicodedata import combining, normalize

from workers.extract.pdf.lines import Box, Span
from workers.extract.pdf.links import links_over

_LETTERS = (
    "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc"  # Digits read left to right.
)
_RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_LEFT_TO_RIGHT = re.compile(rf"[^\W\d{_LETTERS}]")
# The runs that go against the line's direction. Two numbers with a space between them are two runs.
_LATIN = rf"[^\W\d{_LETTERS}](?:[^{_LETTERS}]*[^\W{_LETTERS}])?"
_RUN_IN_HEBREW = re.compile(rf"{_LATIN}|\d+(?:[-.,:/]\d+)*%?")
_RUN_IN_ARABIC = re.compile(rf"{_LATIN}|\d+(?:[.,:/٫٬]\d+)*")
_ARABIC = re.compile("[\u0600-\u06ff]")
# Files differ on whether a bracket is stored as it looks or as it is meant, so it is judged by the words beside it.
_BACKWARD_BRACKET = re.compile(r"(?<!\S)[)\]](?=\w)|(?<=\S)[(\[](?!\w)")
_MIRRORED = dict(zip("()[]", ")(][", strict=True))
_SEMITIC_RUN = re.compile(rf"[{_LETTERS}](?:[\W{_LETTERS}]*[{_LETTERS}])?")
_PRESENTATION_FORM = re.compile("[\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]")
_WORD_GAP = 0.2  # Of the font's size.


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(_RIGHT_TO_LEFT.search(text))


def reads_right_to_left(text: str) -> bool:
    return has_right_to_left(text) and 2 * len(_RIGHT_TO_LEFT.findall(text)) >= len(_LEFT_TO_RIGHT.findall(text))


def spans(
    characters: list[Span], size: float, is_divided: Callable[[float, float], bool], links: list[tuple[Box, str]]
) -> list[Span]:
    """A line's spans from left to right, each with its text in reading order."""
    groups: list[list[Span]] = []
    spaces = [
        (space.left + space.right) / 2 for space in characters if space.text.isspace() and space.left < space.right
    ]
    for glyph in _glyphs(characters):
        last = groups[-1][-1] if groups else None
        if last is None or is_divided(last.right, glyph.left):
            groups.append([])
        elif glyph.left - last.right > _WORD_GAP * size or any(last.right < x < glyph.left for x in spaces):
            groups[-1].append(Span(last.right, glyph.left, " "))
        groups[-1].append(glyph)
    found = []
    for group in groups:
        ordered = _in_reading_order(group)
        text = _BACKWARD_BRACKET.sub(lambda bracket: _MIRRORED[bracket[0]], "".join(glyph.text for glyph in ordered))
        found.append(Span(group[0].left, group[-1].right, text, links_over(ordered, links)))
    return found


def _glyphs(characters: list[Span]) -> list[Span]:
    """From left to right, without spaces. A glyph holds all the letters of a ligature, and its vowel marks."""
    glyphs: list[Span] = []
    marks: list[Span] = []
    for character in characters:
        if combining(character.text):
            marks.append(character)
        elif glyphs and glyphs[-1][:2] == character[:2]:
            glyphs[-1] = glyphs[-1].joined(character, "")
        elif not character.text.isspace():
            glyphs.append(character)
    glyphs.sort(key=lambda glyph: -glyph.left - glyph.right)
    for mark in marks if glyphs else ():  # It goes to the nearest letter, and of two as near, to the one read first.
        middle = (mark.left + mark.right) / 2
        distances = [round(max(glyph.left - middle, middle - glyph.right)) for glyph in glyphs]
        left, right, text, _ = glyphs[nearest := distances.index(min(distances))]
        glyphs[nearest] = Span(min(left, mark.left), max(right, mark.right), text + mark.text)
    return [
        glyph._replace(text=normalize("NFKC", glyph.text)) if _PRESENTATION_FORM.search(glyph.text) else glyph
        for glyph in reversed(glyphs)
    ]


def _in_reading_order(glyphs: list[Span]) -> list[Span]:
    seen = "".join(glyph.text[0] for glyph in glyphs)
    is_backward = reads_right_to_left(seen)
    ordered = list(glyphs)
    runs = (_RUN_IN_ARABIC if _ARABIC.search(seen) else _RUN_IN_HEBREW) if is_backward else _SEMITIC_RUN
    for run in runs.finditer(seen):
        ordered[run.start() : run.end()] = ordered[run.start() : run.end()][::-1]
    return ordered[::-1] if is_backward else ordered
