"""Notices a process that has stopped running while it holds SQLite's only write lock, and so stalls all others."""

import fcntl
import struct
import sys
import time
from collections.abc import Collection
from pathlib import Path

import psutil

_SECONDS = 4
_WRITE_LOCK = 120  # The byte of the -shm file that a writer locks: https://sqlite.org/walformat.html
_FLOCK = struct.Struct("hhqqi4x")  # Linux's `struct flock`.


class FrozenWriter:
    def __init__(self, database: Path | None) -> None:
        self._index = Path(f"{database}-shm") if database and sys.platform == "linux" else None
        self._seen: tuple[int, float] | None = None
        self._since = 0.0

    def among(self, pids: Collection[int]) -> int | None:
        """The frozen one of `pids`, if any: it holds the lock and uses no CPU. Call this about once a second."""
        pid = self._holder()
        seen = (pid, sum(psutil.Process(pid).cpu_times()[:2])) if pid and pid in pids else None
        if seen != self._seen:
            self._seen, self._since = seen, time.monotonic()
        return pid if seen and time.monotonic() - self._since >= _SECONDS else None

    def _holder(self) -> int | None:
        if not self._index:
            return None
        try:
            with self._index.open("rb") as index:
                answer = fcntl.fcntl(index, fcntl.F_GETLK, _FLOCK.pack(fcntl.F_WRLCK, 0, _WRITE_LOCK, 1, 0))
        except OSError:
            return None
        kind, *_, pid = _FLOCK.unpack(answer)
        return pid if kind == fcntl.F_WRLCK else None
