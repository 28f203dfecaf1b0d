"""Lists that Markdown would number or nest in another way than the page does."""

import re
from itertools import islice

from turbohtml import Element, Text

from workers.extract.html.dom import attr, elements, stands_alone

_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*(lower|upper)-(alpha|latin|roman)")
_INTEGER = re.compile(r"\s*(-?\d{1,9})")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def keep_markers(ordered: Element) -> None:
    """Markdown only counts up in digits, so any other list becomes bullets that start with the page's markers."""
    items, kind = elements(ordered, "li"), _kind(ordered)
    step = -1 if "reversed" in ordered.attrs else 1
    number = first = _integer(ordered, "start", len(items) if step < 0 else 1)
    markers = []
    for item in items:
        number = _integer(item, "value", number)
        markers.append(_marker(number, item.attr("type") or kind))
        number += step
    if first >= 0 and markers == [str(first + place) for place in range(len(items))]:
        return
    ordered.tag = "ul"
    for item, marker in zip(items, markers, strict=True):
        opening = next((node for node in item if node.text.strip()), None)
        (opening if isinstance(opening, Element) and opening.tag == "p" else item).insert(0, Text(f"{marker}. "))


def unwrap_indents(root: Element) -> None:
    """Editors indent a list by wrapping it in another, whose one item would show as an empty bullet."""
    for inner in root.select(":is(ul, ol) > li:only-child > :is(ul, ol):only-child"):
        if stands_alone(inner):
            for wrapper in islice(inner.ancestors, 2):
                if isinstance(wrapper, Element):
                    wrapper.tag = "div"


def _kind(ordered: Element) -> str:
    """The list's `type`, which a style or a class such as Sphinx's `loweralpha` may give too."""
    named = re.search(r"\b(lower|upper)-?(alpha|latin|roman)\b", attr(ordered, "class"))
    if match := _STYLE.search(attr(ordered, "style")) or named:
        kind = "i" if match[2] == "roman" else "a"
        return kind.upper() if match[1] == "upper" else kind
    return attr(ordered, "type")


def _integer(element: Element, name: str, default: int) -> int:
    match = _INTEGER.match(attr(element, name))
    return int(match[1]) if match else default


def _marker(number: int, kind: str) -> str:
    if kind not in ("a", "A", "i", "I") or not 0 < number < 4_000:
        return str(number)
    marker = ""
    if kind in "aA":
        while number:
            number, letter = divmod(number - 1, 26)
            marker = chr(ord("a") + letter) + marker
    else:
        for numeral, value in _ROMAN.items():
            count, number = divmod(number, value)
            marker += numeral * count
    return marker.upper() if kind.isupper() else marker
