"""Small helpers over the tree."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import accumulate, chain
from typing import cast

from turbohtml import Document, Element, Node, NodeFilter, NodeIterator, Text, XPath

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
HEADINGS = ", ".join(HEADING_TAGS)
BLOCKS = f"p, div, ul, ol, dl, pre, table, blockquote, section, {HEADINGS}"
# Every element that starts a new line in Markdown.
BLOCK_TAGS = frozenset(
    f"{BLOCKS}, li, dt, dd, td, th, tr, caption, figure, figcaption, details, summary, article, main, aside, header, "
    "footer, nav, address, form, fieldset, hgroup, hr, body".split(", ")
)
KEPT = "data-longline-keep"  # Marks what `keep_selectors` matched, so that the clean-up spares it.

_compiled = cache(XPath)  # `Node.xpath` would compile a path again for each page.


class ElementIndex:
    """A page's elements by tag, role, style and class. Of the many classes in rules, only those in use cost a scan."""

    def __init__(self, root: Element, tags: tuple[str, ...]) -> None:
        self._root = root
        self.tags = by_tag(root, tags)
        self.classes = set(" ".join(set(strings(root, "descendant::*/@class"))).split())
        self.roles: defaultdict[str | None, list[Element]] = defaultdict(list)
        for element in root.select("[role]"):
            self.roles[element.attr("role")].append(element)
        self.styles = [(element, attr(element, "style")) for element in root.select("[style]")]

    @cached_property
    def ids(self) -> set[str]:
        return set(strings(self._root, "descendant::*/@id"))

    def select(self, classes: frozenset[str], form: str = "{}") -> list[Element]:
        """Elements with one of these classes. `form` puts that selector into a longer one."""
        present = self.classes & classes
        if not present:
            return []
        return self._root.select(form.format(f":is({','.join('.' + name for name in present)})"))


def by_tag(root: Element, tags: tuple[str, ...]) -> defaultdict[str, list[Element]]:
    """One native pass, however many tags are asked for."""
    found = defaultdict(list)
    for element in root.iter_elements(tags):
        found[element.tag].append(element)
    return found


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def body_of(tree: Document) -> Element:
    found = (node for node in tree.root or () if isinstance(node, Element) and node.tag != "head")
    return next(found, None) or Element("body")


def strings(node: Node, path: str) -> list[str]:
    return cast(list[str], _compiled(path)(node))


def elements(node: Node, path: str) -> list[Element]:
    return cast(list[Element], _compiled(path)(node))


def text_nodes(node: Node) -> list[Text]:
    """The nodes that `node.strings` reads, in the same order."""
    return cast(list[Text], list(NodeIterator(node, NodeFilter.SHOW_TEXT)))


def words(node: Node | None) -> str:
    """The node's text on one line."""
    return " ".join(node.text.split()) if node else ""


def holds(node: Node, characters: int) -> bool:
    """Whether the node has this much text. Reads no further than that."""
    return any(map(characters.__le__, accumulate(map(len, node.stripped_strings))))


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


def stands_alone(node: Node) -> bool:
    """Whether the node is all that its parent shows."""
    siblings = chain(node.previous_siblings, node.next_siblings)
    return not any(isinstance(other, Element | Text) and other.text.strip() for other in siblings)


def remove(found: Iterable[Element]) -> None:
    for element in found:
        element.extract()


def become(element: Element, tag: str, text: str) -> None:
    element.tag = tag
    element.set_text(text)


def make(tag: str, text: str) -> Element:
    return Element(tag, None, [Text(text)])
