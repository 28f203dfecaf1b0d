"""A zip of the Markdown tree. What grows with the job, the names and the zip's directory, waits in temporary files."""

import sqlite3
import struct
import tempfile
import time
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from functools import lru_cache
from typing import IO

from api.exports.job import ExportedJob
from api.service import Json
from common.markdown.tree import Tree

_FULL = 0xFFFF_FFFF  # In a 32-bit field: look in the Zip64 record.


async def markdown_tree(export: ExportedJob) -> AsyncIterator[bytes]:
    """Two passes, as a page may link to a later one."""
    with closing(_Names()) as names, tempfile.TemporaryFile() as directory:
        tree, archive, last = Tree(export.job["request"], names), Zip(directory), 0
        lookup = lru_cache(maxsize=2_000)(tree.find)

        def note(result: Json) -> bytes:
            nonlocal last
            tree.note(result)
            last = result["seq"]
            return b""

        def write(result: Json) -> bytes:
            if result["seq"] > last or not (file := tree.file(result, lookup)):  # A running job has more by now.
                return b""
            path, text = file
            return archive.add(path, text.encode())

        async for _ in export.each(note, outcome=None):
            pass
        async for data in export.each(write):
            yield data
        for data in archive.end():
            yield data


class _Names:
    """A tree's memory, in a database that vanishes when it is closed."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE names (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID")

    def get(self, key: str) -> str | None:
        row = self._db.execute("SELECT value FROM names WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else None

    def setdefault(self, key: str, value: str) -> str:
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
        name, packed = path.encode(), zlib.compress(data, 3, wbits=-15)
        far = struct.pack("<HHQ", 1, 8, self._offset) if self._offset >= _FULL else b""
        # The version needed, the flag for UTF-8 names, and deflate.
        shared = struct.pack("<HHH", 45 if far else 20, 0x800, 8)
        shared += struct.pack("<HHIIIH", *self._stamp, zlib.crc32(data), len(packed), len(data), len(name))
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
