"""Which files of an output folder Longline wrote, for which page, and with what content.

Each host's folder has its own list, `.longline.jsonl`. Lines are appended as files are written, so that a command
that is killed forgets little. The last line for a path counts.
"""

import contextlib
import re
from collections import defaultdict
from hashlib import sha256
from typing import NamedTuple

import orjson

from cli.output.files import Files

_NAME = ".longline.jsonl"
_FETCHED_AT = re.compile(rb"\nfetched_at: .*")


class Written(NamedTuple):
    path: str
    url: str
    requested_url: str
    source: str  # Equal for jobs that ask for the same pages. Several crawls may share a folder.
    digest: str


def digest(data: bytes) -> str:
    """Of a file's content, apart from the time at which its page was fetched."""
    return sha256(_FETCHED_AT.sub(b"", data, count=1)).hexdigest()[:32]


class Manifest:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._unsaved: defaultdict[str, list[Written]] = defaultdict(list)
        self._dropped: set[str] = set()
        self._touched: set[str] = set()

    def load(self) -> dict[str, Written]:
        """By path, for all hosts."""
        hosts = (found.parent.name for found in self._files.root.glob(f"*/{_NAME}"))
        return {path: entry for host in hosts for path, entry in self._read(host).items()}

    def add(self, entry: Written) -> None:
        self._unsaved[_host_of(entry.path)].append(entry)

    def drop(self, path: str) -> None:
        self._dropped.add(path)
        self._touched.add(_host_of(path))

    def save(self) -> None:
        while self._unsaved:
            host, entries = self._unsaved.popitem()
            self._files.append(f"{host}/{_NAME}", b"\n" + _lines(entries))  # The last line may have been cut off.
            self._touched.add(host)

    def close(self) -> None:
        """Save, and leave one line for each file."""
        self.save()
        for host in self._touched:
            if entries := sorted(entry for path, entry in self._read(host).items() if path not in self._dropped):
                self._files.write(f"{host}/{_NAME}", _lines(entries))
            else:
                self._files.remove(f"{host}/{_NAME}")

    def _read(self, host: str) -> dict[str, Written]:
        entries = {}
        for line in (self._files.read(f"{host}/{_NAME}") or b"").splitlines():
            with contextlib.suppress(ValueError, TypeError):
                entry = Written(*map(str, orjson.loads(line)))
                # The folder may have come from someone else, so a listed path is not trusted.
                if _host_of(entry.path) == host and ".." not in entry.path.split("/") and "\0" not in entry.path:
                    entries[entry.path] = entry
        return entries


def _host_of(path: str) -> str:
    return path.partition("/")[0]


def _lines(entries: list[Written]) -> bytes:
    return b"".join(orjson.dumps(list(entry), option=orjson.OPT_APPEND_NEWLINE) for entry in entries)
