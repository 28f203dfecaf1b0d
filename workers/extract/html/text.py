"""All the text under an element as one string, which is far quicker to search than its nodes are one by one."""

import re
from collections.abc import Iterator
from functools import cached_property

from turbohtml import Element, Text

from workers.extract.html.dom import text_nodes

# Unicode noncharacters that stand for markup while Markdown is written. They are removed from a page's own text.
PLACEHOLDERS = ITALIC, BOLD, STRUCK, CELL_BREAK, CODE_LINE_END = tuple("\ufde0\ufde1\ufde2\ufde3\ufde4")
VERBATIM = "pre, code, kbd, samp, math, check-box"
# Soft hyphens, word joiners and zero-width spaces: no reader sees them, but a search misses the words that hold them.
_INVISIBLES = "\xad\u2060\ufeff\u200b"
# Zero-width spaces stay in Thai, Khmer and their neighbours, where they divide words.
_INVISIBLE = re.compile(f"[{_INVISIBLES}](?<![\u0e00-\u19ff]\u200b)")
# No-break spaces are written as plain ones, so those beside other space must be left for the writer to collapse.
_LOOSE_SPACE = re.compile(r"\xa0(?:(?<=[\s\0]\xa0)|(?=[\s\0]))")
_TO_SIMPLIFY = {"\xa0": _LOOSE_SPACE} | {sign: re.compile(f"{sign}[^\0]*") for sign in _INVISIBLES}
_PLACEHOLDER = re.compile(f"[{''.join(PLACEHOLDERS)}]")


def without_invisibles(text: str) -> str:
    return _INVISIBLE.sub("", text) if any(map(text.__contains__, _INVISIBLES)) else text


class JoinedText:
    """`text` has a NUL before and after each node's text. Creating it simplifies the characters of the nodes."""

    def __init__(self, root: Element) -> None:
        self.root = root
        # No parser gives a NUL, and the readers of other documents remove control characters.
        parts = ["", *root.strings, ""]
        self.text = "\0".join(parts)
        if any(map(self.text.__contains__, PLACEHOLDERS)):
            for number, node in enumerate(self.nodes):
                node.data = parts[number + 1] = _PLACEHOLDER.sub("", node.data)
            self.text = "\0".join(parts)
        patterns = [pattern for sign, pattern in _TO_SIMPLIFY.items() if sign in self.text]
        if found := {number: node for pattern in patterns for _, node, number in self.find(pattern)}:
            for number, node in found.items():
                node.data = parts[number + 1] = without_invisibles(node.data).replace("\xa0", " ")
            self.text = "\0".join(parts)

    @cached_property
    def nodes(self) -> list[Text]:
        return text_nodes(self.root)

    def find(self, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Text, int]]:
        """Matches outside code, each with its node and that node's number. A NUL belongs to the node after it."""
        text, position, counted, number = self.text, 0, 0, -1
        while match := pattern.search(text, position):
            number += text.count("\0", counted, match.start() + 1)
            counted = match.start() + 1
            node = self.nodes[number]
            if (parent := node.parent) and parent.closest(VERBATIM):
                position = text.index("\0", counted)
            else:
                position = match.end()
                yield match, node, number
