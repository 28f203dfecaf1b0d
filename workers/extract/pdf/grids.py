"""Ruled tables: the lines that a page draws, and the text in the cells between them."""

import ctypes
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from turbohtml import Element

from workers.extract.pdf.lines import Box, Line, Span
from workers.extract.pdf.tables import table_of

_THIN = 3.0  # Points. Also how far apart two rules may be and still count as one, or as touching.
_DRAWING = 20_000  # A page with more objects than this is a map or a chart.
_SEGMENTS = 1_000
_CELL_CHARACTERS = 2_000  # A box that holds more frames a page's text.


@dataclass
class Grid:
    horizontal: list[Box]
    vertical: list[Box]
    box: Box


def grids_of(page: pdfium.PdfPage) -> list[Grid]:
    rules = list(_rules(page))
    upright = [rule for rule in rules if rule.top - rule.bottom > _THIN]
    if not upright:
        return []
    level = (rule for rule in rules if rule.right - rule.left > _THIN)
    grids = [Grid([rule], [], rule) for rule in _merged(level)]
    for rule in map(_flipped, _merged(map(_flipped, upright))):
        touched = [grid for grid in grids if _touch(grid.box, rule)]
        if touched:
            grids = [grid for grid in grids if not _touch(grid.box, rule)]
            lefts, bottoms, rights, tops = zip(rule, *(grid.box for grid in touched), strict=True)
            horizontal = [line for grid in touched for line in grid.horizontal]
            vertical = [rule, *(line for grid in touched for line in grid.vertical)]
            grids.append(Grid(horizontal, vertical, Box(min(lefts), min(bottoms), max(rights), max(tops))))
    return [grid for grid in grids if grid.vertical and min(map(len, _edges(grid))) > 2]


def with_ruled_tables(lines: list[Line], grids: list[Grid]) -> list[Line]:
    """The page's lines, with one in place of those in each grid."""
    for grid in grids:
        left, bottom, right, top = grid.box
        is_inside = [
            not line.table and bottom < line.baseline < top and left - _THIN < line.left < right for line in lines
        ]
        inside = [line for line, taken in zip(lines, is_inside, strict=True) if taken]
        if inside and (table := _table(grid, inside)):
            lines = [line for line, taken in zip(lines, is_inside, strict=True) if not taken]
            lines.insert(is_inside.index(True), replace(inside[0], table=table))
    return lines


def _table(grid: Grid, lines: list[Line]) -> Element | None:
    xs, ys = _edges(grid)
    rules_at: defaultdict[int, list[Box]] = defaultdict(list)
    for rule in grid.horizontal:
        rules_at[bisect_right(ys, rule.top) - 1].append(rule)
    bands: defaultdict[int, list[tuple[int, int, Span]]] = defaultdict(list)
    for line in lines:
        for span in line.spans:
            column = min(max(bisect_right(xs, span.left + _THIN), 1), len(xs) - 1) - 1
            band, middle = bisect_right(ys, line.baseline), (xs[column] + xs[column + 1]) / 2
            # The text of a cell that spans rows goes into the first of them.
            while band < len(ys) - 1 and not any(rule.left < middle < rule.right for rule in rules_at[band]):
                band += 1
            bands[band].append((-round(line.baseline / _THIN), column, span))
    rows: list[list[list[Span]]] = []
    for band in sorted(bands, reverse=True):
        for placed in _rows(sorted(bands[band]), len(bands)):
            rows.append([[] for _ in xs[1:]])
            for _, column, span in placed:
                rows[-1][column].append(span)
    rows = [list(row) for row in zip(*filter(any, zip(*rows, strict=True)), strict=True)]  # Without empty columns.
    sizes = [sum(len(span.text) for span in cell) for row in rows for cell in row]
    if len(rows) < 2 or len(rows[0]) < 2 or max(sizes) > _CELL_CHARACTERS or sizes.count(0) > 0.7 * len(sizes):
        return None
    return table_of(rows, has_header=max(lines, key=lambda line: line.baseline).bold)


def _rows(band: list[tuple[int, int, Span]], bands: int) -> list[list[tuple[int, int, Span]]]:
    """The text between two rules is one row, unless the table rules off only its header and its total."""
    levels: defaultdict[int, list[tuple[int, int, Span]]] = defaultdict(list)
    for placed in band:
        levels[placed[0]].append(placed)
    rows = list(levels.values())
    has_few_rules = bands == 2 or (bands == 3 and len(rows) > 2)
    return rows if has_few_rules and all(row[0][1] == 0 < row[-1][1] for row in rows) else [band]


def _edges(grid: Grid) -> tuple[list[float], list[float]]:
    """Where columns and rows begin and end, in rising order."""
    xs = sorted([grid.box.left, grid.box.right, *(rule.left for rule in grid.vertical)])
    ys = sorted([grid.box.bottom, grid.box.top, *(rule.bottom for rule in grid.horizontal)])
    return _distinct(xs), _distinct(ys)


def _distinct(places: list[float]) -> list[float]:
    return [places[0], *(place for before, place in pairwise(places) if place - before > _THIN)]


def _touch(one: Box, other: Box) -> bool:
    across = one.left - _THIN < other.right and other.left - _THIN < one.right
    return across and one.bottom - _THIN < other.top and other.bottom - _THIN < one.top


def _flipped(box: Box) -> Box:
    return Box(box.bottom, box.left, box.top, box.right)


def _merged(rules: Iterable[Box]) -> list[Box]:
    """Horizontal rules, with those that continue each other as one. Many programs draw each cell's border apart."""
    merged: list[Box] = []
    for rule in sorted(rules, key=lambda rule: (round(rule.bottom), rule.left)):
        if merged and _touch(merged[-1], rule):
            merged[-1] = merged[-1]._replace(
                left=min(merged[-1].left, rule.left), right=max(merged[-1].right, rule.right)
            )
        else:
            merged.append(rule)
    return merged


def _rules(page: pdfium.PdfPage) -> Iterator[Box]:
    """Thin shapes, and the level and upright strokes of larger ones."""
    count, handle = raw.FPDFPage_CountObjects(page), page.raw
    sides = [ctypes.c_float() for _ in range(4)]
    fill, is_stroked = ctypes.c_int(), ctypes.c_int()
    for number in range(count if count < _DRAWING else 0):
        path = raw.FPDFPage_GetObject(handle, number)
        if raw.FPDFPageObj_GetType(path) == raw.FPDF_PAGEOBJ_PATH and raw.FPDFPageObj_GetBounds(path, *sides):
            box = Box(*(side.value for side in sides))
            if _is_thin(box):
                yield box
            elif raw.FPDFPath_GetDrawMode(path, fill, is_stroked) and is_stroked.value:
                yield from filter(_is_thin, _strokes(path))


def _strokes(path: object) -> Iterator[Box]:
    placed, x, y = raw.FS_MATRIX(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPageObj_GetMatrix(path, placed)
    matrix, last = pdfium.PdfMatrix.from_raw(placed), (0.0, 0.0)
    for number in range(min(raw.FPDFPath_CountSegments(path), _SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(path, number)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point = matrix.on_point(x.value, y.value)
        if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO:
            (left, right), (bottom, top) = map(sorted, zip(last, point, strict=True))
            yield Box(left, bottom, right, top)
        last = point


def _is_thin(box: Box) -> bool:
    return min(box.right - box.left, box.top - box.bottom) <= _THIN
