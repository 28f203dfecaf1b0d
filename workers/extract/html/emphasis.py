"""Bold, italic and struck text, in stars and tildes wherever a Markdown reader accepts those.

CommonMark ignores a closing `**` between punctuation and a letter, as in `**注意：**蒸汽`. For one such case the
Markdown writer turns to HTML tags on the whole page. So emphasis is given to it as plain text between two
placeholders, and each pair is spelled afterwards, when the characters around it are known.
"""

import re

from turbohtml import Element, Node, Text

from workers.extract.html.dom import BLOCK_TAGS, HEADINGS

# Unicode noncharacters, which `formats.render` removes from the page's own text.
_ITALIC, _BOLD, _STRUCK = "\ufde0", "\ufde1", "\ufde2"
PLACEHOLDERS = _ITALIC + _BOLD + _STRUCK
_STARS = _ITALIC + _BOLD
_BY_TAG = {"i": _ITALIC, "em": _ITALIC, "b": _BOLD, "strong": _BOLD, "del": _STRUCK, "s": _STRUCK}
_CODE = "pre, code, kbd, samp, math"
_NO_EFFECT_IN = {_ITALIC: f"i, em, {_CODE}", _BOLD: f"b, strong, {HEADINGS}, {_CODE}", _STRUCK: f"del, s, {_CODE}"}
_SPELLINGS = {_ITALIC: "*", _BOLD: "**", _STRUCK: "~~"}
_PAIRS = {mark: re.compile(f"{mark}([^{mark}]*){mark}") for mark in PLACEHOLDERS}
_LINE_ENDS = (*BLOCK_TAGS, "br", "cell-break")
# Punctuation that is text, and so can move out of the emphasis. A link's or code span's own signs cannot.
_PUNCTUATION = rf"(?:\\[^\w\s]|[^\w\\`[\]<>$|{PLACEHOLDERS}])"
_LEADING = re.compile(rf"(?:(?!!\[){_PUNCTUATION})*+")
_TRAILING = re.compile(rf"(?:(?<=[^\W_])|(?<=[{_STARS}])){_PUNCTUATION}++\Z")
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
    used = [placeholder for placeholder in PLACEHOLDERS if placeholder in markdown]
    for placeholder in used:
        markdown = _PAIRS[placeholder].sub(_fit, markdown.replace(placeholder * 2, ""))  # Neighbours merge.
    for placeholder in used:
        markdown = markdown.replace(placeholder, _SPELLINGS[placeholder])
    return markdown


def _fit(pair: re.Match[str]) -> str:
    """Move spaces out of a pair, and punctuation too where a letter stands on the other side."""
    inner = pair[1]
    if inner[:1].isalnum() and inner[-1].isalnum():
        return pair[0]
    text, (start, end), placeholder = pair.string, pair.span(), pair[0][0]
    same_run = "" if placeholder == _STRUCK else _STARS  # Stars that touch count as one delimiter.
    before, after = text[max(0, start - 2) : start].rstrip(same_run)[-1:], text[end : end + 2].lstrip(same_run)[:1]
    left = " " if inner[:1].isspace() and before.strip() else ""
    right = " " if inner[-1:].isspace() and after.strip() else ""
    inner = inner.strip()
    if not left and before.isalnum() and not inner.lstrip(same_run)[:1].isalnum():
        leading = _LEADING.match(inner)
        moved = leading[0] if leading and placeholder != _STRUCK else ""
        left, inner = moved or " ", inner[len(moved) :]
    if not right and after.isalnum() and inner and not inner.rstrip(same_run)[-1:].isalnum():
        trailing = placeholder != _STRUCK and not _ENDS_IN_LINK.search(inner) and _TRAILING.search(inner)
        right, inner = (trailing[0], inner[: trailing.start()]) if trailing else (" ", inner)
    return f"{left}{placeholder}{inner}{placeholder}{right}" if inner else left or right
