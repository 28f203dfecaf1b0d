r"""Backslashes for page text that a Markdown reader would take for markup, and for no other text.

The Markdown writer's own escaping is switched off, since it marks every sign that could ever be markup, as in
`snake\_case` and `f(a\[, b\])`. Text nodes are escaped here instead, before they are written. All of a page's text is
searched at once, with a NUL between nodes, and only the nodes with a match are visited.
"""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from turbohtml import Element, Node, Text

from workers.extract.html.dom import BLOCK_TAGS, HEADINGS, text_nodes

_VERBATIM = "pre, code, kbd, samp, math, check-box"
_BLOCKS = ", ".join(BLOCK_TAGS)
_EMPHASIS = {"*": "b, strong, i, em", "~": "del, s"}  # The elements that are written with each sign.

# Signs that may be markup anywhere in a line. The first set lets the search skip other text quickly.
_INLINE = re.compile(
    r"""[\\`<&!\#*~_[\]] (?:
        (?<=[`*~[\]])
        | (?<=\\) (?![^\W_])
        | (?<=<) (?=\0*[a-zA-Z/!?] | [^\s<>@]{1,64}@)
        | (?<=&) (?=[\0\#\w]{1,40};)
        | (?<=!) (?=\0)
        | (?<=[\s\0]\#) (?=\#{0,9}\s*\0)
        | (?<=_) (?: (?<!\w_) | (?!\w) | (?<=__) | (?=_) )
    )""",
    re.X,
)
# Signs that are markup at the start of a line. The group that matches is the one to escape.
_LINE_START = re.compile(
    r"""\0 \s*+ (?=[-+*_=~|:>\#[\d]) (?=
        (>) | ([-+*]) [\s\0] | (\#) \#*+ [\s\0] | (~) [~\0]{2} | ([-=_*|:]) [-=_*|:\s]*+ \0
        | \d [\d\0]{0,20} ([.)]) [\s\0]
        | (\[) (?: [ xX]\] | [^]]{0,999}+ (?:\]\0*\([^]]{0,999}+)* \]\0*: )
    )""",
    re.X,
)
_OPENS_ADDRESS = re.compile(r"\0*\(")
# Runs that can open or close emphasis: not those between spaces, nor underscores inside a word.
_DELIMITERS = {
    "*": re.compile(r"(?<!\s)\*|\*(?!\s)"),
    "~": re.compile(r"(?<!\s)~|~(?!\s)"),
    "_": re.compile(r"(?<![^\W_])(?<!_)_++(?!\s)|(?<![\s_])_++(?![^\W_])"),
}
_BRACKETED = re.compile(r"(?:[^][]|\[[^][]*\](?!\())*+")


def escape(root: Element, *, setext: bool) -> None:
    _Escaper(root, setext).run()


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
        self._strings = list(root.strings)
        self._text = "\0" + "\0".join(self._strings) + "\0"
        self._nodes: list[Text] = []
        self._starts: list[int] = []
        self._paired: dict[tuple[Element, str], bool] = {}
        self._balanced: dict[Element, bool] = {}

    def run(self) -> None:
        places = {match.start() for match, node in self._find(_INLINE) if self._is_inline_markup(match, node)}
        for match, node in self._find(_LINE_START):
            if starts_line(node) and not self._is_after_markup(node):
                places.add(match.start(match.lastindex or 0))
        by_node = defaultdict(list)
        for place in sorted(places):
            by_node[bisect(self._starts, place) - 1].append(place)
        for number, cuts in by_node.items():
            start = self._starts[number] + 1
            ends = [*cuts, start + len(self._strings[number])]
            self._nodes[number].data = "\\".join(self._text[a:b] for a, b in zip([start, *cuts], ends, strict=True))

    def _find(self, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Text]]:
        """Matches outside code, each with its node."""
        position = 0
        while match := pattern.search(self._text, position):
            if not self._nodes:
                self._nodes = text_nodes(self._root)
                self._starts = list(accumulate([len(each) + 1 for each in self._strings], initial=0))
            number = bisect(self._starts, match.start()) - 1
            if _closest(self._nodes[number], _VERBATIM):
                position = self._starts[number + 1]
            else:
                position = match.end()
                yield match, self._nodes[number]

    def _is_inline_markup(self, match: re.Match[str], node: Text) -> bool:
        sign = match[0]
        if sign in "*~_":
            return self._can_pair(_closest(node, _BLOCKS) or self._root, sign)
        if sign in "[]":
            if link := _closest(node, "a[href]"):
                if link not in self._balanced:
                    self._balanced[link] = bool(_BRACKETED.fullmatch(link.text))
                return not self._balanced[link]
            return sign == "]" and bool(_OPENS_ADDRESS.match(self._text, match.end()))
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
