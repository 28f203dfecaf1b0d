"""CSV and TSV. anydoc guesses at the separator, so they are first written again in a form that leaves no doubt."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from common import limits
from workers.extract.office.package import check_limit

_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?\r?\n')
_SEPARATORS = "\t;|,"  # Of two that fit equally well, the first wins, since a comma may be a decimal mark.
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 100, 100_000


def as_plain_csv(text: str) -> bytes:
    csv.field_size_limit(limits.BODY_BYTES)
    text = text.replace("\0", "")
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], hint[1]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:_SAMPLE_CHARACTERS], candidate))
    read = partial(_read, text, limits.DOCUMENT_CELLS + 1, delimiter=separator)
    try:
        widths = Counter(map(len, read(strict=separator == "\t")))
    except csv.Error:  # Most programs quote nothing in TSV, so a quotation mark there may be plain text.
        read = partial(read, quoting=csv.QUOTE_NONE)
        widths = Counter(map(len, read()))
    # Short rows are padded to the longest, so one long row multiplies the size of the output.
    check_limit("cells", widths.total() * max([1, *widths]), limits.DOCUMENT_CELLS)
    csv.writer(written := io.StringIO(), quoting=csv.QUOTE_ALL, lineterminator="\0").writerows(read())
    # A Markdown cell has one line anyway, and anydoc would guess from the lines inside a cell as from rows.
    return " ".join(written.getvalue().splitlines()).replace("\0", "\n").encode()


def _fit(sample: str, separator: str) -> float:
    """The share of rows that this separator divides into as many cells. A file of one column counts as CSV."""
    widths = Counter(map(len, _read(sample, _SAMPLE_ROWS, delimiter=separator)))
    undivided = widths[1] / 2 if separator == "," else 0
    return max([undivided, *(count for width, count in widths.items() if width > 1)]) / (widths.total() or 1)


def _read(text: str, most_rows: int, **dialect: Any) -> Iterator[list[str]]:
    return islice(csv.reader(io.StringIO(text, newline=""), **dialect), most_rows)
