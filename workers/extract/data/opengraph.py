"""Open Graph's meta tags, as one item."""

from turbohtml import Document

from workers.extract.data.items import Item, add

_PREFIXES = ("og:", "article:", "product:", "book:", "profile:", "music:", "video:", "fb:")


def read(tree: Document) -> list[Item]:
    """`og:title` is the property `title`, and `og:type` is `@type`. The other prefixes stay."""
    item: Item = {}
    for meta in tree.select("meta"):
        name = (meta.attr("property") or meta.attr("name") or "").strip().lower()
        if name.startswith(_PREFIXES) and (content := meta.attr("content")) is not None:
            add(item, "@type" if name == "og:type" else name.removeprefix("og:"), content.strip())
    return [item] if item else []
