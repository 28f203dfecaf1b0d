"""Headings: those that the PDF's bookmarks name, and those that their type sets apart."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from statistics import mode
from unicodedata import normalize

import pypdfium2 as pdfium

from workers.extract.pdf.lines import Line, Span, links_in

Bookmarks = dict[int, list[tuple[int, str]]]  # By page index: the level and the title of each.
Rank = tuple[float, int]  # A smaller one is the greater heading.

LEADER = re.compile(r"(?: ?\.){5,}+ ?")  # The dots in a table of contents.
_NUMBER = re.compile(
    r"(?:(?P<part>(?i:chapter|appendix|part) \w{1,4}\b[.:]?|[IVX]+\.)|(?P<dotted>(?:\d{1,2}|[A-Z](?=\.))(?:\.\d+)*)\.?)"
    r"(?: +(?!/)|$)"
)
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_CAPTION = re.compile(r"(?:fig(?:ure)?|table)\.? ?[\dIVX]+\b", re.I)
_TITLE_LINES = 3
_OUTLINED = 5  # With this many headings bookmarked, a line that is only bold is taken for emphasis.


def bookmarks_of(pdf: pdfium.PdfDocument) -> Bookmarks:
    found: Bookmarks = defaultdict(list)
    for bookmark in pdf.get_toc():
        if (target := bookmark.get_dest()) and (page := target.get_index()) is not None:
            try:
                found[page].append((bookmark.level, bookmark.get_title()))
            except UnicodeDecodeError:
                continue
    return found


def mark_bookmarked(lines: list[Line], bookmarks: list[tuple[int, str]]) -> None:
    """Make each bookmarked heading of a page one line, with its `outline_level`."""
    keys = [_key(line.text) for line in lines] if bookmarks else []
    for level, title in bookmarks:
        matches = list(_matches(lines, keys, title))
        if not matches:
            continue
        start, end, length = max(matches, key=lambda match: (lines[match[0]].size, lines[match[0]].bold))
        first, last = lines[start], lines[end - 1]
        text, links = _text(lines[start:end]), tuple(links_in(lines[start:end]))
        parts = [replace(first.with_spans([Span(first.left, first.right, text[:length], links)]), outline_level=level)]
        if rest := text[length:].lstrip(".: "):
            parts.append(replace(last.with_spans([Span(last.left, last.right, rest, links)]), bold=False))
        lines[start:end], keys[start:end] = parts, [""] * len(parts)


def ranks(blocks: list[list[Line]], body_size: float) -> list[Rank | None]:
    """For each block, None if it is no heading."""
    sizes: defaultdict[int, list[float]] = defaultdict(list)
    for first, *_ in blocks:
        if first.outline_level is not None:
            sizes[first.outline_level].append(first.size)
    # A level of the bookmarks ranks by its usual size, and never above the level that holds it.
    usual = dict(zip(sorted(sizes), accumulate((mode(sizes[level]) for level in sorted(sizes)), min), strict=True))
    has_outline = sum(map(len, sizes.values())) >= _OUTLINED
    return [
        _rank(block, body_size, has_outline) if (level := block[0].outline_level) is None else (-usual[level], level)
        for block in blocks
    ]


def levels(ranks: list[Rank]) -> Iterator[int]:
    """Each heading is one level below the nearest greater one before it."""
    above: list[Rank] = []
    for own in ranks:
        above = [*(other for other in above if other < own), own]
        yield min(len(above), 6)


def _rank(block: list[Line], body_size: float, has_outline: bool) -> Rank | None:
    first = block[0]
    if first.table or len(block) > _TITLE_LINES or first.size < 0.85 * body_size:
        return None
    text = _text(block)
    if len(text) > 200 or LEADER.search(text) or _CAPTION.match(text) or len(_NOT_LETTERS.sub("", text)) < 2:
        return None
    number = _NUMBER.match(text)
    depth = _depth(number, first) if number else 0
    if first.size >= body_size * 1.15:
        return None if text.endswith(".") and len(text) > 80 else (-first.size, depth)
    if (
        (text[-1] in ".,:;" and not (number and text.isupper()))
        or first.monospaced
        or len(block[-1].spans) > 1 + bool(number)
    ):
        return None
    # Journals set headings no larger than the text, and tell them by their numbers or their capitals.
    if first.bold and (number or text.isupper()):
        return -first.size, depth
    if first.italic and number and len(text) < 80:
        return -first.size, depth
    stands_out = first.bold and len(block) == 1 and first.size >= body_size and len(text) < 80
    return (-first.size, 0) if stands_out and not has_outline else None


def _depth(number: re.Match[str], line: Line) -> int:
    """By the usual schemes: 1, 1.1, 1.1.1, and I., A., an italic 1."""
    if number["part"]:
        return 0
    return number["dotted"].count(".") + number["dotted"].isalpha() + 2 * line.italic


def _matches(lines: list[Line], keys: list[str], title: str) -> Iterator[tuple[int, int, int]]:
    """The ranges of lines that spell the title, each with the length of its text that the title takes."""
    wanted = _key(title)
    for start, key in enumerate(keys):
        if not (key and wanted) or lines[start].table or not (wanted.startswith(key) or key.startswith(wanted)):
            continue
        for end in range(start + 1, min(start + _TITLE_LINES, len(lines)) + 1):
            text = _text(lines[start:end])
            if lines[end - 1].table or LEADER.search(text):
                break
            if _key(text) == wanted:
                yield start, end, len(text)
                break
            # A numbered heading may run into its paragraph: "1.1 Scope. This paper…"
            stops = (stop.start() for stop in re.finditer(r"[.:](?= )", text) if _NUMBER.match(text))
            if length := next((stop for stop in stops if _key(text[:stop]) == wanted), None):
                yield start, end, length
                break


def _text(lines: list[Line]) -> str:
    return " ".join(line.text for line in lines).replace("\xad ", "")


def _key(title: str) -> str:
    """Its letters, without its number, which a bookmark may spell differently or leave out."""
    number = _NUMBER.match(title)
    return _NOT_LETTERS.sub("", normalize("NFKC", title[number.end() if number else 0 :])).casefold()
