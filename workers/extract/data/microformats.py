"""Posts that are marked with the classes of hAtom or h-entry, which is all that a stock WordPress theme declares."""

from turbohtml import Document, Element

from workers.extract.data.items import Item
from workers.extract.html.dom import attr
from workers.extract.html.visible import text_of
from workers.extract.links import Resolver


def read(tree: Document, resolver: Resolver) -> list[Item]:
    entries = (_entry(element, resolver) for element in tree.select(".hentry, .h-entry"))
    return [entry for entry in entries if "headline" in entry]


def _entry(entry: Element, resolver: Resolver) -> Item:
    """With schema.org's names for its properties."""
    title = entry.select_one(".entry-title, .p-name:not(.h-card *, .h-card)")
    link = (title and title.select_one("a[href]")) or entry.select_one("a.u-url[href]:not(.h-card *, .h-card)")
    author = entry.select_one(".author .fn, .p-author, [rel~=author]")
    summary = entry.select_one(".entry-summary, .p-summary")
    found = {
        "@type": "h-entry",
        "headline": title and text_of(title),
        "url": link and resolver.absolute(attr(link, "href")),
        "description": summary and text_of(summary),
        "author": author and text_of(author),
        "datePublished": _time(entry.select_one(".published, .dt-published, time.entry-date")),
        "dateModified": _time(entry.select_one(".updated, .dt-updated")),
    }
    return {name: value for name, value in found.items() if value}


def _time(element: Element | None) -> str | None:
    return (element.attr("datetime") or element.attr("title") or text_of(element)) if element else None
