"""Writing output: a single file, or the files of a folder. No file is ever seen half written."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from models.errors import Invalid, Precondition


def check_writable(path: Path) -> None:
    """Raise now if `save` would fail, before a job has run in vain."""
    path = path.expanduser()
    if os.path.isdir(path) or not (_is_device(path) or os.access(path.parent, os.W_OK | os.X_OK)):  # noqa: PTH112
        raise Invalid("invalid_request", f"-o: {path} is not a file that can be written, in a folder that exists")


def save(path: Path, chunks: Iterable[bytes]) -> None:
    """Write to a device or a pipe, or else replace the file, keeping its permissions."""
    path = path.expanduser()
    with path.open("wb") if _is_device(path) else _replacing(str(path.resolve())) as file:
        if path.is_file():
            os.fchmod(file.fileno(), path.stat().st_mode & 0o777)
        file.writelines(chunks)


def _is_device(path: Path) -> bool:
    return os.access(path, os.W_OK) and not path.is_file()


class Files:
    """Paths are relative to `root`, with slashes. Nothing outside it is touched, even through symbolic links."""

    def __init__(self, root: Path) -> None:
        self.root = root.expanduser()
        try:
            self.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise Invalid("invalid_request", f"-o: {root} cannot be a folder: {reason}") from None
        if not os.access(self.root, os.W_OK | os.X_OK):
            raise Invalid("invalid_request", f"-o: {root} is not writable")

    def read(self, path: str) -> bytes | None:
        """None if there is no such file, or it is a link."""
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        try:
            with self._parent_of(path) as (parent, name), os.fdopen(os.open(name, flags, dir_fd=parent), "rb") as file:
                return file.read()
        except OSError:
            return None

    def write(self, path: str, data: bytes) -> None:
        with self._changing(path) as (parent, name), _replacing(name, parent) as file:
            file.write(data)

    def append(self, path: str, data: bytes) -> None:
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
        with (
            self._changing(path) as (parent, name),
            os.fdopen(os.open(name, flags, 0o666, dir_fd=parent), "wb") as file,
        ):
            file.write(data)

    def remove(self, path: str) -> None:
        """Remove a file, and the folders that this leaves empty."""
        with self._changing(path) as (parent, name), contextlib.suppress(FileNotFoundError):
            os.unlink(name, dir_fd=parent)
        with contextlib.suppress(OSError):
            for folder in PurePosixPath(path).parents[:-1]:
                with self._parent_of(str(folder)) as (parent, name):
                    os.rmdir(name, dir_fd=parent)

    @contextmanager
    def _changing(self, path: str) -> Iterator[tuple[int, str]]:
        try:
            with self._parent_of(path, create=True) as place:
                yield place
        except OSError as error:
            folders = (self.root / folder for folder in PurePosixPath(path).parents[:-1])
            link = next((folder for folder in folders if folder.is_symlink()), None)
            reason = f"{link} is a link, which may lead out of the folder" if link else error.strerror
            raise Precondition("cannot_write", f"Cannot write {self.root / path}: {reason}") from None

    @contextmanager
    def _parent_of(self, path: str, *, create: bool = False) -> Iterator[tuple[int, str]]:
        """The descriptor of the folder that holds `path`, and its name there."""
        *folders, last = path.split("/")
        with ExitStack() as opened:
            folder = os.open(self.root, os.O_RDONLY | os.O_DIRECTORY)
            opened.callback(os.close, folder)
            for name in folders:
                if create:
                    with contextlib.suppress(FileExistsError):
                        os.mkdir(name, dir_fd=folder)
                folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
                opened.callback(os.close, folder)
            yield folder, last


@contextmanager
def _replacing(path: str, folder: int | None = None) -> Iterator[BinaryIO]:
    """A file that takes the name `path` once it is whole. A symbolic link of that name is replaced, not followed."""
    draft = str(PurePosixPath(path).with_name(f".longline-{os.urandom(6).hex()}"))
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder), "wb") as file:
            yield file
        os.replace(draft, path, src_dir_fd=folder, dst_dir_fd=folder)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft, dir_fd=folder)
        raise
