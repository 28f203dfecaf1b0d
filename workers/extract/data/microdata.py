"""Microdata, read as search engines do: the standard's rules, and a `content` attribute on any element."""

from collections import defaultdict

from turbohtml import Document, Element, parse

from workers.extract.data.items import DEPTH, Item, add, short_name
from workers.extract.html.dom import attr
from workers.extract.html.visible import text_of
from workers.extract.links import Resolver

_URL_ATTRIBUTES = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}
_VALUE_ATTRIBUTES = {"data": "value", "meter": "value", "time": "datetime"}
_TITLES = frozenset({"name", "headline"})
_PROPERTIES = 100_000  # Of a page. With `itemref`, a few elements could otherwise make any number of them.


def read(tree: Document, resolver: Resolver) -> list[Item]:
    """Applications such as Discourse keep theirs in `noscript`, which the page's own tree holds as text."""
    fallbacks = (noscript.text for noscript in tree.select("noscript"))
    trees = [tree, *(parse(markup, positions=False) for markup in fallbacks if "itemscope" in markup)]
    return [item for each in trees for item in _top_items(each, resolver) if item]


def _top_items(tree: Document, resolver: Resolver) -> list[Item]:
    if not (scopes := tree.select("[itemscope]")):
        return []
    reader = _Reader(tree, resolver)
    return [reader.item(scope) for scope in scopes if not (attr(scope, "itemprop") and _owner(scope))]


def _owner(element: Element) -> Element | None:
    parent = element.parent
    return parent.closest("[itemscope]") if isinstance(parent, Element) else None


class _Reader:
    def __init__(self, tree: Document, resolver: Resolver) -> None:
        self._tree, self._resolver = tree, resolver
        self._room = _PROPERTIES
        self._by_id: dict[str, Element] = {}
        self._properties: defaultdict[Element | None, list[Element]] = defaultdict(list)  # By their item's element.
        for element in tree.select("[itemprop]"):
            self._properties[_owner(element)].append(element)

    def item(self, scope: Element, parents: tuple[Element, ...] = ()) -> Item:
        item: Item = {}
        for name in attr(scope, "itemtype").split():
            add(item, "@type", short_name(name))
        if identifier := attr(scope, "itemid").strip():
            item["@id"] = self._resolver.absolute(identifier) or identifier
        title_link = None
        for element in dict.fromkeys([*self._properties[scope], *self._referenced(scope)]):
            if element == scope or element in parents or len(parents) > DEPTH or self._room <= 0:
                continue
            self._room -= 1
            for name in map(short_name, attr(element, "itemprop").split()[:20]):
                is_item = "itemscope" in element.attrs
                add(item, name, self.item(element, (*parents, scope)) if is_item else self._value(element, name))
                if name in _TITLES and not title_link:
                    title_link = element.closest("a[href]") or element.select_one("a[href]")
        if title_link and "url" not in item:  # In a listing, often the only sign of which page an item belongs to.
            item["url"] = self._resolver.absolute(attr(title_link, "href"))
        return item

    def _referenced(self, scope: Element) -> list[Element]:
        """The properties that `itemref` brings in from elsewhere on the page."""
        identifiers = attr(scope, "itemref").split()
        if identifiers and not self._by_id:
            self._by_id = {attr(element, "id"): element for element in reversed(self._tree.select("[id]"))}
        found = []
        for element in filter(None, map(self._by_id.get, dict.fromkeys(identifiers))):
            inner = [] if "itemscope" in element.attrs else element.select("[itemprop]")
            found += [element, *(other for other in inner if _owner(other) == _owner(element))]
        return found

    def _value(self, element: Element, name: str) -> str:
        if (content := element.attr("content")) is not None:
            return content.strip()
        if name not in _TITLES and (address := element.attr(_URL_ATTRIBUTES.get(element.tag, "href"))):
            return self._resolver.absolute(address) or address
        return element.attr(_VALUE_ATTRIBUTES.get(element.tag, "content")) or text_of(element)
