"""Small helpers over the tree."""

from collections.abc import Iterable
from typing import cast

from turbohtml import Document, Element, Node, Text

HEADINGS = "h1, h2, h3, h4, h5, h6"
BLOCKS = f"p, div, ul, ol, dl, pre, table, blockquote, section, {HEADINGS}"
KEPT = "data-longline-keep"  # Marks what `keep_selectors` matched, so that the clean-up spares it.


class Classes:
    """The class names that a page uses. Rules know hundreds of names; only those present cost a scan."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self.names = set(" ".join(set(strings(root, ".//@class"))).split())

    def any(self, names: frozenset[str]) -> bool:
        return not self.names.isdisjoint(names)

    def select(self, names: frozenset[str], form: str = "{}") -> list[Element]:
        """Elements with one of these classes. `form` puts that selector into a longer one."""
        present = self.names & names
        if not present:
            return []
        return self._root.select(form.format(f":is({','.join('.' + name for name in present)})"))


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def body_of(tree: Document) -> Element:
    return tree.find(["body", "frameset"]) or Element("body")


def strings(node: Node, path: str) -> list[str]:
    return cast(list[str], node.xpath(path))


def elements(node: Node, path: str) -> list[Element]:
    return cast(list[Element], node.xpath(path))


def words(node: Node | None) -> str:
    """The node's text on one line."""
    return " ".join(node.text.split()) if node else ""


def attr(element: Element, name: str) -> str:
    return element.attr(name) or ""


def beside(siblings: Iterable[Node]) -> Element | None:
    """The nearest element among these siblings, unless text comes first."""
    for node in siblings:
        if isinstance(node, Element):
            return node
        if isinstance(node, Text) and node.data.strip():
            break
    return None


def remove(found: Iterable[Element]) -> None:
    for element in found:
        element.extract()


def become(element: Element, tag: str, text: str) -> None:
    element.tag = tag
    element.set_text(text)


def make(tag: str, text: str) -> Element:
    return Element(tag, None, [Text(text)])
