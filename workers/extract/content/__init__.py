"""The `auto` extractor's choice of content."""

from turbohtml import Document, Element


def choose(tree: Document, body: Element) -> Element:
    """Prune `body` down to the main content, and return the element that holds what is left."""
    root = body.select_one("main, [role=main]") or body
    return root.remove("nav, aside, footer")
