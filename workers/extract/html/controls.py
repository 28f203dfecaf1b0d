"""Addresses that a page leads to without an `a` element: embedded files, click handlers and jump menus."""

import re
from collections.abc import Iterator

from turbohtml import Document, Element

from workers.extract.html.dom import attr

# The whole address must be one string: a part of a sum would lead nowhere.
_NAVIGATION = re.compile(
    r"""(?:\blocation(?:\.href)?\s*=|\b(?:location\.(?:assign|replace)|window\.open)\s*\()\s*"""
    r"""(["'`])((?:(?!\1|\$\{).){1,2000})\1(?!\s*\+)"""
)
_ADDRESS = re.compile(r"(?:https?://|\.{0,2}/|\?\w)\S*|[\w/.-]+\.(?:html?|php|aspx?|jsp|pdf)(?:[?#]\S*)?", re.I)
_JUMPS_TO_VALUE = re.compile(r"(?:location(?:\.href)?\s*=|(?:assign|replace|open)\s*\()[^+;'\"]*\.value\b(?!\s*\+)")


def control_addresses(tree: Document) -> Iterator[str]:
    for tag, name in (("embed", "src"), ("object", "data")):
        yield from filter(None, (attr(element, name) for element in tree.select(tag)))
    for element in tree.select("[onclick]"):
        yield from _navigations(attr(element, "onclick"))
    for menu in tree.select("select"):
        yield from _destinations(menu)


def _navigations(handler: str) -> Iterator[str]:
    if "confirm(" not in handler:  # What a site asks about first is an action, and not a page.
        yield from (match[2].replace("\\/", "/") for match in _NAVIGATION.finditer(handler))


def _destinations(menu: Element) -> Iterator[str]:
    """A script elsewhere may do the jumping, so a value that looks like an address counts in any menu."""
    jumps = _JUMPS_TO_VALUE.search(attr(menu, "onchange")[:500])
    values = (attr(option, "value").strip() for option in menu.select("option"))
    return (value for value in values if _ADDRESS.fullmatch(value) or (jumps and value.strip("#-0")))
