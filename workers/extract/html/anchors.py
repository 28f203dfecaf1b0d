"""Where a page's `#fragment` links lead in its Markdown, which has no anchors but those of its headings."""

import re
import unicodedata
from itertools import chain, islice
from urllib.parse import unquote

from turbohtml import Element, Text

from workers.extract.html.dom import HEADING_TAGS, HEADINGS, attr

_NOT_PLAIN = re.compile(r"[^a-z0-9_-]")
_SLUG_CATEGORIES = ("L", "M", "Nd", "Nl", "Pc")  # Unicode's letters, marks, numerals and underscores.
_PERMALINK_SIGN = re.compile(r"[\s\u200b¶§#🔗⚓\ufe0f◆∞\ue000-\uf8ff]*|permalink|link to this \w+", re.I)
_PERMALINK_CLASSES = ".headerlink, .hash-link, .header-anchor, .anchorjs-link, .doc-anchor, .sl-anchor-link"
_TITLES = f"{HEADINGS}, dt, caption, figcaption, summary"
_LOOK_AHEAD = 30  # Nodes between an anchor and the heading that it stands for.


class Anchors:
    """Notes the ids before `finish` takes them away, and names the headings once their text is final."""

    def __init__(self, root: Element) -> None:
        self._sections: list[tuple[Element, list[str]]] = []
        marks: list[Element] = []
        names: list[str] = []
        for element in root.select(f"[id], a[name], {HEADINGS}"):
            if element.tag in HEADING_TAGS:
                split = len(marks)
                while split and _leads_to(marks[split - 1], element):
                    split -= 1
                names += _names(marks[:split])
                marks, names = marks[split:], []
                self._sections.append((element, names))
            marks.append(element)
        names += _names(marks)

    def by_heading(self) -> dict[str, list[str]]:
        """For each heading's anchor, the other names that lead to it or to the text under it."""
        found: dict[str, list[str]] = {}
        under: list[str] = []
        anchor = ""
        repeats: dict[str, int] = {}
        for heading, names in self._sections:
            if heading.parent and not heading.closest("td, th"):  # A cell holds no headings.
                anchor = first = slug(_text(heading))
                while anchor in found:
                    repeats[first] = repeats.get(first, 0) + 1
                    anchor = f"{first}-{repeats[first]}"
                under = found[anchor] = []
            under += [name for name in dict.fromkeys(names) if name != anchor]
        return {anchor: names for anchor, names in found.items() if names}


def is_permalink(link: Element) -> bool:
    """Whether it is the ¶ or # by which a title links to itself. In running text or code, `#` is a word."""
    if not _PERMALINK_SIGN.fullmatch(text := link.text) or link.select_one("img[alt], code") or link.closest("code"):
        return False
    is_local = "#" in attr(link, "href")
    return link.matches(_PERMALINK_CLASSES) or (is_local and bool("¶" in text or "🔗" in text or link.closest(_TITLES)))


def names_its_heading(link: Element) -> bool:
    """Whether it is a heading's link to itself in an application that spells fragments as `#/page?id=usage`."""
    heading, name = link.closest(HEADINGS), attr(link, "href").partition("#/")[2].partition("?id=")[2]
    return bool(heading and name and unquote(name) == heading.attr("id"))


def slug(heading: str) -> str:
    """The anchor that GitHub and VS Code give a heading."""
    return _NOT_PLAIN.sub(_unless_a_sign, "-".join(heading.lower().split()))


def _unless_a_sign(char: re.Match[str]) -> str:
    return char[0] if unicodedata.category(char[0]).startswith(_SLUG_CATEGORIES) else ""


def _text(heading: Element) -> str:
    """A heading in Markdown has one line."""
    for line_break in list(heading.iter_elements("br")):
        line_break.replace_with(Text(" "))
    return heading.text


def _names(marks: list[Element]) -> list[str]:
    return [name for mark in marks for name in (mark.attr("id"), mark.attr("name")) if name]


def _leads_to(mark: Element, heading: Element) -> bool:
    """Whether no text stands between the start of an element and a later heading."""
    if mark.tag in HEADING_TAGS:
        return False
    for node in islice(chain(mark.descendants, mark.following), _LOOK_AHEAD):
        if node == heading:
            return True
        if isinstance(node, Text) and node.data.strip():
            break
    return False
