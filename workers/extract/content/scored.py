"""The choice of content by the model."""

from turbohtml import Document, Element

from workers.extract.content import model
from workers.extract.content.blocks import Blocks
from workers.extract.content.outline import outline
from workers.extract.content.prune import prune
from workers.extract.content.verdict import decide

_CONTENT = "main, article, [role=main]"


def keep_content(tree: Document, body: Element) -> Element:
    trim(body)
    page, elements, leaves = outline(tree, body)
    if not page.texts:
        return body
    blocks = Blocks(page)
    return prune(page, elements, leaves, decide(blocks, model.shipped()(blocks)))


def trim(body: Element) -> None:
    """Take out the site's declared menus and footers, a quarter of the average page, before the walk."""
    bars = body.select(f":is(nav, footer, [role=navigation], [role=contentinfo]):not(:is({_CONTENT}, blockquote) *)")
    for bar in bars:
        if bar.select_one(f"{_CONTENT}, h1, pre") is None:  # An unclosed bar swallows the page.
            bar.extract()
