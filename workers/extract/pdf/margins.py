"""Page numbers, and the headers and footers that run from page to page."""

import re
from collections import Counter
from collections.abc import Hashable

from workers.extract.pdf.lines import Line

_PAGE_NUMBER = re.compile(r"(?:page |- )?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d+| -)?", re.I)
_NUMBER = re.compile(r"(?<!\d)\d{1,9}(?!\d)")
_OUTER_NUMBER = re.compile(r"^\d{1,4}\b(?!\.)|(?<= )\d{1,4}$")
_REPEATS = 3


def without_margins(pages: list[list[Line]]) -> list[list[Line]]:
    candidates = [[(line, _patterns(line, index)) for line in _edges(page)] for index, page in enumerate(pages)]
    seen = Counter(pattern for page in candidates for _, patterns in page for pattern in patterns)
    kept = []
    for page, edges in zip(pages, candidates, strict=True):
        usual = sorted(line.size for line in page)[len(page) // 2] if page else 0
        running = [
            line
            for line, patterns in edges
            if line.size <= usual + 1
            and (max(map(seen.__getitem__, patterns)) >= _REPEATS or _is_page_number(line.text, len(pages)))
        ]
        kept.append([line for line in page if line not in running])
    return kept


def _edges(page: list[Line]) -> list[Line]:
    """The first and the last line, if they stand apart."""
    ordered = sorted(page, key=lambda line: line.baseline)
    pairs = [(ordered[0], ordered[1]), (ordered[-1], ordered[-2])] if len(page) > 2 else []
    return [line for line, near in pairs if not line.table and abs(line.baseline - near.baseline) > 1.8 * line.size]


def _patterns(line: Line, index: int) -> set[Hashable]:
    """What it would share with its like on other pages. Only a number that keeps step with the pages may differ."""
    text = line.text[:200]
    found: list[Hashable] = [text]
    found += [(text[: n.start()], int(n[0]) - index, text[n.end() :]) for n in _NUMBER.finditer(text)]
    if outer := _OUTER_NUMBER.search(line.text):  # A header that names the chapter changes its words.
        found.append(int(outer[0]) - index)
    return {(pattern, round(line.baseline)) for pattern in found}


def _is_page_number(text: str, pages: int) -> bool:
    """A bare number past the last page's may be a year or a total."""
    return bool(_PAGE_NUMBER.fullmatch(text)) and not (text.isdigit() and int(text) > pages)
