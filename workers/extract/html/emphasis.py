"""Bold, italic and struck text, in stars and tildes wherever a Markdown reader accepts those.

CommonMark ignores a closing `**` between punctuation and a letter, as in `**注意：**蒸汽`. For one such case the
Markdown writer turns to HTML tags on the whole page. So emphasis is given to it as plain text between two
placeholders, and each pair is spelled afterwards, when the characters around it are known.
"""

import re

from turbohtml import Element, Node, Text

from workers.extract.html.dom import BLOCK_TAGS, HEADINGS
from workers.extract.html.text import BOLD, CELL_BREAK, ITALIC, STRUCK

_BY_TAG = {"i": ITALIC, "em": ITALIC, "b": BOLD, "strong": BOLD, "del": STRUCK, "s": STRUCK}
_CODE = "pre, code, kbd, samp, math"
_NO_EFFECT_IN = {ITALIC: f"i, em, {_CODE}", BOLD: f"b, strong, {HEADINGS}, {_CODE}", STRUCK: f"del, s, {_CODE}"}
_SPELLINGS = {ITALIC: "*", BOLD: "**", STRUCK: "~~"}
_LINE_ENDS = (*BLOCK_TAGS, "br", "cell-break")
# Punctuation that is text, and so can move out of the emphasis. A link's or code span's own signs cannot.
_PUNCTUATION = rf"(?:\\[^\w\s]|[^\w\\`[\]<>$|*{ITALIC}-{CELL_BREAK}])"
_LEADING = re.compile(rf"(?:(?!!\[){_PUNCTUATION})*+")
_TRAILING = re.compile(rf"(?:(?<=[^\W_])|(?<=[^\\]\*)){_PUNCTUATION}++\Z")
_ENDS_IN_LINK = re.compile(r"\]\(\S*\)\W*\Z")


def mark(root: Element) -> None:
    """Replace the elements of emphasis with placeholders around their text."""
    for element in reversed(list(root.iter_elements(_BY_TAG))):
        placeholder, parent = _BY_TAG[element.tag], element.parent
        element.tag = "span"
        if not parent or parent.closest(_NO_EFFECT_IN[placeholder]):
            continue
        if len(element) == 1 and type(text := element[0]) is Text and text.data.strip():  # The usual case.
            text.data = placeholder + text.data + placeholder
        else:
            _surround(element, placeholder)


def _surround(element: Element, placeholder: str) -> None:
    """Emphasis cannot span lines, so each line gets its own."""
    pending: list[Node] = [element]
    while pending:
        node = pending.pop()
        if isinstance(node, Text):
            if node.data.strip():
                node.data = placeholder + node.data + placeholder
        elif not isinstance(node, Element) or node.matches(_CODE) or not node.text.strip():
            continue
        elif next(node.iter_elements(_LINE_ENDS), None):
            pending += node.children
        else:
            node.insert(0, Text(placeholder))
            node.append(Text(placeholder))


def spell(markdown: str) -> str:
    """Turn the placeholders into stars and tildes."""
    for placeholder, spelling in _SPELLINGS.items():
        if placeholder not in markdown:
            continue
        parts = markdown.split(placeholder)
        if not all(parts):  # Neighbours merge, and so do their code spans, which Markdown cannot put side by side.
            parts = markdown.replace(f"`{placeholder * 2}`", "").replace(placeholder * 2, "").split(placeholder)
        for at in range(1, len(parts) - 1, 2):
            if not (parts[at][0].isalnum() and parts[at][-1].isalnum()):
                parts[at - 1], parts[at], parts[at + 1] = _fit(parts[at - 1], parts[at], parts[at + 1], placeholder)
        if not all(parts[1::2]):  # It held only punctuation, which has moved out.
            parts = placeholder.join(parts).replace(placeholder * 2, "").split(placeholder)
        markdown = spelling.join(parts)
    return markdown


def _fit(before: str, inner: str, after: str, placeholder: str) -> tuple[str, str, str]:
    """Move spaces out of a pair, and punctuation too where a letter stands on the other side."""
    same_run = "" if placeholder == STRUCK else f"*{BOLD}"  # Stars that touch count as one delimiter.
    previous, following = before[-4:].rstrip(same_run)[-1:], after[:4].lstrip(same_run)[:1]
    left = " " if inner[0].isspace() and previous.strip() else ""
    right = " " if inner[-1].isspace() and following.strip() else ""
    inner = inner.strip()
    if not left and previous.isalnum() and not inner.lstrip(same_run)[:1].isalnum():
        leading = _LEADING.match(inner)
        moved = leading[0] if leading and placeholder != STRUCK else ""
        left, inner = moved or " ", inner[len(moved) :]
    if not right and following.isalnum() and inner and not inner.rstrip(same_run)[-1:].isalnum():
        trailing = placeholder != STRUCK and not _ENDS_IN_LINK.search(inner[-2_000:]) and _TRAILING.search(inner)
        right, inner = (trailing[0], inner[: trailing.start()]) if trailing else (" ", inner)
    return before + left, inner, right + after
