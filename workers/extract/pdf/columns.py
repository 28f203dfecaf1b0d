"""Reading order. A PDF's own order is kept, except where it draws columns of prose row by row."""

from dataclasses import replace
from itertools import groupby, pairwise

from workers.extract.pdf.lines import COLUMN_GAP, RAISED, Line, Span

_PROSE_WORDS = 4
_PROSE_LINES = 3


def in_reading_order(lines: list[Line]) -> list[Line]:
    return _by_column(_rejoined(lines))


def _rejoined(page: list[Line]) -> list[Line]:
    """pdfium may start a new line in mid-row: at a raised or lowered sign, or at a cell of one character."""
    lines = page[:1]
    for line in page[1:]:
        last = lines[-1]
        size, gap = max(last.size, line.size), line.left - last.right
        if last.table or line.table or abs(last.baseline - line.baseline) > 0.5 * size or gap < -0.6 * size:
            lines.append(line)
            continue
        if gap < 0.15 * size and line.baseline > last.baseline + 0.2 * size and RAISED.keys() >= set(line.text):
            line = line.with_spans(
                [span._replace(text="".join(map(RAISED.__getitem__, span.text))) for span in line.spans]
            )
        spans = last.spans + line.spans
        if gap < COLUMN_GAP * size:
            touching = last.spans[-1].joined(line.spans[0], " " if gap > 0.15 * size else "")
            spans = [*last.spans[:-1], touching, *line.spans[1:]]
        main = max(last, line, key=lambda part: (part.size if len(part.text) > 1 else 0, len(part.text)))
        lines[-1] = replace(main.with_spans(spans), monospaced=last.monospaced and line.monospaced)
    return lines


def _by_column(lines: list[Line]) -> list[Line]:
    starts = sorted(line.spans[1].left for line in lines if len(line.spans) > 1 and all(map(_is_wordy, line.spans[:2])))
    if len(starts) < _PROSE_LINES:
        return lines
    gutter = starts[len(starts) // 4] - 2  # Low in the range, since the first lines of paragraphs are indented.
    ordered: list[Line] = []
    for crosses, group in groupby(lines, lambda line: _crosses(line, gutter)):
        band = list(group)
        left = [line.with_spans(spans) for line in band if (spans := [s for s in line.spans if s.left < gutter])]
        right = [line.with_spans(spans) for line in band if (spans := [s for s in line.spans if s.left >= gutter])]
        is_prose = not crosses and _is_prose(left) and _is_prose(right)
        ordered += left + _by_column(right) if is_prose else band
    return ordered


def _crosses(line: Line, gutter: float) -> bool:
    return bool(line.table) or any(span.left < gutter < span.right for span in line.spans)


def _is_wordy(span: Span) -> bool:
    return span.text.count(" ") + 1 >= _PROSE_WORDS


def _is_prose(column: list[Line]) -> bool:
    """Whether most lines fill the column and run on into the next one, as the cells of a table do not."""
    spans = [line.spans[0] for line in column if not line.monospaced]
    if len(spans) < _PROSE_LINES:
        return False
    width = max(span.right - span.left for span in spans)
    run_on = sum(
        _is_wordy(span) and span.right - span.left > 0.7 * width and following.text[0].islower()
        for span, following in pairwise(spans)
    )
    return 2 * run_on >= len(spans)
