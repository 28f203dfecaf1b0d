"""What a page declares about itself, in JSON-LD, microdata, Open Graph and microformats.

Every syntax is read into the shape of JSON-LD: an item has `@type`, its properties, and other items as values.
"""

from turbohtml import Document

from workers.extract.data import json_ld, microdata, microformats, opengraph
from workers.extract.data.items import Item
from workers.extract.links import Resolver


def read_items(tree: Document, resolver: Resolver) -> tuple[list[Item], list[str]]:
    """The page's items, each with its `@source`, and why any JSON-LD block could not be read."""
    linked, problems = json_ld.read(tree)
    by_source = {
        "json-ld": linked,
        "microdata": microdata.read(tree, resolver),
        "opengraph": opengraph.read(tree),
        "microformat": microformats.read(tree, resolver),
    }
    return [item | {"@source": source} for source, items in by_source.items() for item in items], problems
