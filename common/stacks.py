"""The local stacks of a data folder. Each has a folder of its own, which its supervisor keeps locked while it lives."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def is_alive(folder: Path) -> bool:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def folders(data_dir: Path) -> list[Path]:
    """Named `serve-…` or `private-…`. A private stack's name is that of its folder."""
    return sorted((data_dir / "stacks").glob("*-*"))


@contextmanager
def claim(data_dir: Path, kind: str) -> Iterator[Path]:
    """A new private folder, locked for the length of the block. An API that finds it unlocked deletes it."""
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    name = secrets.token_hex(4)
    draft = data_dir / "stacks" / name  # Locked first and renamed after, so that it never looks dead.
    draft.mkdir(mode=0o700, parents=True)
    descriptor = os.open(draft, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield draft.rename(draft.with_name(f"{kind}-{name}"))
    finally:
        os.close(descriptor)
