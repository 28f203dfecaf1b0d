"""What a page declares about itself, in JSON-LD, microdata, Open Graph and microformats.

Every syntax is read into the shape of JSON-LD: an item has `@type`, its properties, and other items as values.
"""

from turbohtml import Document, parse

from workers.extract.data import json_ld, microdata, microformats, opengraph
from workers.extract.data.items import Item
from workers.extract.links import Resolver


def read_items(tree: Document, resolver: Resolver) -> tuple[list[Item], list[str]]:
    """The page's items, each with its `@source`, and why any JSON-LD block could not be read."""
    linked, problems = json_ld.read(tree)
    marked = microdata.read(tree, resolver)
    # Applications such as Discourse keep theirs in `noscript`, which the page's own tree holds as text.
    for markup in (noscript.text for noscript in tree.select("noscript")):
        if "itemscope" in markup or "ld+json" in markup:
            fallback = parse(markup, positions=False)
            linked += json_ld.read(fallback)[0]
            marked += microdata.read(fallback, resolver)
    by_source = {
        "json-ld": linked,
        "microdata": marked,
        "opengraph": opengraph.read(tree),
        "microformat": microformats.read(tree, resolver),
    }
    return [item | {"@source": source} for source, items in by_source.items() for item in items], problems
