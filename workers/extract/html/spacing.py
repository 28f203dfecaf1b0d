"""Text under `white-space: pre` and its kin. Editors set plain prose that way, which must not become code."""

import re

from turbohtml import Element, Text

from workers.extract.html import code
from workers.extract.html.dom import BLOCKS, attr

_KEPT = re.compile(r"white-space\s*:\s*(pre[\w-]*|break-spaces)", re.I)
_MONOSPACED = re.compile(r"monospace|courier|consolas|menlo|monaco", re.I)


def normalise(element: Element, style: str) -> None:
    kept = _KEPT.search(style)
    if not kept or element.closest("pre") or not element.parent:
        return
    if _is_listing(element, kept[1].lower()):
        element.tag = "pre"
        code.rewrite(element, lined=False)
    elif "\n" in element.text.strip():
        _break_lines(element)
    del element.attrs["style"]


def _is_listing(element: Element, mode: str) -> bool:
    has_lines = "\n" in element.text.strip() or element.select_one("br, div") is not None
    is_code = mode == "pre" or element.tag == "code" or _MONOSPACED.search(attr(element, "style"))
    return bool(has_lines and is_code and element.tag in ("div", "p", "code", "span"))


def _break_lines(element: Element) -> None:
    has_blocks = element.select_one(f"{BLOCKS}, li, tr")
    for node in list(element.descendants):
        if not isinstance(node, Text) or "\n" not in node.data or (has_blocks and not node.data.strip()):
            continue
        if isinstance(node.parent, Element) and not node.parent.closest("pre, code, math"):
            first, *others = node.data.split("\n")
            node.replace_with(Text(first), *(part for line in others for part in (Element("br"), Text(line))))
