"""The `auto` extractor's choice of content."""

from turbohtml import Document, Element

from workers.extract.content.markup import is_manual, is_plain
from workers.extract.content.navigation import strip_navigation

# Scoring takes over a kilobyte for each node, and a page of this many is a listing or a book: nearly all content.
_SCORED_NODES = 100_000


def choose(tree: Document, body: Element) -> Element:
    """Prune `body` down to the main content, and return the element that holds what is left."""
    if is_manual(tree, body) or is_plain(body) or _is_huge(body):
        return strip_navigation(body)
    # Scoring needs numpy, which is slow to import.
    from workers.extract.content.scored import keep_content

    return keep_content(tree, body)


def _is_huge(body: Element) -> bool:
    nodes = body.xpath("count(descendant::node())")
    return isinstance(nodes, float) and nodes > _SCORED_NODES
