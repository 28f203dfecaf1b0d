"""The `auto` extractor's choice of content."""

from turbohtml import Document, Element

from workers.extract.content.markup import is_manual, is_plain
from workers.extract.content.navigation import strip_navigation


def choose(tree: Document, body: Element) -> Element:
    """Prune `body` down to the main content, and return the element that holds what is left."""
    if is_manual(tree, body) or is_plain(body):
        return strip_navigation(body)
    # Scoring needs numpy, which is slow to import.
    from workers.extract.content.scored import keep_content

    return keep_content(tree, body)
