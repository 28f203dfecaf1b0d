"""Results as a tree of Markdown files. Nothing is written outside the folder, even through symbolic links."""

import contextlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from cli.client import Json
from cli.output.sinks import Sink
from cli.output.terminal import as_json, count, say
from common.markdown.tree import Target, Tree, relink, screenshot_file
from models.errors import Invalid, Precondition

_URL_LIST = PurePosixPath("urls.txt")
# Other formats lie beside a page's file, as in `index.md.html`.
_BESIDE = {"text": ".txt", "html": ".html", "raw_html": ".raw.html", "links": ".links.txt", "diff": ".diff"}
_END_OF_FRONT_MATTER = "\n---\n\n"


class Folder(Sink):
    def __init__(self, root: Path, quiet: bool = False) -> None:
        self._root, self._quiet = root.expanduser(), quiet
        try:
            self._root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise Invalid("invalid_request", f"-o: {root} cannot be a folder: {reason}") from None
        if not os.access(self._root, os.W_OK | os.X_OK):
            raise Invalid("invalid_request", f"-o: {root} is not writable")
        self._tree = Tree({})
        self._pages = 0
        self._unresolved: list[PurePosixPath] = []  # Files that link to a page which may still come.
        self._urls: list[str] = []

    def begin(self, job: Json) -> None:
        self._is_map = job["kind"] == "map"
        if not self._pages:  # Several questions share one tree.
            self._tree = Tree(job["request"])

    def add(self, results: list[Json]) -> None:
        for result in results:
            self._tree.note(result)
        for result in results:
            if result["outcome"] == "ok" and self._is_map:
                self._urls.append(result["url"])
            elif result["outcome"] == "ok":
                self._add_page(result)

    def _add_page(self, result: Json) -> None:
        has_unresolved_links = False

        def lookup(url: str) -> Target | None:
            nonlocal has_unresolved_links
            target = self._tree.find(url)
            has_unresolved_links |= target is None
            return target

        self._pages += 1
        if not (file := self._tree.file(result, lookup)):
            return
        path, text = PurePosixPath(file[0]), file[1]
        self._write(path, text.encode())
        if has_unresolved_links:
            self._unresolved.append(path)
        for name, suffix in _BESIDE.items():
            if value := result.get(name):
                self._write(PurePosixPath(f"{path}{suffix}"), (value if name != "links" else _lines(value)).encode())
        for name in ("records", "data", "summary"):
            if value := result.get(name):
                self._write(PurePosixPath(f"{path}.{name}.json"), as_json(value) + b"\n")
        if screenshot := screenshot_file(result, str(path)):
            self._write(PurePosixPath(screenshot[0]), screenshot[1])

    def close(self) -> None:
        for path in self._unresolved:
            head, mark, body = (self._root / path).read_bytes().decode().partition(_END_OF_FRONT_MATTER)
            if (linked := relink(body, str(path), self._tree.find)) != body:
                self._write(path, f"{head}{mark}{linked}".encode())
        if self._urls:
            self._write(_URL_LIST, _lines(self._urls).encode())
        if (self._pages or self._urls) and not self._quiet:
            say(
                f"Wrote {self._root / _URL_LIST}"
                if self._urls
                else f"Wrote {count(self._pages, 'page')} to {self._root}/"
            )

    def _write(self, path: PurePosixPath, data: bytes) -> None:
        try:
            with self._parent_of(path) as parent, replacing(path.name, parent) as file:
                file.write(data)
        except OSError as error:
            link = next((folder for folder in path.parents[:-1] if (self._root / folder).is_symlink()), None)
            reason = f"{self._root / link} is a link, which may lead out of the folder" if link else error.strerror
            raise Precondition("cannot_write", f"Cannot write {self._root / path}: {reason}") from None

    @contextmanager
    def _parent_of(self, path: PurePosixPath) -> Iterator[int]:
        with ExitStack() as opened:
            folder = os.open(self._root, os.O_RDONLY | os.O_DIRECTORY)
            opened.callback(os.close, folder)
            for name in path.parts[:-1]:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
                folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
                opened.callback(os.close, folder)
            yield folder


@contextmanager
def replacing(path: str, folder: int | None = None) -> Iterator[BinaryIO]:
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


def _lines(urls: list[str]) -> str:
    return "".join(f"{url}\n" for url in urls)
