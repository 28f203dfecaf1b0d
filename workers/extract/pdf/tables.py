"""Tables without rules: runs of lines whose gaps fall one under another. What is in doubt stays as lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from turbohtml import Element

from workers.extract.html import tables
from workers.extract.pdf.lines import Line, Span
from workers.extract.pdf.links import linked

_ROWS = 3
_COLUMNS = 30
_PADDED_STEP = 7  # Of the font's size: how far apart the rows of a table with padded cells may stand.
_WRAPS = 20  # Lines of one row.
_MARKER = re.compile(r"\W|\(?(?:\d+|[a-z]|[ivx]+)[.)]|\d{1,2}|\[\w+\]", re.I)  # Of a list's item or a footnote.


def with_tables(page: list[Line]) -> Iterator[Line]:
    """The page's lines, with one in place of each table's."""
    for run in _runs(page):
        if table := _table(run):
            yield replace(run[0], table=table)
        else:
            yield from run


def table_of(rows: list[list[list[Span]]], *, has_header: bool) -> Element:
    """From rows of cells, each with the spans that it holds."""
    table = Element("table")
    for number, row in enumerate(rows):
        tag = "th" if has_header and not number else "td"
        table.append(Element("tr", None, [_cell(tag, spans) for spans in row]))
    tables.normalise(table)
    return table


def _runs(page: list[Line]) -> Iterator[list[Line]]:
    run: list[Line] = []
    for line in page:
        if run and not (_is_row(run[0]) and _goes_on(run, line)):
            yield run
            run = []
        run.append(line)
    if run:
        yield run


def _is_row(line: Line) -> bool:
    if line.table or ". . ." in line.text or "...." in line.text:  # The dots lead to a page in the contents.
        return False
    return len(line.spans) > 1 and all(span.left < span.right for span in line.spans)


def _goes_on(run: list[Line], line: Line) -> bool:
    if line.table or abs(line.size - run[0].size) > 0.25 * line.size:
        return False
    if line.baseline > run[-1].baseline:  # After a cell that wrapped, the next one starts at the top of the row.
        is_level = any(abs(line.baseline - above.baseline) < 1 for above in run[-_WRAPS:] if _is_row(above))
        return is_level and line.left > run[-1].spans[-1].right
    step = (min(above.baseline for above in run[-_WRAPS:]) - line.baseline) / line.size
    is_wrapped = step < 1.5 and line.left > run[0].spans[0].right
    if is_wrapped or not _is_row(line):
        return is_wrapped
    return 0.5 < step < 3 or (3 <= step < _PADDED_STEP and _is_aligned(run[0], line))


def _is_aligned(above: Line, below: Line) -> bool:
    """Whether each cell of one row stands over the same cell of the other."""
    pairs = zip(above.spans, below.spans, strict=False)
    return len(above.spans) == len(below.spans) and all(a.left < b.right and b.left < a.right for a, b in pairs)


def _table(run: list[Line]) -> Element | None:
    full = [line for line in run if len(line.spans) > 1]
    if len(full) < _ROWS or sum(line.monospaced for line in run) * 2 > len(run):
        return None
    starts = _columns(run)
    if not 1 < len(starts) <= _COLUMNS or (len(starts) == 2 and _is_text(full)):
        return None
    # Justified prose has wide gaps too, but few of them fall between columns.
    neat = sum(len({bisect_right(starts, span.left) for span in line.spans}) == len(line.spans) for line in full)
    if neat * 2 <= len(full):
        return None
    return table_of(_rows(run, starts), has_header=run[0].bold)


def _is_text(lines: list[Line]) -> bool:
    """Whether two columns are a list with its markers, or prose whose spaces happen to line up."""
    is_list = all(_MARKER.fullmatch(line.spans[0].text) for line in lines)
    return is_list or all(line.spans[1].left - line.spans[0].right < 1.5 * line.size for line in lines)


def _columns(run: list[Line]) -> list[float]:
    """Where each starts. Between two of them lies a strip that no line's text crosses."""
    columns: list[list[Span]] = []
    reach = float("-inf")
    for span in sorted(span for line in run for span in line.spans):
        if span.left > reach:
            columns.append([])
        columns[-1].append(span)
        reach = max(reach, span.right)
    # A last word that stands alone belongs to the cell before it.
    return [spans[0].left for spans in columns if len(spans) > 1 or spans is not columns[-1]]


def _rows(run: list[Line], starts: list[float]) -> list[list[list[Span]]]:
    rows: list[list[list[Span]]] = []
    floor = float("inf")
    for line in run:
        columns = [bisect_right(starts, span.left) - 1 for span in line.spans]
        # Only a cell of several words can have wrapped. Under any other, a lone value is a row.
        is_wrapped = rows and columns[0] and len(set(columns)) == 1 and " " in _text(rows[-1][columns[0]])
        if line.baseline < floor - 1 and not is_wrapped:
            rows.append([[] for _ in starts])
        floor = min(floor, line.baseline)
        for column, span in zip(columns, line.spans, strict=True):
            rows[-1][column].append(span)
    return rows


def _cell(tag: str, spans: list[Span]) -> Element:
    return Element(tag, None, linked(_text(spans), [link for span in spans for link in span.links]))


def _text(spans: list[Span]) -> str:
    text = " ".join(span.text for span in spans)
    return re.sub("\xad (?=[a-z])", "", text).replace("\xad ", "-").replace("\xad", "-")
