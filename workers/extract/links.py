"""Addresses as pages write them, made absolute."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from urllib.parse import quote

import ada_url

from common import limits

_WEB = ("http://", "https://")
_TRIMMED = "".join(map(chr, range(33)))
_PLAIN_FRAGMENT = re.compile(r"[\w.:/=-]*", re.A)
# An absolute address, or a path from the root, that is in normal form as it stands.
_NORMAL = re.compile(
    r"(?:https?://(?:(?!xn--)[a-z0-9-]++\.)++[a-z]++|(?!//))(?:/(?!\.|%2[eE])[\w.~%,+=:@!-]*+)++(?:\?[\w.~=&%+,:/-]*+)?",
    re.A,
)
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
# The encodings that Python knows by another name than browsers do.
_CODECS = {"ISO-8859-8-I": "iso8859-8", "windows-874": "cp874", "x-mac-cyrillic": "mac-cyrillic", "Shift_JIS": "cp932"}
_CODECS |= {"EUC-KR": "cp949", "x-user-defined": "cp1252", "replacement": "utf-8"}
_CACHED_LENGTH = 400


def _join(base: str, href: str) -> str | None:
    try:
        return str(ada_url.join_url(base, href))
    except ValueError:
        return None


_cached_join = lru_cache(maxsize=16_384)(_join)


class Resolver:
    """Resolves the links of one page. Pages of a site repeat their links, so answers are shared by folder."""

    def __init__(self, url: str, base: str | None = None, encoding: str | None = None) -> None:
        self._query_encoding = None if not encoding or encoding.startswith("UTF") else _CODECS.get(encoding, encoding)
        declared = base and _join(url, base)
        self.base = (declared if declared and declared.startswith(_WEB) else url).partition("#")[0]
        self._folder = self.base.partition("?")[0].rpartition("/")[0] + "/"
        self._root = "/".join(self._folder.split("/", 3)[:3]) + "/"
        self._origin = self._root[:-1]
        self._known: dict[str, str | None] = {"": self.base}

    def absolute(self, href: str) -> str | None:
        """The address in normal form, or None if it is no URL."""
        if _NORMAL.fullmatch(href):
            return self._origin + href if href[0] == "/" else href
        path, mark, fragment = href.partition("#")
        if mark and not _PLAIN_FRAGMENT.fullmatch(fragment):
            return _join(self.base, self._encode_query(path) + mark + fragment)
        url = self._resolve(path, mark)
        return url and url + mark + fragment

    def followable(self, href: str) -> str | None:
        """The web page that a link leads to. A fragment stays only if it is an application's route."""
        path, mark, fragment = href.partition("#")
        route = fragment.partition("#")[0]  # A route may have a fragment of its own.
        is_route = route.startswith(("/", "!")) and len(route) > 1
        url = self.absolute(f"{path}#{route}") if is_route else self._resolve(path, mark)
        return url if url and url.startswith(_WEB) and len(url) <= limits.URL_LENGTH else None

    def links(self, hrefs: Iterable[str]) -> list[str]:
        # Most links of a manual differ only in their fragment.
        pages = {href if "#" not in href else _without_fragment(href): 0 for href in hrefs}
        origin, is_normal, longest = self._origin, _NORMAL.fullmatch, limits.URL_LENGTH - len(self._origin)
        urls = [
            (origin + href if href[0] == "/" else href)
            if len(href) <= longest and is_normal(href)
            else self.followable(href)
            for href in pages
        ]
        return list(islice(filter(None, dict.fromkeys(urls)), limits.LINKS_PER_PAGE))

    def anchors(self, labelled: Iterable[tuple[str, str]]) -> dict[str, str]:
        """Each link's first text, from pairs of address and text."""
        found: dict[str, str] = {}
        for href, text in labelled:
            url = self.followable(href)
            if url and not found.get(url) and len(found) < limits.LINKS_PER_PAGE:
                found[url] = " ".join(text[:1_000].split())
        return found

    def _resolve(self, path: str, mark: str) -> str | None:
        if mark and path.endswith(" "):  # A space before a fragment belongs to the path.
            return (_join(self.base, path + mark) or "#")[:-1] or None
        if path in self._known:
            return self._known[path]
        href = self._encode_query(path.strip(_TRIMMED))
        if href.startswith(("/", *_WEB)):
            base = self._root
        elif href[:1] in ("", "?") or ":" in href:
            base = self.base
        else:
            base = self._folder
        url = self._known[path] = (_cached_join if len(base) + len(href) < _CACHED_LENGTH else _join)(base, href)
        return url

    def _encode_query(self, href: str) -> str:
        """Browsers send a link's query in the encoding of its page, and the rest in UTF-8."""
        if not self._query_encoding or href.isascii():
            return href
        path, mark, query = href.partition("?")
        encoding = self._query_encoding
        return path + mark + _NON_ASCII.sub(lambda text: quote(text[0], "", encoding, "xmlcharrefreplace"), query)


def _without_fragment(href: str) -> str:
    """A fragment stays if it may be an application's route, or if a space before it belongs to the path."""
    return href if "#/" in href or "#!" in href or " #" in href else href.partition("#")[0]
