"""A job's records as one table, with a row for each thing, however many pages list it."""

import sqlite3
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from contextlib import closing
from hashlib import blake2b
from typing import Any

import orjson
from starlette.concurrency import run_in_threadpool

from api.exports.job import ExportedJob
from common.urls import folded
from models import Json
from models.errors import Precondition
from models.records import is_filled, rows_of

_BATCH = 2_000


def check_has_records(job: Json) -> None:
    request = job["request"]
    if not (request.get("fields") or request.get("extract") or "data" in request.get("formats", ())):
        message = f"This {job['kind']} has no records: run it with `fields`, with `extract` or with the format data"
        raise Precondition("no_records", message)


class Table:
    def __init__(self, export: ExportedJob) -> None:
        self._export = export
        request = export.job["request"]
        self._is_declared = not (request.get("fields") or request.get("extract"))
        names = list(request.get("fields") or _schema_fields((request.get("extract") or {}).get("schema") or {}))
        names += [name for name in export.job["summary"].get("records", {}).get("fields", ()) if name not in names]
        # The columns that come from the result, and not from the record.
        self._added = {} if self._is_declared and names else {"page_url" if "url" in names else "url": "url"}
        if request.get("since"):
            self._added["page_change" if "change" in names else "change"] = "change"
        self.columns = [*self._added, *names]

    async def batches(self) -> AsyncGenerator[list[Json]]:
        """The rows, in the order of their pages. Things that are known only from listings come last."""
        with closing(_Seen()) as seen:
            async for rows in self._export.each_batch(lambda results: list(self._rows(results, seen)), "ok"):
                yield rows
            listed = seen.only_listed()
            while rows := await run_in_threadpool(next, listed, []):
                yield rows

    def _rows(self, results: list[Json], seen: "_Seen") -> Iterator[Json]:
        for result in results:
            added = {column: result.get(name) for column, name in self._added.items()}
            records, on_this_page = rows_of(result), Counter[bytes]()
            for record, url in zip(records, result.get("record_urls") or [None] * len(records), strict=True):
                if not any(map(is_filled, record.values())):
                    continue
                if self._export.repeats or not (url or self._is_declared):
                    yield added | record
                elif self._is_declared:
                    yield from self._declared_row(added | record, url, result["url"], seen, on_this_page)
                else:  # Equal rows of one page are two things, so the second is compared with other pages' second.
                    on_this_page[key := _digest(url, record)] += 1
                    if seen.is_new(key + b"%d" % on_this_page[key]):
                        yield added | record

    @staticmethod
    def _declared_row(
        row: Json, url: str | None, page_url: str, seen: "_Seen", on_this_page: Counter[bytes]
    ) -> Iterator[Json]:
        """A thing's own page says the most about it, so what other pages say waits until the end."""
        kind, start, page = row["type"], row.get("start"), url and _page(url)
        by_page, by_name = _digest(kind, page, start), _digest(kind, row["name"], row.get("sku"), start)
        key = _digest(kind, page, row["name"], row.get("sku"), start, row.get("location"))
        on_this_page[key] += 1
        key += b"%d" % on_this_page[key]  # Variants may differ only in their price.
        if page == _page(page_url):
            seen.is_new(by_page)
            seen.is_new(by_name)
            if seen.is_new(key):
                yield row
        else:
            seen.hold(key, by_page if url else by_name, row)


class _Seen:
    """The rows that were given, and those that wait. They are kept in a temporary file, so that memory stays flat."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE given (key BLOB PRIMARY KEY) WITHOUT ROWID")
        self._db.execute("CREATE TABLE held (key BLOB UNIQUE, unless_given BLOB, filled INTEGER, row BLOB)")

    def is_new(self, key: bytes) -> bool:
        return bool(self._db.execute("INSERT OR IGNORE INTO given VALUES (?)", (key,)).rowcount)

    def hold(self, key: bytes, unless_given: bytes, row: Json) -> None:
        """Of several rows with one key, the fullest is kept."""
        self._db.execute(
            "INSERT INTO held VALUES (?, ?, ?, ?) ON CONFLICT (key) DO UPDATE "
            "SET filled = excluded.filled, row = excluded.row WHERE excluded.filled > filled",
            (key, unless_given, sum(map(is_filled, row.values())), orjson.dumps(row)),
        )

    def only_listed(self) -> Iterator[list[Json]]:
        cursor = self._db.execute("SELECT row FROM held WHERE unless_given NOT IN given ORDER BY rowid")
        while rows := cursor.fetchmany(_BATCH):
            yield [orjson.loads(row) for (row,) in rows]

    def close(self) -> None:
        self._db.close()


def _schema_fields(schema: Json) -> list[str]:
    """The properties of one row. Those that the schema keeps behind a `$ref` come from the job's summary instead."""
    properties = schema.get("properties", {})
    inner = next(iter(properties.values())) if len(properties) == 1 else schema
    if isinstance(inner, dict) and isinstance(items := inner.get("items"), dict):
        return list(items.get("properties", ()))
    return list(properties) if len(properties) > 1 else []


def _page(url: str) -> str:
    return folded(url.partition("#")[0])


def _digest(*values: Any) -> bytes:
    return blake2b(orjson.dumps(values), digest_size=16).digest()
