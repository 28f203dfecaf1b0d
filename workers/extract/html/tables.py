"""Tables. One that holds data becomes a plain grid, as Markdown needs; one that lays out the page becomes blocks."""

import re

from turbohtml import Axis, Element, Text

from workers.extract.html.dom import BLOCKS, HEADINGS, beside, elements, make, remove, words

_SPAN = re.compile(r"\s*(\d{1,6})")
_REPEATED_CHARACTERS = 200  # A longer spanning cell is written once.
_LINE_STARTS = ("br", "p", "div", "ul", "ol", "li")
_Placed = dict[int, tuple[Element, bool]]  # By column: the cell, and whether it only reaches down from above.


def normalise(table: Element) -> None:
    """Take inner tables before outer ones."""
    rows = elements(table, "thead/tr") + elements(table, "tr | tbody/tr") + elements(table, "tfoot/tr")
    grid = [row.find_all(["td", "th"], axis=Axis.CHILDREN) for row in rows]
    if not all(grid) and not table.select_one("[rowspan]"):
        remove(row for row, cells in zip(rows, grid, strict=True) if not cells and not row.text.strip())
        grid = [cells for row, cells in zip(rows, grid, strict=True) if row.parent]
        rows = [row for row in rows if row.parent]
    if _is_titled_listing(table, grid):
        _to_blocks(table, rows, grid)
        return
    regular = len(set(map(len, grid))) == 1 and not table.select_one("[colspan], [rowspan]")
    if regular and _is_side_by_side(grid):
        for heading, cell in zip(*grid, strict=True):
            cell.insert(0, Element("p", None, [make("strong", words(heading))]))
        remove(rows[:1])
        _to_blocks(table, rows[1:], grid[1:])
        return
    if _is_layout(table, grid, regular=regular) or not (regular or _expand_spans(rows, grid)):
        _to_blocks(table, rows, grid)
        return
    if not _has_header(table, grid):
        rows[0].insert_before(Element("tr", None, [Element("th") for _ in elements(rows[0], "td | th")]))
    for pre in table.select("pre"):
        _inline_code(pre)
    for element in list(table.iter_elements(_LINE_STARTS)):  # A cell has one line, and Markdown breaks it with `<br>`.
        if element.tag == "br":
            element.tag = "cell-break"
            continue
        before = beside(element.previous_siblings)
        if before and before.tag in _LINE_STARTS and before.text.strip() and element.text.strip():
            before.append(Element("cell-break"))


def _is_titled_listing(table: Element, grid: list[list[Element]]) -> bool:
    """Whether it only frames one code block, as highlighters do to give it a title and line numbers."""
    if not 0 < len(grid) <= 2 or any(len(cells) != 1 for cells in grid):
        return False
    return grid[-1][0].select_one("pre") is not None and table.select_one("table") is None


def _is_side_by_side(grid: list[list[Element]]) -> bool:
    """Whether it is one row of listings under their headings, such as an example and its output."""
    if len(grid) != 2 or not all(cell.tag == "th" and cell.text.strip() for cell in grid[0]):
        return False
    listings = [cell.select_one("pre") for cell in grid[1]]
    return all(listings) and any("\n" in pre.text for pre in listings if pre)


def _is_layout(table: Element, grid: list[list[Element]], *, regular: bool) -> bool:
    width = max(map(len, grid), default=0)
    if not width or not (table.text.strip() or table.select_one("img")):
        return True
    has_listing = any("\n" in pre.text for pre in table.select("pre"))
    if any(cell.tag == "th" for cells in grid[:2] for cell in cells) or elements(table, "thead | caption"):
        return width == 1 and has_listing
    if width == 1 or len(grid) == 1 or has_listing or table.matches("[role=presentation], [role=none]"):
        return True
    if table.select_one("table") or (table.select_one(HEADINGS) and (len(grid) < 3 or not regular)):
        return True
    return len(table.text) > 1_000 and any(
        len(cell.text) > 1_000 and len(cell.select("p, br, li, div")) > 3 for cells in grid for cell in cells
    )


def _has_header(table: Element, grid: list[list[Element]]) -> bool:
    first = grid[0]
    if not first or all(cell.tag == "th" for cell in first) or elements(table, "thead/tr"):
        return True
    if first[0].tag == "th":  # Row headings, as in a list of facts.
        return False
    return len(first) != 2 or any(cell.tag == "th" or cell.select_one("b, strong") for cell in first[1:])


def _expand_spans(rows: list[Element], grid: list[list[Element]]) -> bool:
    """Fill in what spans and short rows leave out. False if the grid would dwarf the table."""
    budget = 1_000 + 20 * sum(map(len, grid))
    placed: list[_Placed] = []
    reach: dict[Element, int] = {}
    hanging: list[tuple[int, int, Element]] = []  # First column, last row, cell.
    for number, (row, cells) in enumerate(zip(rows, grid, strict=True)):
        hanging = [entry for entry in hanging if entry[1] >= number and row.parent == rows[number - 1].parent]
        line: _Placed = {start: (cell, True) for start, _, cell in hanging}
        budget -= len(line)
        if budget < 0:
            return False
        column = 0
        for cell in cells:
            while column in line:
                column = reach[line[column][0]]
            line[column] = cell, False
            down = _span(cell, "rowspan")
            if down != 1:
                hanging.append((column, number + (down or len(rows)) - 1, cell))
            column = reach[cell] = column + (_span(cell, "colspan") or 1)
        placed.append(line)
    columns = sorted({start for line in placed for start in line})  # A column where no cell starts is no column.
    if len(columns) * len(rows) > budget:
        return False
    for row, line in zip(rows, placed, strict=True):
        _fill(row, line, columns, reach)
    return True


def _fill(row: Element, line: _Placed, columns: list[int], reach: dict[Element, int]) -> None:
    """A value is repeated down the rows that it spans, and a group's heading across its columns."""
    last: Element | None = None
    for column in columns:
        cell, from_above = line.get(column, (None, False))
        if cell and not from_above:
            cell.attrs.pop("colspan", None)
            cell.attrs.pop("rowspan", None)
            row.append(cell)
        else:
            heads_group = last and last.tag == "th" and reach[last] > column and len(line) > 1
            source = cell or (last if heads_group else None)
            text = words(source) if source and len(source.text) <= _REPEATED_CHARACTERS else ""
            row.append(make(source.tag if source else "td", text))
        last = cell or last


def _span(cell: Element, name: str) -> int:
    value = cell.attr(name)
    match = value and _SPAN.match(value)
    return int(match[1]) if match else 1


def _to_blocks(table: Element, rows: list[Element], grid: list[list[Element]]) -> None:
    for row, cells in zip(rows, grid, strict=True):
        on_one_line = not row.select_one(BLOCKS + ", br")
        for cell in cells:
            cell.tag = "span" if on_one_line else "div"
            cell.append(Text(" "))
        row.tag = "div"
    for part in elements(table, "thead | tbody | tfoot | caption | colgroup"):
        part.tag = "div"
    table.tag = "div"


def _inline_code(pre: Element) -> None:
    """A cell has one line, so code there is a run of spans with breaks between."""
    lines = [line for line in pre.text.split("\n") if line.strip()]
    pre.tag = "p"
    pre.clear()
    for number, line in enumerate(lines):
        if number:
            pre.append(Element("cell-break"))
        indent = len(line) - len(line.lstrip(" "))
        pre.append(make("code", "\xa0" * indent + line[indent:]))
