"""The `auto` extractor's choice of content."""

from functools import partial

from turbohtml import Document, Element

from workers.extract.content.navigation import strip_navigation
from workers.extract.content.trimming import keep_landmark, trim
from workers.extract.content.unscored import is_huge, is_plain, is_short
from workers.extract.html import clean
from workers.extract.html.dom import body_of
from workers.extract.html.metadata import Metadata


def choose(tree: Document, metadata: Metadata, *, manual: bool = False, comments: bool = False) -> Element:
    """Clean the page, prune it down to the main content, and return the element that holds what is left."""
    if manual or is_plain(body_of(tree)):
        return strip_navigation(clean(tree, keep_landmark))
    links = len(tree.select("a"))
    body = prepare(tree, None if comments else metadata.headline)
    if is_short(body) or is_huge(body):
        return strip_navigation(body)
    from workers.extract.content.scored import keep_content  # numpy is slow to load

    return keep_content(body, metadata, links=links, comments=comments)


def prepare(tree: Document, headline: Element | None) -> Element:
    """The body as the model gets it. Half of the average page's elements go before the clean-up."""
    return clean(tree, partial(trim, headline=headline))
