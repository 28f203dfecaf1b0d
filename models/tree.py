"""Pages as a tree of Markdown files that link to each other."""

import json
import posixpath
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any, Protocol
from urllib.parse import unquote

from models.passages import fences, text_of

Lookup = Callable[[str], PurePosixPath | str | None]

_URL = re.compile(r"(?:[^:/?#]*://)?([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.S)
_EXTENSION = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp|md|markdown)$", re.I)
_UNSAFE = re.compile(r"[^\w.-]")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(?=\.|$)", re.I)  # Windows keeps these names.
_NAME_BYTES = 80
_FOLDER_BYTES = 140

_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")  # JSON allows them; YAML does not.
_METADATA = ("description", "author", "published", "modified", "language")

_ADDRESS = r"https?://(?:[^\s()<>\\]++|\\.|\([^\s()]*+\))++"
_INLINE = re.compile(
    rf"""\\[\\`\]<]
    | `(?<!``)(`*+)(?:[^`\n]++|\n(?!\n)|(?!`\1(?!`))`++)*+`\1   # a span of code
    | \](?P<lead>\(<?|:[ ]<?)(?P<target>{_ADDRESS})
    | <(?P<bare>https?://[^\s<>]++)>""",
    re.X,
)
_INDENTED = re.compile(r"^(?![-*+] |\d+[.)] )\S.*\n\n+((?:(?: {4}|\t).*\n*)++)", re.M)
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
_MARKUP = re.compile(r"[\\`*_\[\]()|~&]")


class Memory(Protocol):
    """As much of a dict as a tree needs."""

    def get(self, key: str, /) -> str | None: ...

    def __setitem__(self, key: str, value: str, /) -> None: ...


class Tree:
    """Gives each URL a file of its own, such as `example.org/guide/intro.md`.

    To write a job, `note` every result, and then write each `file`.
    """

    def __init__(self, memory: Memory | None = None) -> None:
        self._memory: Memory = {} if memory is None else memory

    def path(self, url: str) -> PurePosixPath:
        """A safe relative path, which no other URL has even where case is ignored."""
        if not (path := self._memory.get(f"path {url}")):
            stem, digest = _stem(url), url
            path = f"{stem}.md"
            while self._memory.get(taken := f"taken {_folded(path)}"):
                digest = sha256(digest.encode(errors="replace")).hexdigest()
                path = f"{stem}-{digest[:6]}.md"
            self._memory[taken] = self._memory[f"path {url}"] = path
        return PurePosixPath(path)

    def find(self, url: str) -> str | None:
        """The file that a URL leads to, directly or by a redirect."""
        for _ in range(3):
            if path := self._memory.get(f"path {url}"):
                return path
            if not (url := self._memory.get(f"alias {url}") or ""):
                break
        return None

    def note(self, result: dict[str, Any]) -> None:
        """Learn where a result's file goes, and which URLs lead there."""
        url = result["url"]
        if landed := result.get("duplicate_of"):
            self._memory[f"alias {url}"] = landed
        elif result["outcome"] == "ok":
            self.path(_repeat(result) if self._memory.get(f"path {url}") else url)
            if (asked := result.get("requested_url") or url) != url:
                self._memory[f"alias {asked}"] = url

    def file(self, result: dict[str, Any], lookup: Lookup | None = None) -> tuple[PurePosixPath, str]:
        """The path and text for a result whose outcome is `ok`."""
        here = PurePosixPath(self._memory.get(f"path {_repeat(result)}") or self.path(result["url"]))
        return here, front_matter(result) + relink(text_of(result), here, lookup or self.find).rstrip("\n") + "\n"


def _repeat(result: dict[str, Any]) -> str:
    """A name for a result whose URL an earlier one has, as hits in one file do."""
    return f"{result['url']} {result['seq']}"


def _stem(url: str) -> str:
    match = _URL.match(url.partition(" ")[0])
    assert match
    host, path, query, fragment = match.groups("")
    if fragment.startswith(("/", "!")):  # An application's route.
        path = f"{_EXTENSION.sub('', path).rstrip('/')}/{fragment.lstrip('!/')}"
    *folders, last = path.split("/")
    name = _name(_EXTENSION.sub("", last)) or "index"
    if query:
        name = _name(f"{name}-{query}")
    kept, size = [], 0
    for folder in filter(None, map(_name, (host.rpartition("@")[2], *folders))):
        if (size := size + len(folder.encode()) + 1) > _FOLDER_BYTES:
            break
        kept.append(f"{folder}_" if _folded(folder).endswith(".md") else folder)  # So no folder is a file's name.
    return "/".join([*kept, name])


@lru_cache(maxsize=1_024)
def _name(part: str) -> str:
    text = unicodedata.normalize("NFC", unquote(part[: 9 * _NAME_BYTES]))
    text = _UNSAFE.sub(lambda char: char[0] if unicodedata.category(char[0])[0] == "M" else "-", text)
    text = re.sub("--+", "-", text).encode()[:_NAME_BYTES].decode(errors="ignore").strip(".-")
    return f"_{text}" if _DEVICE.match(text) else text


def _folded(path: str) -> str:
    """What all spellings share that some file system takes for the same."""
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", path).casefold().upper().casefold())


def front_matter(result: dict[str, Any]) -> str:
    """A YAML block and a blank line. Values are JSON strings, which YAML reads as text whatever they hold."""
    url, asked, metadata = result["url"], result.get("requested_url"), result.get("metadata") or {}
    fields = {"title": result.get("title"), "url": url, "requested_url": asked != url and asked}
    fields |= {name: metadata.get(name) for name in _METADATA} | {"fetched_at": result.get("fetched_at")}
    lines = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields.items() if value)
    return "---\n" + _UNPRINTABLE.sub(lambda char: f"\\u{ord(char[0]):04x}", lines) + "---\n\n"


def relink(markdown: str, here: PurePosixPath, lookup: Lookup) -> str:
    """Point links at the files that `lookup` has for their URLs, as seen from the file `here`. Code stays as it is."""
    folder = posixpath.dirname(here)

    def local(url: str) -> str | None:
        page, mark, fragment = url.partition("#")
        if fragment.startswith(("/", "!")) and fragment.strip("/!"):
            page, mark, fragment = url, "", ""
        path = lookup(page)
        return _relative(folder, str(path)) + mark + re.sub(r"[\\()|]", r"\\\g<0>", fragment) if path else None

    def replace(match: re.Match[str]) -> str:
        if (url := match["target"]) and (target := local(_ESCAPED.sub(r"\1", url) if "\\" in url else url)):
            return f"]{match['lead']}{target}" if _is_link(match) else match[0]
        if (url := match["bare"]) and (target := local(url)):
            return "[" + _MARKUP.sub(r"\\\g<0>", url) + f"]({target})"
        return match[0]

    code = [(fence.start, fence.end) for fence in fences(markdown)]
    if "\n\n    " in markdown or "\n\n\t" in markdown:
        code += [block.span(1) for block in _INDENTED.finditer(markdown)]
    parts: list[str] = []
    position = 0
    for start, end in (*sorted(code), (len(markdown), len(markdown))):
        if start >= position:
            parts += _INLINE.sub(replace, markdown[position:start]), markdown[start:end]
            position = end
    return "".join(parts)


def _is_link(match: re.Match[str]) -> bool:
    """`]: URL` is a link only where it defines a label, at the start of a line."""
    if match["lead"][0] == "(":
        return True
    before = match.string[max(0, match.start() - 1_000) : match.start()]
    return bool(re.fullmatch(r" {0,3}\[[^\]^]+", before.rpartition("\n")[2]))


@lru_cache(maxsize=4_096)
def _relative(folder: str, path: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}")
