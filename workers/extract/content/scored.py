"""The choice of content by the model."""

from turbohtml import Element

from workers.extract.content import model
from workers.extract.content.blocks import Blocks
from workers.extract.content.navigation import strip_navigation
from workers.extract.content.outline import Outline
from workers.extract.content.prune import prune
from workers.extract.content.selection import select
from workers.extract.html.metadata import Metadata

_MAX_DEPTH = 128  # Only unclosed tags nest deeper, and then an element's ancestors say nothing about it.


def keep_content(body: Element, metadata: Metadata, *, links: int, comments: bool) -> Element:
    page = Outline(body, metadata, links)
    if not page.texts:
        return body
    if 2 ** len(page.jumps) > _MAX_DEPTH:
        return strip_navigation(body)
    trained = model.shipped()
    blocks = Blocks(page, trained.vocabulary)
    return prune(page, select(blocks, trained.predict(blocks), comments=comments))
