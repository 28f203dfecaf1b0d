"""A page's title, without the names of its site and section."""

import copy
import re
from functools import lru_cache
from itertools import islice

from turbohtml import Document, Element, Text

from workers.extract.html.anchors import is_permalink
from workers.extract.html.dom import attr, remove, words

_SEPARATOR = re.compile(r"(\s+(?:[-–—·•»«>/~]+|:+)(?:\s+|$)|\s*[|｜]+\s*|(?<=[^\x00-\u2e7f])[-_](?=[^\x00-\u2e7f]))")
_SIGNS = re.compile(r"[\W_]+")
_FRONT_PAGE = re.compile(r"(?:https?://[^/]+)?/?(?:index\.\w+)?")
_NOT_TITLE = "script, style, svg, button, .sr-only, .visually-hidden, .mw-editsection"
_COMMENTS = "#comments, .comments, .comments-area"  # Their heading often quotes the title: "3 replies to ...".
_MAX_HEADINGS = 12
_MAX_LENGTH = 300


def find_title(tree: Document, declared: list[str], site: "Site") -> tuple[str | None, Element | None]:
    """The title, and the heading that shows it. `declared` holds the titles of the page's head, the best first.

    Those titles often add the site's name, and a heading may be a logo, so the title is what the two agree on.
    """
    titles = [title for title in dict.fromkeys(map(site.strip_from, declared)) if not site.is_named(title)]
    keys = list(map(_key, titles))
    main = [(heading, _text(heading)) for heading in tree.select("h1")[:_MAX_HEADINGS]]
    main = [(heading, text) for heading, text in main if text and not site.is_named(text) and not _is_logo(heading)]
    if found := _named_in(main, keys) or _paraphrased(main, titles):
        return found[1], found[0]
    minor = [(heading, _text(heading)) for heading in islice(tree.iter_elements(("h2", "h3")), _MAX_HEADINGS)]
    if found := _named_in([each for each in minor if not site.is_named(each[1])], keys):
        return found[1], found[0]
    if titles:
        return titles[0], main[0][0] if len(main) == 1 else None
    if main:
        return main[0][1], main[0][0]
    return next(iter(declared), None) or _text(tree.select_one("h1, h2")) or None, None


def _named_in(headings: list[tuple[Element, str]], keys: list[str]) -> tuple[Element, str] | None:
    """The heading that makes up a good part of a declared title. The page's own part usually comes first."""
    best, found = 0.0, None
    for heading, text in headings:
        own = _key(text)
        for key in keys:
            if key != own and key in own and (part := _part_named(heading, key)) and not heading.closest(_COMMENTS):
                return heading, _text(part)
            if own and own in key:
                share = len(own) / len(key) + (0.55 if key.startswith(own) and len(own) > len(key) / 5 else 0)
                if share > max(best, 0.33 if heading.tag == "h1" else 0.45):
                    best, found = share, (heading, text)
    return found


def _part_named(heading: Element, key: str) -> Element | None:
    """The element of the heading that holds the declared title, beside a label such as the section's name."""
    return next((part for part in heading.iter_elements() if _key(part.text[:_MAX_LENGTH]) == key), None)


def _paraphrased(headings: list[tuple[Element, str]], titles: list[str]) -> tuple[Element, str] | None:
    """The first heading that shares many words with a declared title, which was reworded for search engines."""
    declared = set(_SIGNS.split(" ".join(titles).casefold()))
    for heading, text in headings:
        own = {word for word in _SIGNS.split(text.casefold()) if word}
        if len(own) > 2 and len(own & declared) > len(own) / 3:
            return heading, text
    return None


class Site:
    """Knows a site's name from what the page declares, and from its host."""

    def __init__(self, name: str, host: str) -> None:
        labels = host.partition(":")[0].removeprefix("www.").split(".")
        self._keys = {_key(name), _key(host), _key("".join(labels)), *map(_key, labels[:-1])} - {""}

    def is_named(self, text: str) -> bool:
        return _key(text) in self._keys

    def is_part_of(self, text: str) -> bool:
        return any(key in _key(text) for key in self._keys if len(key) > 3)

    def strip_from(self, title: str) -> str:
        """The title less the site's name, and less whatever follows that name."""
        parts = _SEPARATOR.split(title)  # Texts, with the separators between them.
        if len(parts) > 2 and self.is_named(parts[0]):
            parts = parts[2:]
        for place in range(2, len(parts), 2):
            rest = "".join(parts[place:])
            # A bar sets off a section or a site. A dash is as likely to be part of the title.
            is_label = "|" in parts[place - 1] and len(parts[place]) < len("".join(parts[:place]))
            if not rest or is_label or self.is_named(parts[place]) or self.is_named(rest):
                return "".join(parts[: place - 1]) or title
        return "".join(parts)


@lru_cache(maxsize=1_024)
def _key(text: str) -> str:
    return _SIGNS.sub("", text.casefold())


def _text(heading: Element | None) -> str:
    if heading is None:
        return ""
    if heading.select_one("br, div, p, a[href*='#'], a[class], " + _NOT_TITLE):
        heading = _bare(heading)
    text = words(heading).replace("\xad", "")
    return text if len(text) <= _MAX_LENGTH else ""


def _bare(heading: Element) -> Element:
    """A copy without controls and permalinks, whose lines are set apart."""
    heading = copy.deepcopy(heading).remove(_NOT_TITLE)
    remove(filter(is_permalink, heading.select("a")))
    for part in heading.select("br, div, p"):
        part.insert_before(Text(" "))
    return heading


def _is_logo(heading: Element) -> bool:
    link = heading.closest("a[href]") or heading.select_one("a[href]")
    return link is not None and bool(attr(link, "href") and _FRONT_PAGE.fullmatch(attr(link, "href")))
