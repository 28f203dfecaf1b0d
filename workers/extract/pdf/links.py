"""Links. A PDF has them as boxes on the page, so their labels are the characters that lie under each box."""

import ctypes
from collections.abc import Iterator
from itertools import groupby

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from turbohtml import Element, Node, Text

from workers.extract.pdf.lines import Box, Link, Span, spelled

_CONTEXT = 20  # Characters.


def link_boxes(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[tuple[Box, str]]:
    position, link, box = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and (size := raw.FPDFAction_GetURIPath(pdf, action, None, 0)) > 1:
            address = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(pdf, action, address, size)
            raw.FPDFLink_GetAnnotRect(link, box)
            yield Box(box.left, box.bottom, box.right, box.top), address.value.decode(errors="replace")


def links_over(characters: list[Span], boxes: list[tuple[Box, str]]) -> tuple[Link, ...]:
    """The links among characters that are in reading order, given the boxes at their height."""

    def target(character: Span) -> str | None:
        middle = (character.left + character.right) / 2
        return next((url for box, url in boxes if box.left <= middle <= box.right), None)

    links, before = [], ""
    for url, run in groupby(characters, target):
        text = spelled("".join(character.text for character in run))
        if url and (label := text.strip().rstrip("\xad-")):
            links.append(Link((before + text[: text.index(label)])[-_CONTEXT:], label, url))
        before += text
    return tuple(links)


def linked(text: str, links: list[Link]) -> list[Node]:
    """The text of a paragraph or a cell, with an `a` element around each label."""
    places: list[tuple[int, int, str]] = []
    end = 0
    for before, label, url in links:
        found = text.find(before + label, max(0, end - len(before)))
        start = found + len(before) if found >= 0 else text.find(label, end)
        if start < 0:
            continue
        wraps = places and places[-1][2] == url and not text[end:start].strip(" -")
        end = start + len(label)
        places.append((places.pop()[0] if wraps else start, end, url))
    nodes: list[Node] = []
    written = 0
    for start, end, url in places:
        nodes += [Text(text[written:start]), Element("a", {"href": url}, [Text(text[start:end])])]
        written = end
    return [*nodes, Text(text[written:])]
