"""A PDF's text has places and sizes but no structure, so headings, paragraphs, lists and code are inferred."""

import re
from collections import Counter
from itertools import chain, pairwise

from turbohtml import Element, Node, Text

from workers.extract.html.dom import make
from workers.extract.pdf import headings
from workers.extract.pdf.columns import in_reading_order
from workers.extract.pdf.headings import LEADER, Bookmarks
from workers.extract.pdf.lines import Line, links_in
from workers.extract.pdf.links import linked
from workers.extract.pdf.margins import without_margins
from workers.extract.pdf.pagination import MARK
from workers.extract.pdf.tables import with_tables

_ITEM = re.compile(r"(?:[•◦▪▫■●○‣⁃·\uf0a7\uf0b7]\s*|[-–*]\s+|(?P<number>\d{1,3})[.)]\s+)(?=\S)")
_WORD = re.compile(r"[^\W\d]++(?:-[^\W\d]++)*+")
_COMPOUND = re.compile(r"\b[^\W\d]++(?:-[^\W\d]++)++")
_ENDS_SENTENCE = (".", "!", "?", ":", "。", '."', ".”", ".)")


def to_html(pages: list[list[Line]], bookmarks: Bookmarks) -> tuple[Element, str | None]:
    """The content, with a `MARK` where each page after the first starts, and its greatest heading."""
    pages = without_margins(pages)
    sizes: Counter[float] = Counter()
    for line in chain(*pages):
        sizes[line.size] += len(line.text)
    body_size = sizes.most_common(1)[0][0]
    vocabulary = set(_COMPOUND.findall(" ".join(line.text for line in chain(*pages) if "-" in line.text).lower()))
    pages = [_arranged(page, bookmarks.get(number, [])) for number, page in enumerate(pages)]
    filled = [number for number, page in enumerate(pages) if page]
    for before, number in pairwise([0, *filled]):
        pages[number][0].new_pages = number - before

    blocks = _blocks(pages, body_size)
    ranks = headings.ranks(blocks, body_size)
    levels = headings.levels([rank for rank in ranks if rank])
    root = Element("div")
    lists: list[tuple[float, Element]] = []  # Those that are open, each with its indent.
    for block, rank in zip(blocks, ranks, strict=True):
        first = block[0]
        is_code = all(line.monospaced for line in block)
        item = None if first.table or rank or is_code else _ITEM.match(first.text)
        if first.new_pages and item and lists:  # A paragraph for the mark would end the list.
            _last_item(lists).append(Text(MARK * first.new_pages))
        elif first.new_pages:
            root.append(make("p", MARK * first.new_pages))
        if item:
            _add_item(root, lists, first, item, linked(_joined(block, vocabulary)[item.end() :], links_in(block)))
            continue
        lists.clear()
        if first.table:
            root.append(first.table)
        elif rank:
            root.append(make(f"h{next(levels)}", _joined(block, vocabulary)))
        else:
            root.append(
                Element("pre", None, [make("code", _listing(block))]) if is_code else _paragraph(block, vocabulary)
            )
    titles = [(rank, block) for rank, block in zip(ranks, blocks, strict=True) if rank]
    greatest = min(titles, key=lambda title: title[0])[1] if titles else None
    return root, _joined(greatest, vocabulary).replace(MARK, "") if greatest else None


def _arranged(page: list[Line], bookmarks: list[tuple[int, str]]) -> list[Line]:
    lines = in_reading_order(page)
    headings.mark_bookmarked(lines, bookmarks)
    return list(with_tables(lines))


def _blocks(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    steps = Counter(
        round(step / below.size, 1)
        for page in pages
        for above, below in pairwise(page)
        if above.size == below.size == body_size and 0.9 * body_size < (step := above.baseline - below.baseline)
    )
    common = [step for step, count in steps.items() if count * 4 >= max(steps.values())]
    leading = min(*common, 2.2) if common else 1.2
    blocks: list[list[Line]] = []
    for page in pages:
        for line in page:
            if blocks and _continues(blocks[-1], line, leading, body_size):
                blocks[-1].append(line)
            else:
                blocks.append([line])
    return blocks


def _continues(block: list[Line], line: Line, leading: float, body_size: float) -> bool:
    last = block[-1]
    step = (last.baseline - line.baseline) / line.size
    if last.table or line.table or abs(last.size - line.size) > 0.12 * line.size:
        return False
    if last.outline_level is not None or line.outline_level is not None:
        return False
    if last.text.endswith("\xad"):
        return True
    if block[0].monospaced and last.monospaced:
        return line.monospaced and 0 < step < 2.2 * leading
    ended = last.text.endswith(_ENDS_SENTENCE)
    item = _ITEM.match(line.text)
    if (item and (ended or not item["number"] or _ITEM.match(block[0].text) or item["number"] == "1")) or (
        LEADER.search(last.text) or (last.bold != line.bold and (ended or len(block) == 1))
    ):
        return False
    if step < -1:  # A new column or page.
        return not ended and line.text[0].islower() and not line.monospaced
    if step > max(leading, 1.2) * (1.35 if last.bold and line.bold and line.size > body_size else 1.2):
        return False
    is_indented = line.left - last.left > 0.8 * line.size and not (len(block) == 1 and _ITEM.match(last.text))
    stopped_short = line.right - last.right > 8 * line.size
    return not (ended and (is_indented or stopped_short or line.monospaced))


def _paragraph(block: list[Line], vocabulary: set[str]) -> Element:
    """Wrapped lines are joined, but the rows of a table or an address keep a line each."""
    paragraph, start = Element("p"), 0
    measure, margin = max(line.right - line.left for line in block), max(line.right for line in block)
    for end, (line, following) in enumerate(pairwise(block), 1):
        width, word = line.right - line.left, following.text.partition(" ")[0]
        had_room = min(measure - width, margin - line.right) > (6 + min(len(word), 30)) * line.size
        has_columns = line.text.isascii() and width > 0.75 * line.size * len(line.text)
        is_below = line.baseline - following.baseline > 0.8 * line.size and not following.new_pages
        if (had_room or has_columns) and is_below and not line.text.endswith("\xad"):
            paragraph.extend(
                [*linked(_joined(block[start:end], vocabulary), links_in(block[start:end])), Element("br")]
            )
            start = end
    paragraph.extend(linked(_joined(block[start:], vocabulary), links_in(block[start:])))
    return paragraph


def _joined(block: list[Line], vocabulary: set[str]) -> str:
    pieces = []
    for line, following in pairwise(block):
        text, head = line.text, following.text
        if text.endswith(("\xad", "-")) and text[-2:-1].isalpha():
            stem = text[:-1].rpartition(" ")[2]
            pieces.append(text[:-1] + ("-" if _is_own_hyphen(stem, head, vocabulary) else ""))
        else:
            is_unspaced = "\u3000" <= text[-1] <= "\u9fff" and "\u3000" <= head[0] <= "\u9fff"
            pieces.append(text if is_unspaced or text.endswith("\xad") else text + " ")
        pieces.append(MARK * following.new_pages)
    return LEADER.sub(" … ", "".join(pieces) + block[-1].text).replace("\xad", "-")


def _is_own_hyphen(stem: str, following: str, vocabulary: set[str]) -> bool:
    """Whether a hyphen at a line's end belongs to the word: in an address, a chain of words, or a known compound."""
    rest = _WORD.match(following)
    if not (rest and following[0].islower()):
        return True
    return "://" in stem or ("-" in stem and "-" in rest[0]) or f"{stem}-{rest[0]}".lower() in vocabulary


def _listing(block: list[Line]) -> str:
    margin = min(line.left for line in block)
    indents = (" " * min(round((line.left - margin) / (0.6 * line.size)), 80) for line in block)
    lines = [indent + line.text.replace("\xad", "-") for indent, line in zip(indents, block, strict=True)]
    return lines[0] + "".join(
        f"{MARK * line.new_pages}\n{text}" for line, text in zip(block[1:], lines[1:], strict=True)
    )


def _add_item(
    root: Element, lists: list[tuple[float, Element]], line: Line, item: re.Match[str], content: list[Node]
) -> None:
    tag, slack = "ol" if item["number"] else "ul", line.size / 2
    while lists and (
        lists[-1][0] > line.left + slack or (lists[-1][0] > line.left - slack and lists[-1][1].tag != tag)
    ):
        lists.pop()
    if not lists or (lists[-1][0] < line.left - slack and len(lists) < 10):
        parent = _last_item(lists) if lists else root
        opened = Element(tag, {"start": item["number"]} if item["number"] else None)
        parent.append(opened)
        lists.append((line.left, opened))
    lists[-1][1].append(Element("li", None, content))


def _last_item(lists: list[tuple[float, Element]]) -> Element:
    item = lists[-1][1][-1]
    assert isinstance(item, Element)
    return item
