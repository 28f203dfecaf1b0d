"""Cut a page into passages of plain text, and find what it says about each of its links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from common.markdown.passages import split_text
from workers.document import Page
from workers.research.pages import Mention, Passage
from workers.research.plain_text import TextLine, lines_of, squeeze

PASSAGE_CHARS = 420
CONTEXT_CHARS = 70
ENTRY_CHARS = 200

_NUMBER = re.compile(r"^(?:[A-Z]?\.?\d+\.)+\s+")
_WORD = re.compile(r"[^\W_]")


@dataclass(slots=True)
class ParsedPage:
    title: str
    passages: list[Passage]
    links: dict[str, list[Mention]]
    content_links: list[str]  # Those in the Markdown, which leaves menus out.
    link_share: float


def parse_page(page: Page) -> ParsedPage:
    lines = list(lines_of(page.formats["markdown"]))
    links: dict[str, list[Mention]] = {url: [] for url in page.links}
    for target, mention in _mentions(lines):
        if target in links:
            links[target].append(mention)
        elif (url := target.partition("#")[0]) in links:
            links[url].append(mention._replace(label=""))
    content_links = [url for url, mentions in links.items() if mentions]
    for url, mentions in links.items():
        if not mentions:
            label = unnumbered(page.anchors.get(url, "")[:ENTRY_CHARS])
            mentions.append(Mention(label, label, is_entry=True))
    link_share = sum(line.linked for line in lines) / max(sum(len(line.text) for line in lines), 1)
    title = unnumbered(page.title or "")[:PASSAGE_CHARS]
    return ParsedPage(title, list(_passages(lines)), links, content_links, min(1, link_share))


def _mentions(lines: list[TextLine]) -> Iterator[tuple[str, Mention]]:
    above: list[TextLine] = []  # The items that a line is nested in: an index says "in PL/pgSQL" under "exceptions".
    for line, below in zip(lines, [*lines[1:], None], strict=False):
        while above and above[-1].indent >= line.indent + (line.kind != "item"):
            above.pop()
        subject = _subject(above[-1]) if above and line.targets and line.kind == "item" else ""
        if line.kind == "item":
            above.append(line)
        is_listing = line.is_listing
        for index, target in enumerate(line.targets):
            label, before, after = unnumbered(line.labels[index]), *line.between[index : index + 2]
            opens_entry = line.kind in ("item", "row") and not (index or before.strip() or is_listing)
            if opens_entry:
                text = squeeze(label + after)[:ENTRY_CHARS]
            else:
                text = _in_context(line.between[0] if is_listing else before, label, after)
            yield target, Mention(label, f"{subject}: {text}" if subject else text, is_listing or opens_entry)
        if line.labels == [line.text] and below and below.kind != "heading" and not below.is_listing:
            # Definition lists and cards describe a lone link in the next line.
            title = unnumbered(line.text)
            yield line.targets[0], Mention("", _in_context("", title, f": {below.text}"), True)
            if line.kind == "heading" and len(below.text) > CONTEXT_CHARS:  # A post's excerpt in a blog's list.
                yield line.targets[0], Mention("", f"{title}: {below.text}"[:PASSAGE_CHARS], True)


def _subject(item: TextLine) -> str:
    return unnumbered(item.between[0].strip(" ,") or "".join(item.labels[:1]))[:CONTEXT_CHARS]


def _in_context(before: str, label: str, after: str) -> str:
    """The label within its own sentence, as far as that is near."""
    if len(before) > CONTEXT_CHARS:
        before = before[-CONTEXT_CHARS:].partition(" ")[2]
    if len(after) > CONTEXT_CHARS:
        after = after[:CONTEXT_CHARS].rpartition(" ")[0]
    text = before.rpartition(". ")[2] + label[:ENTRY_CHARS] + after.partition(". ")[0]
    return squeeze(text).strip(" ,;:.")


def unnumbered(title: str) -> str:
    """A title without its section number."""
    return _NUMBER.sub("", squeeze(title))


def _passages(lines: list[TextLine]) -> Iterator[Passage]:
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in lines:
        if line.kind == "heading":
            sections.append((unnumbered(line.text)[:PASSAGE_CHARS], []))
        elif line.kind == "code" or (not line.is_listing and _WORD.search(line.text)):
            sections[-1][1].append(line.text)
    for heading, texts in sections:
        for text in split_text("\n".join(texts), PASSAGE_CHARS):
            yield Passage(heading, squeeze(text))
