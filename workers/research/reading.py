"""Cut a page's Markdown into passages of plain text, and find what it says about each of its links."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from workers.document import Page
from workers.research.sources import Passage

PASSAGE_CHARS = 360
CONTEXT_CHARS = 70

# Each part stops at the character that could open another try, so a hostile line takes linear time.
_TARGET = r"\(<?((?:[^\s()<>\[\\]++|\\.|\[\w*\]|\([^\s()\[]*\))*+)>?(?: \"[^\"\[]*\")?\)"
_LABEL = r"\[(?<!\\\[)((?:[^\[\]\\]++|\\.|\[[^\[\]]*\]){0,100}+)\]"
_IMAGE = re.compile("!" + _LABEL + _TARGET)
_LINK = re.compile(_LABEL + _TARGET)
_MARKS = re.compile(
    r"(?=[\\`&*])(?:\\(?P<escaped>[^\w\s]|_)|(?P<ticks>`{1,3}+)(?P<code>.{1,500}?)(?P=ticks)|(?P<entity>&#?\w{1,30};)"
    r"|\*\*+|(?<!\S)\*(?=\S)|(?<=\S)\*(?!\w))"
)
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_BULLET = re.compile(r"[\s>]*(?:[-*+:] +|\d+[.)] +)?")
_HEADING = re.compile(r"#{1,6} +")
_NUMBER = re.compile(r"^(?:[A-Z]?\.?\d+\.)+\s+")
_FENCE = re.compile(r"[\s>]*(?:```|~~~)")
_WORD = re.compile(r"[^\W_]")


@dataclass(slots=True)
class Reading:
    title: str
    passages: list[Passage] = field(default_factory=list)
    links: dict[str, dict[str, str]] = field(default_factory=dict)  # By URL, each `Mention`'s text and label.
    link_share: float = 0


def read_page(page: Page) -> Reading:
    reading = Reading(_unnumbered(page.title or "")[:PASSAGE_CHARS], links={url: {} for url in page.links})
    sections: list[tuple[str, list[str]]] = [("", [])]
    linked = total = 0
    term: tuple[dict[str, str], str] | None = None  # A link that is a line of its own, which the next may describe.
    for line, is_code in _lines(page.formats["markdown"]):
        if is_code:
            sections[-1][1].append(line)
            total += len(line)
            continue
        if line.startswith("|"):
            line = _CELL_EDGE.sub("", line)
        heading = _HEADING.match(line)
        parts = _LINK.split(_IMAGE.sub(r"\1", line[heading.end() if heading else 0 :]))
        between, labels = [_plain(part) for part in parts[::3]], [_plain(part) for part in parts[1::3]]
        text = _squeeze("".join(a + b for a, b in zip(between, [*labels, ""], strict=True)))
        in_links = sum(map(len, labels))
        is_listing = in_links > len(text) / 2
        linked, total = linked + in_links, total + len(text)
        if term and not (heading or is_listing):
            term[0][_in_context("", term[1], f": {text}")] = ""
        term = None
        for index, target in enumerate(parts[2::3]):
            target = target.replace("\\", "")
            if (said := reading.links.get(target, reading.links.get(target.partition("#")[0]))) is not None:
                label = _unnumbered(labels[index])
                around = _in_context(between[0 if is_listing else index], label, between[index + 1])
                said[around] = label if target in reading.links else said.get(around, "")
                term = (said, label) if labels[index] == text else None
        if heading:
            sections.append((_unnumbered(text), []))
        elif not is_listing and _WORD.search(text):
            sections[-1][1].append(text)
    for url, said in reading.links.items():
        if not said:  # Menus are left out of the Markdown.
            label = _unnumbered(page.anchors.get(url, "")[: 2 * CONTEXT_CHARS])
            said[label] = label
    reading.passages = [Passage(name[:PASSAGE_CHARS], text) for name, lines in sections for text in _chunks(lines)]
    reading.link_share = min(1, linked / max(total, 1))
    return reading


def _unnumbered(title: str) -> str:
    """A title without its section number."""
    return _NUMBER.sub("", _squeeze(title))


def _lines(markdown: str) -> Iterator[tuple[str, bool]]:
    """Each line that has text, without its list marker, and whether it is code."""
    is_code = False
    for line in markdown.splitlines():
        if _FENCE.match(line):
            is_code = not is_code
        elif text := _squeeze(line) if is_code else _BULLET.sub("", line, count=1):
            yield text, is_code


def _plain(markdown: str) -> str:
    return _MARKS.sub(lambda mark: mark["escaped"] or mark["code"] or html.unescape(mark["entity"] or ""), markdown)


def _squeeze(text: str) -> str:
    return " ".join(text.split())


def _in_context(before: str, label: str, after: str) -> str:
    """The label within its own sentence, as far as that is near."""
    if len(before) > CONTEXT_CHARS:
        before = before[-CONTEXT_CHARS:].partition(" ")[2]
    if len(after) > CONTEXT_CHARS:
        after = after[:CONTEXT_CHARS].rpartition(" ")[0]
    text = before.rpartition(". ")[2] + label[: 2 * CONTEXT_CHARS] + after.partition(". ")[0]
    return _squeeze(text).strip(" ,;:.")


def _chunks(lines: list[str]) -> Iterator[str]:
    """Join short lines, and cut long ones between sentences."""
    chunk = ""
    for line in lines:
        for piece in _pieces(line):
            if len(chunk) + len(piece) > PASSAGE_CHARS and len(chunk) > PASSAGE_CHARS / 4:
                yield chunk
                chunk = ""
            chunk = f"{chunk} {piece}" if chunk else piece
    if chunk:
        yield chunk


def _pieces(line: str) -> Iterator[str]:
    if len(line) <= PASSAGE_CHARS:
        yield line
        return
    for sentence in re.split(r"(?<=[.!?]) |(?<=[。！？])", line):
        for match in re.finditer(rf"\S.{{0,{PASSAGE_CHARS - 1}}}(?!\S)|\S{{{PASSAGE_CHARS}}}", sentence):
            yield match[0]
