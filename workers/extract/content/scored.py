"""The choice of content by the model."""

from turbohtml import Document, Element

from workers.extract.content import model
from workers.extract.content.features import Features
from workers.extract.content.outline import outline
from workers.extract.content.prune import prune
from workers.extract.content.verdict import decide


def keep_content(tree: Document, body: Element) -> Element:
    page, elements, leaves = outline(tree, body)
    features = Features(page)
    prune(page, elements, leaves, decide(features, model.shipped()(features)))
    return body
