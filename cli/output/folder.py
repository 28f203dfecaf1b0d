"""Results as a tree of Markdown files. A job with `since` brings an existing tree up to date."""

from collections.abc import Iterator
from pathlib import Path

import orjson

from cli.client import Json
from cli.output.files import Files
from cli.output.manifest import Manifest, Written, digest
from cli.output.refresh import Refresh
from cli.output.sinks import Sink
from cli.output.terminal import as_json, count, say
from common.markdown.tree import Lookup, Target, Tree, relink, screenshot_file

_URL_LIST = "urls.txt"
# Other formats lie beside a page's file, as in `index.md.html`.
_BESIDE = {"text": ".txt", "html": ".html", "raw_html": ".raw.html", "links": ".links.txt"}
_END_OF_FRONT_MATTER = "\n---\n\n"
# The fields that decide which pages a job reads.
_SELECTING = ("url", "urls", "scope", "include", "exclude", "max_depth", "external", "sitemap")
_SAVE_EVERY = 200  # Pages.


class Folder(Sink):
    def __init__(self, root: Path, quiet: bool = False) -> None:
        self._files, self._quiet = Files(root), quiet
        self._manifest, self._tree = Manifest(self._files), Tree({})
        self._refresh: Refresh | None = None
        self._pages = self._removed = 0
        self._unresolved: list[Written] = []  # Files that link to a page which may still come.
        self._urls: dict[str, None] = {}  # A map's, in order.
        self._saved: set[str] = set()  # The URLs of the pages that this command has written.

    def begin(self, job: Json) -> None:
        request = self._request = job["request"]
        self._is_map, self._has_manifest = job["kind"] == "map", job["kind"] in ("crawl", "scrape")
        self._source = digest(orjson.dumps([request.get(name) for name in _SELECTING]))[:12]
        if not self._pages:  # Several questions share one tree.
            self._tree = Tree(request)
        if self._has_manifest and request.get("since"):
            self._refresh = Refresh(self._manifest.load(), self._source)
            self.waits_for_end = True

    def add(self, results: list[Json]) -> None:
        if self._refresh:
            return self._refresh.add(results)
        if any(result.get("duplicate_of") and result["url"] in self._saved for result in results):
            return self._write_again_at_end()
        for result in results:
            self._tree.note(result)
        for result in results:
            if self._is_map and result["outcome"] == "ok":
                self._urls[result["url"]] = None
            elif self._is_map and result.get("duplicate_of"):
                self._urls.pop(result["url"], None)
            elif result["outcome"] == "ok":
                self._add_page(result)
        self._manifest.save()

    def _write_again_at_end(self) -> None:
        """A page that was written has turned out to be a copy. Its file must go, and the links to it must change."""
        written = {path: entry for path, entry in self._manifest.load().items() if entry.url in self._saved}
        self._refresh, self.waits_for_end = Refresh(written, self._source), True
        self._tree, self._unresolved = Tree(self._request), []

    def _add_page(self, result: Json) -> None:
        has_unresolved_links = False

        def lookup(url: str) -> Target | None:
            nonlocal has_unresolved_links
            target = self._tree.find(url)
            has_unresolved_links |= target is None
            return target

        self._pages += 1
        self._saved.add(result["url"])
        for entry, data in self._files_of(result, lookup):
            self._write(entry, data)
            if has_unresolved_links and entry.path.endswith(".md"):
                self._unresolved.append(entry)

    def _files_of(self, result: Json, lookup: Lookup) -> Iterator[tuple[Written, bytes]]:
        if not (file := self._tree.file(result, lookup)):
            return
        path, text = file
        files = {path: text.encode()}
        for name, suffix in _BESIDE.items():
            if value := result.get(name):
                files[f"{path}{suffix}"] = (value if name != "links" else _lines(value)).encode()
        for name in ("records", "data", "summary"):
            if value := result.get(name):
                files[f"{path}.{name}.json"] = as_json(value) + b"\n"
        files.update(filter(None, [screenshot_file(result, path)]))
        url, asked = result["url"], result.get("requested_url") or result["url"]
        for path, data in files.items():
            yield Written(path, url, asked, self._source, digest(data)), data

    def end(self, job: Json) -> None:
        if refresh := self._refresh:
            refresh.place(self._tree, job)
            stale = dict(refresh.written)
            for number, result in enumerate(refresh.results(), 1):
                self._update(result, stale)
                if number % _SAVE_EVERY == 0:
                    self._manifest.save()
            for entry in stale.values():
                if refresh.is_obsolete(entry, job):
                    self._remove(entry)
            refresh.close()
            if not self._request.get("since"):  # It was written again, which is not worth a word.
                self._refresh, self._pages = None, job["counts"]["ok"]

    def _update(self, result: Json, stale: dict[str, Written]) -> None:
        """Write those of a page's files that differ from what was written before, and take them out of `stale`."""
        for entry, data in self._files_of(result, self._tree.find):
            before = stale.pop(entry.path, None)
            if not (before and before.digest == entry.digest and (self._files.root / entry.path).exists()):
                self._write(entry, data)
                self._pages += entry.path.endswith(".md")
            elif before != entry:
                self._manifest.add(entry)

    def _remove(self, entry: Written) -> None:
        self._manifest.drop(entry.path)
        if (data := self._files.read(entry.path)) is None:
            return
        if digest(data) == entry.digest:
            self._files.remove(entry.path)
            self._removed += entry.path.endswith(".md")
        else:
            say(f"Kept {self._files.root / entry.path}: its page is gone, but the file has been edited")

    def close(self) -> None:
        for entry in self._unresolved:
            head, mark, body = (self._files.read(entry.path) or b"").decode().partition(_END_OF_FRONT_MATTER)
            if (linked := relink(body, entry.path, self._tree.find)) != body:
                data = f"{head}{mark}{linked}".encode()
                self._write(entry._replace(digest=digest(data)), data)
        self._manifest.close()
        root = self._files.root
        if self._urls:
            self._files.write(_URL_LIST, _lines(list(self._urls)).encode())
        if self._quiet:
            return
        if self._urls:
            say(f"Wrote {root / _URL_LIST}")
        elif self._refresh:
            say(f"Wrote {count(self._pages, 'page')} to {root}/ and removed {self._removed:,}")
        elif self._pages:
            say(f"Wrote {count(self._pages, 'page')} to {root}/")

    def _write(self, entry: Written, data: bytes) -> None:
        self._files.write(entry.path, data)
        if self._has_manifest:
            self._manifest.add(entry)


def _lines(urls: list[str]) -> str:
    return "".join(f"{url}\n" for url in urls)
