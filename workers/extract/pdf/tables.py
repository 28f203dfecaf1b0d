"""A PDF's tables: runs of lines whose gaps fall one under another. What is in doubt stays as lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from turbohtml import Element

from workers.extract.html import tables
from workers.extract.html.dom import make
from workers.extract.pdf.lines import Line, Span

_ROWS = 3
_COLUMNS = 30
_WRAPS = 20  # Lines of one row.
_MARKER = re.compile(r"\W|\(?(?:\d+|[a-z]|[ivx]+)[.)]|\d{1,2}|\[\w+\]", re.I)  # Of a list's item or a footnote.


def with_tables(page: list[Line]) -> Iterator[Line]:
    """The page's lines, with one in place of each table's."""
    for run in _runs(_rejoined(page)):
        if table := _table(run):
            yield replace(run[0], table=table)
        else:
            yield from run


def _rejoined(page: list[Line]) -> list[Line]:
    """pdfium may start a new line in mid-row, at a cell of one character."""
    lines = page[:1]
    for line in page[1:]:
        last = lines[-1]
        if abs(last.baseline - line.baseline) < 0.1 * line.size and line.left - last.spans[-1].right > line.size:
            lines[-1] = replace(last, text=f"{last.text} {line.text}", right=line.right, spans=last.spans + line.spans)
        else:
            lines.append(line)
    return lines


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
    if ". . ." in line.text or "...." in line.text:  # A line of the contents.
        return False
    return len(line.spans) > 1 and all(span.left < span.right for span in line.spans)


def _goes_on(run: list[Line], line: Line) -> bool:
    if abs(line.size - run[0].size) > 0.25 * line.size:
        return False
    if line.baseline > run[-1].baseline:  # After a cell that wrapped, the next one starts at the top of the row.
        is_level = any(abs(line.baseline - above.baseline) < 1 for above in run[-_WRAPS:] if _is_row(above))
        return is_level and line.left > run[-1].spans[-1].right
    step = (min(above.baseline for above in run[-_WRAPS:]) - line.baseline) / line.size
    is_wrapped = step < 1.5 and line.left > run[0].spans[0].right
    return (0.5 < step < 3 and _is_row(line)) or is_wrapped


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
    table = Element("table")
    for number, row in enumerate(_rows(run, starts)):
        tag = "th" if run[0].bold and not number else "td"
        table.append(Element("tr", None, [make(tag, _unwrapped(cell)) for cell in row]))
    tables.normalise(table)
    return table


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


def _rows(run: list[Line], starts: list[float]) -> list[list[str]]:
    rows: list[list[str]] = []
    floor = float("inf")
    for line in run:
        columns = [bisect_right(starts, span.left) - 1 for span in line.spans]
        # Only a cell of several words can have wrapped. Under any other, a lone value is a row.
        is_wrapped = rows and columns[0] and len(set(columns)) == 1 and " " in rows[-1][columns[0]].strip()
        if line.baseline < floor - 1 and not is_wrapped:
            rows.append([""] * len(starts))
        floor = min(floor, line.baseline)
        for column, span in zip(columns, line.spans, strict=True):
            rows[-1][column] += f" {span.text}"
    return rows


def _unwrapped(cell: str) -> str:
    return re.sub("\xad (?=[a-z])", "", cell).replace("\xad ", "-").replace("\xad", "-").strip()
