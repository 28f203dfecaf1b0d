"""All terminal output. Control characters are replaced, so that a page's text cannot move the cursor or set colours."""

import contextlib
import functools
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import orjson

from common.controls import inert
from common.urls import mask

_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
_UNESCAPED_BY_JSON = re.compile(rb"\xc2[\x80-\x9f]")


def shown(text: str) -> str:
    """A message made safe to print, with secrets in URLs masked. A page's own text is not masked."""
    return _REORDERING.sub("", inert(mask(text)))


def one_line(text: object) -> str:
    return " ".join(str(text or "").split())


def as_json(value: Any) -> bytes:
    return _UNESCAPED_BY_JSON.sub(lambda found: b"\\u%04x" % found[0][1], orjson.dumps(value))


@functools.cache
def _stdout() -> BinaryIO:
    return open(1, "wb", closefd=False)  # Buffered even under PYTHONUNBUFFERED, where a write may be cut short.


def write(data: bytes) -> None:
    _stdout().write(data)
    _stdout().flush()


def write_text(text: str) -> None:
    write(inert(text).encode(errors="replace"))


def show(text: str) -> None:
    write_text(f"{shown(text)}\n")


def show_json(value: Any) -> None:
    write(as_json(value) + b"\n")


def show_table(rows: Iterable[Sequence[object]]) -> None:
    """Columns that line up. The last is never padded or cut, so URLs stay whole."""
    cells = [[shown(one_line(str(cell))) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    write_text("".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells))


def say(text: str) -> None:
    with contextlib.suppress(OSError):  # A closed standard error must not stop the results.
        print(shown(text), file=sys.stderr, flush=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
