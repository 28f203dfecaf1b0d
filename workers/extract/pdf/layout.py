"""A PDF's text has places and sizes but no structure, so headings, paragraphs, lists and code are inferred."""

import re
from collections import Counter
from itertools import pairwise

from turbohtml import Element, Text

from workers.extract.html.dom import make
from workers.extract.pdf.lines import Line
from workers.extract.pdf.tables import with_tables

_ITEM = re.compile(r"(?:[•◦▪▫■●○‣⁃·\uf0a7\uf0b7]\s*|[-–*]\s+|(?P<number>\d{1,3})[.)]\s+)(?=\S)")
_PAGE_NUMBER = re.compile(r"(?:page |- )?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d+| -)?", re.I)
_LEADER = re.compile(r"(?: ?\.){5,}+ ?")
_WORD = re.compile(r"[^\W\d]++(?:-[^\W\d]++)*+")
_ENDS_SENTENCE = (".", "!", "?", ":", "。", '."', ".”", ".)")


def to_html(pages: list[list[Line]]) -> Element:
    pages = _without_margins(pages)
    lines = [line for page in pages for line in page]
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body_size = sizes.most_common(1)[0][0]
    blocks = _blocks([list(with_tables(page)) for page in pages], body_size)
    titled = sorted({block[0].size for block in blocks if _is_heading(block, body_size)}, reverse=True)
    vocabulary = {word.lower() for line in lines for word in _WORD.findall(line.text)}

    root = Element("div")
    lists: list[tuple[float, Element]] = []  # Those that are open, each with its indent.
    for block in blocks:
        first, text = block[0], _joined(block, vocabulary)
        if first.table:
            element = first.table
        elif _is_heading(block, body_size):
            element = make(f"h{min(titled.index(first.size) + 1, 6)}", text)
        elif all(line.monospaced for line in block):
            element = Element("pre", None, [make("code", _listing(block))])
        elif item := _ITEM.match(text):
            _add_item(root, lists, first, item)
            continue
        else:
            element = _paragraph(block, vocabulary)
        lists.clear()
        root.append(element)
    return root


def _without_margins(pages: list[list[Line]]) -> list[list[Line]]:
    """Drop page numbers, and the headers and footers that run from page to page."""

    def edges(page: list[Line]) -> list[Line]:
        ordered = sorted(page, key=lambda line: line.baseline)
        apart = [(ordered[0], ordered[1]), (ordered[-1], ordered[-2])] if len(page) > 2 else []
        return [line for line, near in apart if abs(line.baseline - near.baseline) > 1.8 * line.size]

    def key(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "", line.text), round(line.baseline)

    def step(line: Line, number: int) -> tuple[int, int] | None:
        digits = re.search(r"^\d{1,4}\b(?!\.)|(?<= )\d{1,4}$", line.text)
        return (int(digits[0]) - number, round(line.baseline)) if digits else None

    seen = Counter(key(line) for page in pages for line in edges(page))
    # A header that names the chapter changes its words, but its number keeps step with the pages.
    steps = Counter(step(line, number) for number, page in enumerate(pages) for line in edges(page))
    del steps[None]
    kept = []
    for number, page in enumerate(pages):
        usual = sorted(line.size for line in page)[len(page) // 2] if page else 0
        running = [
            line
            for line in edges(page)
            if line.size <= usual + 1
            and (seen[key(line)] > 2 or steps[step(line, number)] > 2 or _PAGE_NUMBER.fullmatch(line.text))
        ]
        kept.append([line for line in page if line not in running])
    return kept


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
            if blocks and _continues(blocks[-1], line, leading):
                blocks[-1].append(line)
            else:
                blocks.append([line])
    return blocks


def _continues(block: list[Line], line: Line, leading: float) -> bool:
    last = block[-1]
    step = (last.baseline - line.baseline) / line.size
    if last.table or line.table or abs(last.size - line.size) > 0.12 * line.size:
        return False
    if last.text.endswith("\xad"):
        return True
    if block[0].monospaced and last.monospaced:
        return line.monospaced and 0 < step < 2.2 * leading
    ended = last.text.endswith(_ENDS_SENTENCE)
    item = _ITEM.match(line.text)
    if (item and (ended or not item["number"] or _ITEM.match(block[0].text) or item["number"] == "1")) or (
        _LEADER.search(last.text) or (last.bold != line.bold and (ended or len(block) == 1))
    ):
        return False
    if step < -1:  # A new column or page.
        return not ended and line.text[0].islower() and not line.monospaced
    if step > max(leading, 1.2) * 1.2:
        return False
    is_indented = line.left - last.left > 0.8 * line.size and not (len(block) == 1 and _ITEM.match(last.text))
    stopped_short = line.right - last.right > 8 * line.size
    return not (ended and (is_indented or stopped_short or line.monospaced))


def _is_heading(block: list[Line], body_size: float) -> bool:
    first, text = block[0], " ".join(line.text for line in block[:4])
    if first.table or len(block) > 3 or len(text) > 200 or _LEADER.search(text) or not any(map(str.isalpha, text)):
        return False
    if first.size >= body_size * 1.15:
        return not (text.endswith(".") and len(text) > 80)
    return first.bold and len(block) == 1 and first.size >= body_size and len(text) < 80 and text[-1] not in ".,:;"


def _paragraph(block: list[Line], vocabulary: set[str]) -> Element:
    """Wrapped lines are joined, but the rows of a table or an address keep a line each."""
    paragraph, start = Element("p"), 0
    measure, margin = max(line.right - line.left for line in block), max(line.right for line in block)
    for end, (line, following) in enumerate(pairwise(block), 1):
        width, word = line.right - line.left, following.text.partition(" ")[0]
        had_room = min(measure - width, margin - line.right) > (6 + min(len(word), 30)) * line.size
        has_columns = line.text.isascii() and width > 0.75 * line.size * len(line.text)
        is_whole = line.baseline - following.baseline > 0.8 * line.size  # pdfium also splits lines at raised signs.
        if (had_room or has_columns) and is_whole and not line.text.endswith("\xad"):
            paragraph.extend([Text(_joined(block[start:end], vocabulary)), Element("br")])
            start = end
    paragraph.append(Text(_joined(block[start:], vocabulary)))
    return paragraph


def _joined(block: list[Line], vocabulary: set[str]) -> str:
    pieces = []
    for line, following in pairwise(block):
        text, head = line.text, following.text
        if text.endswith(("\xad", "-")) and text[-2:-1].isalpha():
            stem, rest = text[:-1].rpartition(" ")[2], _WORD.match(head)
            # "well-known" keeps its hyphen if the document writes it so elsewhere.
            compound = not head[0].islower() or (rest and f"{stem}-{rest[0]}".lower() in vocabulary)
            pieces.append(text[:-1] + ("-" if compound else ""))
        else:
            is_unspaced = "\u3000" <= text[-1] <= "\u9fff" and "\u3000" <= head[0] <= "\u9fff"
            pieces.append(text if is_unspaced or text.endswith("\xad") else text + " ")
    return _LEADER.sub(" … ", "".join(pieces) + block[-1].text).replace("\xad", "-")


def _listing(block: list[Line]) -> str:
    margin = min(line.left for line in block)
    return "\n".join(
        " " * min(round((line.left - margin) / (0.6 * line.size)), 80) + line.text.replace("\xad", "-")
        for line in block
    )


def _add_item(root: Element, lists: list[tuple[float, Element]], line: Line, item: re.Match[str]) -> None:
    tag, slack = "ol" if item["number"] else "ul", line.size / 2
    while lists and (
        lists[-1][0] > line.left + slack or (lists[-1][0] > line.left - slack and lists[-1][1].tag != tag)
    ):
        lists.pop()
    if not lists or (lists[-1][0] < line.left - slack and len(lists) < 10):
        parent = lists[-1][1][-1] if lists else root
        assert isinstance(parent, Element)
        opened = Element(tag, {"start": item["number"]} if item["number"] else None)
        parent.append(opened)
        lists.append((line.left, opened))
    lists[-1][1].append(make("li", item.string[item.end() :]))
