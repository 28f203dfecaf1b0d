"""HTML: one parse, one clean-up."""

import turbohtml
from turbohtml import Element

from workers.document import Document


def parse(document: Document) -> turbohtml.Document:
    try:
        charset = document.charset if isinstance(document.body, bytes) else None
        return turbohtml.parse(document.body, encoding=charset, positions=False)
    except LookupError:
        return turbohtml.parse(document.body, positions=False)


def prepare(document: Document) -> tuple[turbohtml.Document, Element]:
    """The tree and its cleaned body, as the choice of content gets them."""
    tree = parse(document)
    body = tree.find("body") or Element("body")
    body.remove(
        "script, style, template, noscript, svg, iframe, select, textarea, input, dialog, [role=dialog], "
        "[hidden]:not([role=tabpanel]), [style*='display:none'], [style*='display: none']"
    )
    return tree, body
