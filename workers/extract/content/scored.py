"""The choice of content by the model."""

from turbohtml import Element

from workers.extract.content import model
from workers.extract.content.blocks import Blocks
from workers.extract.content.outline import Outline
from workers.extract.content.prune import prune
from workers.extract.content.selection import select
from workers.extract.html.metadata import Metadata


def keep_content(body: Element, metadata: Metadata, *, comments: bool) -> Element:
    page = Outline(body, metadata)
    if not page.texts:
        return body
    blocks = Blocks(page)
    return prune(page, select(blocks, model.shipped().predict(blocks), comments=comments))
