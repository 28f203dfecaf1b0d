"""Microdata, read as search engines do: the standard's rules, and a `content` attribute on any element."""

from collections import defaultdict

from turbohtml import Document, Element

from common import limits
from workers.extract.data.items import DEPTH, Item, add, short_name, too_large
from workers.extract.html.dom import attr
from workers.extract.html.visible import text_of
from workers.extract.links import Resolver

_URL_ATTRIBUTES = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}
_VALUE_ATTRIBUTES = {"data": "value", "meter": "value", "input": "value", "time": "datetime"}
_TITLES = frozenset({"name", "headline"})
# Nested properties and `itemref` repeat a page's text, so the work for one page is counted in characters.
_PROPERTY_COST = 200


def read(tree: Document, resolver: Resolver) -> list[Item]:
    if not (scopes := tree.select("[itemscope]")):
        return []
    reader = _Reader(tree, resolver)
    items = (reader.item(scope) for scope in scopes if not (attr(scope, "itemprop") and _owner(scope)))
    return list(filter(None, items))


def _owner(element: Element) -> Element | None:
    parent = element.parent
    return parent.closest("[itemscope]") if isinstance(parent, Element) else None


class _Reader:
    def __init__(self, tree: Document, resolver: Resolver) -> None:
        self._tree, self._resolver = tree, resolver
        self._room = limits.RECORD_CHARS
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
            self._spend(_PROPERTY_COST)
            if element == scope or element in parents or len(parents) > DEPTH:
                continue
            for name in map(short_name, attr(element, "itemprop").split()[:20]):
                is_item = "itemscope" in element.attrs
                add(
                    item,
                    name,
                    value := self.item(element, (*parents, scope)) if is_item else self._value(element, name),
                )
                self._spend(len(value))
                if name in _TITLES and not title_link:
                    title_link = element.closest("a[href]") or element.select_one("a[href]")
        if title_link and "url" not in item:  # In a listing, often the only sign of which page an item belongs to.
            item["url"] = self._resolver.absolute(attr(title_link, "href"))
        return item

    def _spend(self, characters: int) -> None:
        self._room -= characters
        if self._room < 0:
            raise too_large()

    def _referenced(self, scope: Element) -> list[Element]:
        """The properties that `itemref` brings in from elsewhere on the page."""
        identifiers = attr(scope, "itemref").split()
        if identifiers and not self._by_id:
            self._by_id = {attr(element, "id"): element for element in reversed(self._tree.select("[id]"))}
        found = []
        for element in filter(None, map(self._by_id.get, dict.fromkeys(identifiers))):
            inner = [] if "itemscope" in element.attrs else element.select("[itemprop]")
            self._spend(_PROPERTY_COST * len(inner))
            found += [element, *(other for other in inner if _owner(other) == _owner(element))]
        return found

    def _value(self, element: Element, name: str) -> str | Item:
        if (content := element.attr("content")) is not None:
            return content.strip()
        if element.tag == "input" and name.endswith("-input"):  # How schema.org marks the field of a search form.
            return {"valueName": attr(element, "name"), "valueRequired": "required" in element.attrs}
        if name not in _TITLES and (address := element.attr(_URL_ATTRIBUTES.get(element.tag, "href"))):
            return self._resolver.absolute(address) or address
        return element.attr(_VALUE_ATTRIBUTES.get(element.tag, "content")) or text_of(element)
