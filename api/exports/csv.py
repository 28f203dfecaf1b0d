"""A job's records as CSV that spreadsheets open rightly, or as lines of JSON."""

import codecs
import csv
import io
import re
from collections.abc import AsyncIterator, Iterable
from typing import Any

import orjson
from starlette.concurrency import run_in_threadpool

from api.exports.job import ExportedJob
from api.exports.table import Table
from api.exports.texts import json_line
from models import Json

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_CELL_UNITS = 32_767  # Excel breaks a longer cell over several rows. It counts in UTF-16.
_CUT = "… [cut]"


async def records_csv(export: ExportedJob) -> AsyncIterator[bytes]:
    table = Table(export)

    def write(rows: list[Json]) -> bytes:
        return _lines(map(row.get, table.columns) for row in rows)

    yield codecs.BOM_UTF8 + _lines([table.columns])  # Without the mark, Excel reads UTF-8 as a legacy encoding.
    async for rows in table.batches():
        yield await run_in_threadpool(write, rows)


async def records_jsonl(export: ExportedJob) -> AsyncIterator[bytes]:
    async for rows in Table(export).batches():
        yield await run_in_threadpool(b"".join, map(json_line, rows))


def _lines(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    if value is None or type(value) in (int, float):
        return value
    text = value if isinstance(value, str) else _as_text(value)
    if not text.isprintable():
        text = _CONTROL.sub("", text)
    if _FORMULA.match(text):
        text = f"'{text}"
    if len(text) > _CELL_UNITS // 2 and len(units := text.encode("utf-16-le")) > 2 * _CELL_UNITS:
        text = units[: 2 * (_CELL_UNITS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
    return text


def _as_text(value: Any) -> str:
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return "; ".join(item if isinstance(item, str) else _as_text(item) for item in value)
    return orjson.dumps(value).decode()
