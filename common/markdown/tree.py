"""Pages as a tree of Markdown files that link to each other."""

import base64
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple, Protocol
from urllib.parse import unquote

import orjson

from common.markdown.passages import fences, text_of
from common.uploads import upload_id_of
from common.urls import folded
from common.urls.identity import page_of

_URL = re.compile(r"(?:[^:/?#]*://)?([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.S)
_EXTENSION = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp|md|markdown)$", re.I)
_UNSAFE = re.compile(r"[^\w.-]")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(?=\.|$)", re.I)  # Windows keeps these names.
_NAME_BYTES = 80
_FOLDER_BYTES = 140
_TARGETS = 2_000  # Pages whose parsed anchors are cached.

_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")  # JSON allows them; YAML does not.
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
_IN_ADDRESS = re.compile(r"[\\()|]")
_MARKUP = re.compile(r"[\\`*_\[\]()|~&]")


class Memory(Protocol):
    """The methods of a dict that a tree uses.

    `page URL` gives a place: a file's path, a space, and its anchors as JSON. `repeat NAME` gives the place of a later
    result with the same URL, `alias URL` the page that it leads to, and `taken PATH` the result that has a path.
    """

    def get(self, key: str, /) -> str | None: ...

    def setdefault(self, key: str, value: str, /) -> str: ...


class Target(NamedTuple):
    path: str
    anchors: dict[str, str]  # From a fragment of the page to that of its heading in the file.


Lookup = Callable[[str], Target | None]


class Tree:
    """Gives each result a file of its own, such as `example.org/guide/intro.md`.

    To write a job, `note` every result, and then write each `file`. Its request says which URLs are one page.
    """

    def __init__(self, request: dict[str, Any], memory: Memory | None = None) -> None:
        self._memory: Memory = {} if memory is None else memory
        self._rules = request.get("ignore_query", False), request.get("fold_similar", False)

    def note(self, result: dict[str, Any]) -> None:
        """Learn where a result's file goes, and which URLs lead there."""
        url = result["url"]
        page = page_of(url, *self._rules)
        if landed := result.get("duplicate_of"):
            self._alias(page, page_of(landed, *self._rules))
        elif result["outcome"] != "ok":
            return
        elif (first := self._first_copy(page, result)) != page:
            self._alias(page, first)
        else:
            self._place(page, result)
        if (asked := result.get("requested_url") or url) != url:
            self._alias(page_of(asked, *self._rules), page)

    def reserve(self, path: str, url: str, asked: str) -> None:
        """Learn of a file that is already there, for a page that is not among the results."""
        page = page_of(url, *self._rules)
        self._memory.setdefault(f"taken {_caseless(path)}", url)
        self._memory.setdefault(f"page {page}", f"{path} ")
        self._alias(page_of(asked, *self._rules), page)

    def find(self, url: str) -> Target | None:
        """The file that a URL leads to, however it is spelled, directly or by a redirect."""
        if place := self._memory.get(f"page {url}"):  # Most links are already in their normal form.
            return _target(place)
        page = page_of(url, *self._rules)
        for _ in range(3):
            if place := self._memory.get(f"page {page}"):
                return _target(place)
            if not (page := self._memory.get(f"alias {page}") or ""):
                break
        return None

    def path(self, result: dict[str, Any]) -> str | None:
        """The path of a result that has been noted. None if it is not `ok`, or shares an earlier page's file."""
        if result["outcome"] != "ok":
            return None
        get = self._memory.get
        place = get(f"repeat {_name_of(result)}") or get(f"page {page_of(result['url'], *self._rules)}")
        return place.partition(" ")[0] if place else None

    def file(self, result: dict[str, Any], lookup: Lookup | None = None) -> tuple[str, str] | None:
        """A result's path and text, if it has a path."""
        if not (path := self.path(result)):
            return None
        return path, file_text(path, front_matter(result), text_of(result), lookup or self.find)

    def _first_copy(self, page: str, result: dict[str, Any]) -> str:
        """A folder and its `index.html` get one file if their text is the same. Returns the page that came first."""
        if not result["url"].endswith(("/", "/index.html")) or not (text := text_of(result)):
            return page
        digest = sha256(text.replace("/index.html", "/").encode()).hexdigest()
        return self._memory.setdefault(f"index {folded(page)} {digest}", page)

    def _place(self, page: str, result: dict[str, Any]) -> None:
        anchors = (result.get("metadata") or {}).get("anchors")
        place = f"{self._claim(result)} {orjson.dumps(anchors).decode() if anchors else ''}"
        if self._memory.setdefault(f"page {page}", place) != place:
            self._memory.setdefault(f"repeat {_name_of(result)}", place)

    def _claim(self, result: dict[str, Any]) -> str:
        """A safe relative path, which no other result has even where case is ignored."""
        stem, digest, name = _stem(result["url"]), result["url"], _name_of(result)
        path = f"{stem}.md"
        while self._memory.setdefault(f"taken {_caseless(path)}", name) != name:
            digest = sha256(digest.encode(errors="replace")).hexdigest()
            path = f"{stem}-{digest[:6]}.md"
        return path

    def _alias(self, page: str, landed: str) -> None:
        if page != landed:
            self._memory.setdefault(f"alias {page}", landed)


def _name_of(result: dict[str, Any]) -> str:
    """A unique name for a result. Its URL is not one: code hits in one file share it."""
    return f"{result['url']} {result['seq']}"


@lru_cache(maxsize=_TARGETS)
def _target(place: str) -> Target:
    path, _, anchors = place.partition(" ")
    by_heading = orjson.loads(anchors) if anchors else {}
    return Target(path, {name: anchor for anchor, names in reversed(by_heading.items()) for name in names})


def _stem(url: str) -> str:
    if upload_id_of(url):  # The id is random, and would give each file a new folder on every run.
        url = f"uploads/{url.rpartition('/')[2]}"
    match = _URL.match(url)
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
        kept.append(f"{folder}_" if _caseless(folder).endswith(".md") else folder)  # So no folder is a file's name.
    return "/".join([*kept, name])


@lru_cache(maxsize=1_024)
def _name(part: str) -> str:
    text = unicodedata.normalize("NFC", unquote(part[: 9 * _NAME_BYTES]))
    text = _UNSAFE.sub(lambda char: char[0] if unicodedata.category(char[0])[0] == "M" else "-", text)
    text = re.sub("--+", "-", text).encode()[:_NAME_BYTES].decode(errors="ignore").strip(".-")
    return f"_{text}" if _DEVICE.match(text) else text


def _caseless(path: str) -> str:
    """A key that is equal for paths that some file system treats as the same."""
    if path.isascii():
        return path.lower()
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", path).casefold().upper().casefold())


def front_matter(result: dict[str, Any]) -> str:
    """A YAML block and a blank line. Values are JSON strings, which YAML reads as text whatever they hold."""
    url, asked, metadata = result["url"], result.get("requested_url"), result.get("metadata") or {}
    fields = {"title": result.get("title"), "url": url, "requested_url": asked != url and asked}
    fields |= {name: metadata.get(name) for name in _METADATA} | {"fetched_at": result.get("fetched_at")}
    lines = "".join(f"{name}: {orjson.dumps(value).decode()}\n" for name, value in fields.items() if value)
    return "---\n" + _UNPRINTABLE.sub(lambda char: f"\\u{ord(char[0]):04x}", lines) + "---\n\n"


def file_text(path: str, head: str, markdown: str, lookup: Lookup) -> str:
    return head + relink(markdown, path, lookup).rstrip("\n") + "\n"


def screenshot_file(result: dict[str, Any], path: str) -> tuple[str, bytes] | None:
    """The path and bytes of a result's screenshot, beside its Markdown file at `path`."""
    data_url = result.get("screenshot")
    return (f"{path}.png", base64.b64decode(data_url.rpartition(",")[2])) if data_url else None


def relink(markdown: str, here: str, lookup: Lookup) -> str:
    """Point links at the files that `lookup` has for their URLs, as seen from the file `here`. Code stays as it is."""
    folder = here[: here.rfind("/") + 1]

    def local(url: str) -> str | None:
        target, fragment = _follow(url, lookup)
        if not target:
            return None
        if not fragment:
            return _relative(folder, target.path)
        fragment = target.anchors.get(unquote(fragment)) or _IN_ADDRESS.sub(r"\\\g<0>", fragment)
        return f"{'' if target.path == here else _relative(folder, target.path)}#{fragment}"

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


def _follow(url: str, lookup: Lookup) -> tuple[Target | None, str]:
    """A link's file and fragment. That of an application's route comes after a second `#`, or as its `?id=`."""
    page, _, fragment = url.partition("#")
    if not fragment.startswith(("/", "!")):
        return lookup(page), fragment
    route, _, fragment = fragment.partition("#")
    if (target := lookup(f"{page}#{route}")) or "?id=" not in route:
        return target, fragment
    route, _, fragment = route.partition("?id=")
    return lookup(f"{page}#{route}"), fragment


def _is_link(match: re.Match[str]) -> bool:
    """`]: URL` is a link only where it defines a label, at the start of a line."""
    if match["lead"][0] == "(":
        return True
    before = match.string[max(0, match.start() - 1_000) : match.start()]
    return bool(re.fullmatch(r" {0,3}\[[^\]^]+", before.rpartition("\n")[2]))


def _relative(folder: str, path: str) -> str:
    """`folder` ends in a slash. `posixpath.relpath` would take a fifth of an export's time."""
    up = ""
    while not path.startswith(folder):
        folder, up = folder[: folder.rfind("/", 0, -1) + 1], f"../{up}"
    return up + path[len(folder) :]
