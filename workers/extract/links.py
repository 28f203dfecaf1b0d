"""Addresses as pages write them, made absolute."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

import ada_url

from common import limits

_WEB = ("http://", "https://")
_TRIMMED = "".join(map(chr, range(33)))
_PLAIN_FRAGMENT = re.compile(r"[\w.:/=-]*", re.A)
_PLAIN_PATH = re.compile(r"(?:/(?!\.)[\w.~-]*+)++(?:\?[\w.~=&%+-]*+)?", re.A)
_CACHED_LENGTH = 400


def _join(base: str, href: str) -> str | None:
    try:
        return str(ada_url.join_url(base, href))
    except ValueError:
        return None


_cached_join = lru_cache(maxsize=16_384)(_join)


class Resolver:
    """Resolves the links of one page. Pages of a site repeat their links, so answers are shared by folder."""

    def __init__(self, url: str, base: str | None = None) -> None:
        declared = base and _join(url, base)
        self.base = (declared if declared and declared.startswith(_WEB) else url).partition("#")[0]
        self._folder = self.base.partition("?")[0].rpartition("/")[0] + "/"
        self._root = "/".join(self._folder.split("/", 3)[:3]) + "/"
        self._known: dict[str, str | None] = {"": self.base}

    def absolute(self, href: str) -> str | None:
        """The address in normal form, or None if it is no URL."""
        path, mark, fragment = href.partition("#")
        if mark and not _PLAIN_FRAGMENT.fullmatch(fragment):
            return _join(self.base, href)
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
        pages = {href if "#/" in href or "#!" in href or " #" in href else href.partition("#")[0]: 0 for href in hrefs}
        return list(islice(filter(None, dict.fromkeys(map(self.followable, pages))), limits.LINKS_PER_PAGE))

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
        href = path.strip(_TRIMMED)
        if href.startswith(("/", *_WEB)):
            base = self._root
            own = href[len(base) - 1 :] if href.startswith(base) else href
            if _PLAIN_PATH.fullmatch(own) and not href.startswith("//"):  # In normal form as it stands.
                return self._known.setdefault(path, base + own[1:])
        elif href[:1] in ("", "?") or ":" in href:
            base = self.base
        else:
            base = self._folder
        url = self._known[path] = (_cached_join if len(base) + len(href) < _CACHED_LENGTH else _join)(base, href)
        return url
