r"""Backslashes for page text that a Markdown reader would take for markup, and for no other text.

The Markdown writer's own escaping is switched off, since it marks every sign that could ever be markup, as in
`snake\_case` and `f(a\[, b\])`. Text nodes are escaped here instead, before they are written. In the patterns, a
NUL is the edge of a node.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from turbohtml import Element, Node, Text

from workers.extract.html.dom import BLOCK_TAGS, HEADINGS, text_nodes
from workers.extract.html.text import VERBATIM, JoinedText

_BLOCKS = ", ".join(BLOCK_TAGS)
_EMPHASIS = {"*": "b, strong, i, em", "~": "del, s"}  # The elements that are written with each sign.

# Signs that may be markup anywhere in a line, and the surroundings in which they may.
_SURROUNDINGS = {
    **dict.fromkeys("`*~", ""),
    "]": r"(?=\0*\()",
    "\\": r"(?![^\W_])",
    "<": r"(?=\0*[a-zA-Z/!?]|[^\s<>@]{1,64}@)",
    "&": r"(?=[\0#\w]{1,40};)",
    "!": r"(?=\0)",
    "#": r"(?<=[\s\0]#)(?=#{0,9}\s*\0)",
    "_": r"(?:(?<!\w_)|(?!\w)|(?<=__)|(?=_))",
}
_INLINE = {sign: re.compile(re.escape(sign) + around) for sign, around in _SURROUNDINGS.items()}
# Signs that are markup at the start of a line. The group that matches is the one to escape.
_LINE_START = re.compile(
    r"""\0 \s*+ (?=[-+*_=~|:>\#[\d]) (?=
        (>) | ([-+*]) [\s\0] | (\#) \#*+ [\s\0] | (~) [~\0]{2} | ([-=_*|:]) [-=_*|:\s]*+ \0
        | \d [\d\0]{0,20} ([.)]) [\s\0]
        | (\[) (?: [ xX]\] | [^]]{0,999}+ (?:\]\0*\([^]]{0,999}+)* \]\0*: )
    )""",
    re.X,
)
# Runs that can open or close emphasis: not those between spaces, nor underscores inside a word.
_DELIMITERS = {
    "*": re.compile(r"(?<!\s)\*|\*(?!\s)"),
    "~": re.compile(r"(?<!\s)~|~(?!\s)"),
    "_": re.compile(r"(?<![^\W_])(?<!_)_++(?!\s)|(?<![\s_])_++(?![^\W_])"),
}
_BRACKETED = re.compile(r"(?:[^][]|\[[^][]*\](?!\())*+")


def escape(root: Element, *, setext: bool) -> None:
    _Escaper(root, setext).run(JoinedText(root))


def starts_line(node: Node) -> bool:
    """Whether nothing is written between the start of a line and this node."""
    while True:
        for before in node.previous_siblings:
            if isinstance(before, Element) and (last := _last_written(before)):
                return isinstance(last, Element) and last.tag != "img"
            if isinstance(before, Text) and before.data.strip():
                return False
        parent = node.parent
        if not isinstance(parent, Element) or parent.tag in BLOCK_TAGS:
            return True
        node = parent


def _last_written(node: Node) -> Node | None:
    """The last text, image, line break or block in or at this node."""
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, Element):
            if node.tag in BLOCK_TAGS or node.tag in ("br", "img"):
                return node
            pending += node.children
        elif isinstance(node, Text) and node.data.strip():
            return node
    return None


class _Escaper:
    def __init__(self, root: Element, setext: bool) -> None:
        self._root, self._setext = root, setext
        self._paired: dict[tuple[Element, str], bool] = {}

    def run(self, joined: JoinedText) -> None:
        text = joined.text
        places: defaultdict[Text, set[int]] = defaultdict(set)
        for sign in filter(text.__contains__, _INLINE):
            for match, node, _ in joined.find(_INLINE[sign]):
                if self._is_inline_markup(sign, node):
                    places[node].add(match.start() - text.rfind("\0", 0, match.start()) - 1)
        for match, node, number in joined.find(_LINE_START):
            if starts_line(node) and not self._is_after_markup(node):
                place = match.start(match.lastindex or 0)
                holder = joined.nodes[number + text.count("\0", match.end(), place)]  # "1" and "." may be two nodes.
                places[holder].add(place - text.rfind("\0", 0, place) - 1)
        if "[" in text or "]" in text:
            for node in self._in_unbalanced_links():
                places[node].update(match.start() for match in re.finditer(r"[][]", node.data))
        for node, cuts in places.items():
            own = node.data
            node.data = "\\".join(own[a:b] for a, b in pairwise([0, *sorted(cuts), len(own)]))

    def _in_unbalanced_links(self) -> Iterator[Text]:
        """Brackets can stand in a link's text only in pairs."""
        for link in self._root.iter_elements("a"):
            if ("[" in (text := link.text) or "]" in text) and not _BRACKETED.fullmatch(text):
                yield from (node for node in text_nodes(link) if not _closest(node, VERBATIM))

    def _is_inline_markup(self, sign: str, node: Text) -> bool:
        if sign in "*~_":
            return self._can_pair(_closest(node, _BLOCKS) or self._root, sign)
        if sign == "]":  # Within a link, brackets are escaped all together or not at all.
            return _closest(node, "a") is None
        if sign == "!":
            return _precedes_link(node)
        return sign != "#" or _closest(node, HEADINGS) is not None

    def _can_pair(self, block: Element, sign: str) -> bool:
        """Whether a sign of emphasis could find a partner in its block."""
        if (block, sign) not in self._paired:
            runs = _DELIMITERS[sign].findall("\0".join(block.strings))
            is_written = sign in _EMPHASIS and block.select_one(_EMPHASIS[sign]) is not None
            self._paired[block, sign] = len(runs) > 1 or is_written
        return self._paired[block, sign]

    def _is_after_markup(self, node: Text) -> bool:
        """Whether the writer puts something before this text: a cell's bar, a heading's `#`, a bracket or stars."""
        if _closest(node, "td, th, a[href]" if self._setext else f"td, th, a[href], {HEADINGS}"):
            return True
        return any(map(str.isalnum, node.data)) and _closest(node, "b, strong, i, em") is not None


def _closest(node: Text, selector: str) -> Element | None:
    parent = node.parent
    return parent.closest(selector) if parent else None


def _precedes_link(node: Node) -> bool:
    while (after := node.next_sibling) is None:
        if not isinstance(node.parent, Element) or node.parent.tag in BLOCK_TAGS:
            return False
        node = node.parent
    if not isinstance(after, Element):
        return isinstance(after, Text) and not after.data
    return (
        after.tag not in BLOCK_TAGS
        and after.tag != "br"
        and (after.tag == "a" or not after.text or after.select_one("a") is not None)
    )
