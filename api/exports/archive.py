"""A zip of the Markdown tree. Whatever grows with the job is kept in temporary files, so that memory does not."""

import sqlite3
import struct
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from functools import lru_cache
from typing import IO

import orjson
from isal import isal_zlib  # Several times as fast as zlib.
from starlette.concurrency import run_in_threadpool

from api.exports.job import ExportedJob
from common.compression import compress, decompress
from common.markdown.passages import text_of
from common.markdown.tree import Tree, file_text, front_matter, screenshot_file
from models import Json

_FULL = 0xFFFF_FFFF  # In a 32-bit field, this means that the value is in the Zip64 record.
_NAMES_IN_MEMORY = 200_000  # About 50 MiB. A page takes two.


async def markdown_tree(export: ExportedJob) -> AsyncIterator[bytes]:
    """A page may link to a later one, so its text waits in a spool file until every page has its path."""
    with closing(_Names()) as names, tempfile.TemporaryFile() as directory, tempfile.TemporaryFile() as spool:
        tree, archive = Tree(export.job["request"], names), Zip(directory)
        lookup = lru_cache(maxsize=2_000)(tree.find)
        batch_sizes: list[int] = []

        def spool_batch(results: list[Json]) -> bytes:
            """Returns the entries of the screenshots, which need not wait."""
            pages, screenshots = [], []
            for result in results:
                tree.note(result)
                if path := tree.path(result):
                    pages.append((path, front_matter(result), text_of(result)))
                    if screenshot := screenshot_file(result, path):
                        screenshots.append(archive.add(*screenshot))
            batch_sizes.append(spool.write(compress(orjson.dumps(pages))))
            return b"".join(screenshots)

        def write_batch(size: int) -> bytes:
            return b"".join(
                archive.add(path, file_text(path, head, markdown, lookup).encode())
                for path, head, markdown in orjson.loads(decompress(spool.read(size)))
            )

        async for data in export.each_batch(spool_batch, outcome=None):
            yield data
        spool.seek(0)
        for size in batch_sizes:
            yield await run_in_threadpool(write_batch, size)
        for data in archive.end():
            yield data


class _Names:
    """The file names that a `Tree` has given out: a dict that overflows into a temporary database."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE names (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID")

    def get(self, key: str) -> str | None:
        if key in self._first or not self._db.total_changes:
            return self._first.get(key)
        row = self._db.execute("SELECT value FROM names WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else None

    def setdefault(self, key: str, value: str) -> str:
        if key in self._first or len(self._first) < _NAMES_IN_MEMORY:
            return self._first.setdefault(key, value)
        is_new = self._db.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (key, value)).rowcount
        return value if is_new else self.get(key) or ""

    def close(self) -> None:
        self._db.close()


class Zip:
    """Writes a zip from front to back. `zipfile` would keep an object for each entry until the end."""

    def __init__(self, directory: IO[bytes], offset: int = 0) -> None:
        self._directory, self._offset, self._count = directory, offset, 0
        year, month, day, hour, minute, second = time.localtime()[:6]
        self._stamp = hour << 11 | minute << 5 | second // 2, (year - 1980) << 9 | month << 5 | day

    def add(self, path: str, data: bytes) -> bytes:
        name, packed = path.encode(), isal_zlib.compress(data, 1, wbits=-15)
        far = struct.pack("<HHQ", 1, 8, self._offset) if self._offset >= _FULL else b""
        # The version needed, the flag for UTF-8 names, and deflate.
        shared = struct.pack("<HHH", 45 if far else 20, 0x800, 8)
        shared += struct.pack("<HHIIIH", *self._stamp, isal_zlib.crc32(data), len(packed), len(data), len(name))
        place = struct.pack("<HHHHII", len(far), 0, 0, 0, 0o100644 << 16, min(self._offset, _FULL))
        self._directory.write(b"PK\1\2\x2d\3" + shared + place + name + far)  # Made on Unix, to version 4.5.
        entry = b"PK\3\4" + shared + b"\0\0" + name + packed
        self._offset, self._count = self._offset + len(entry), self._count + 1
        return entry

    def end(self) -> Iterator[bytes]:
        size, count, start = self._directory.tell(), self._count, self._offset
        self._directory.seek(0)
        while data := self._directory.read(1 << 18):
            yield data
        if count >= 0xFFFF or max(size, start) >= _FULL:
            yield b"PK\6\6" + struct.pack("<QHHIIQQQQ", 44, 45, 45, 0, 0, count, count, size, start)
            yield b"PK\6\7" + struct.pack("<IQI", 0, start + size, 1)
        count = min(count, 0xFFFF)
        yield b"PK\5\6" + struct.pack("<HHHHIIH", 0, 0, count, count, min(size, _FULL), min(start, _FULL), 0)
