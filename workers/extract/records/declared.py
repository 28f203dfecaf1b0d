"""A record for each product, article, event, job posting and recipe that a page declares."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from workers.extract.data.items import Item, listed
from workers.extract.links import Resolver
from workers.extract.records.columns import ColumnReader, Record, kind_of

# These describe nearly any page as an article, so they give a record only where schema.org gives none.
_WEAK_SOURCES = ("opengraph", "microformat")
_COMPARED = 20  # Earlier records of the same name or page. It keeps the work linear.


def declared_records(
    items: list[Item], url: str, title: str, resolver: Resolver, locale: str
) -> tuple[list[Record], list[str | None]]:
    """The records, and the page that each of them is about, where that is known."""
    reader = ColumnReader(_index(items), resolver, locale)
    found = [
        (item["@source"], record)
        for item in items
        for thing, kind in _things(item)
        if (record := reader.record(thing, kind))["name"]
    ]
    counts = Counter((source, record["type"]) for source, record in found)
    has_schema_org = any(source not in _WEAK_SOURCES for source, _ in found)
    merged = _Merged()
    for source, record in found:
        is_alone = counts[source, record["type"]] == 1
        if not record["url"] and is_alone and _share_a_name(record["name"], title):
            record["url"] = url
        is_dated = record["type"] != "article" or record["published"]
        merged.add(record, source, may_be_new=source not in _WEAK_SOURCES or bool(is_dated and not has_schema_org))
    return [record | {"url": record["url"] or url} for record in merged.records], [r["url"] for r in merged.records]


def _share_a_name(name: str, title: str) -> bool:
    name, title = name.casefold(), title.casefold()
    return bool(title) and (name in title or title in name)


def _index(items: list[Item]) -> dict[str, Item]:
    by_id: dict[str, Item] = {}
    pending: list[Any] = list(items)
    while pending:
        if isinstance(value := pending.pop(), list):
            pending += value
        elif isinstance(value, dict):
            if isinstance(identifier := value.get("@id"), str) and len(value) > len(by_id.get(identifier, ())):
                by_id[identifier] = value
            pending += value.values()
    return by_id


def _things(value: Any, address: Any = None) -> Iterator[tuple[Item, str]]:
    """The things in an item, at any depth. What a thing itself refers to, such as a related product, is not one."""
    if isinstance(value, list):
        for inner in value:
            yield from _things(inner)
    elif isinstance(value, dict) and (kind := kind_of(value)):
        thing = {"url": address} | value if address else value
        yield from ((thing | variant, kind) for variant in _variants(value) or [{}])
    elif isinstance(value, dict):
        for name, inner in value.items():  # An entry of a list may hold the address of its item.
            yield from _things(inner, value.get("url") if name == "item" else None)


def _variants(thing: Item) -> list[Item]:
    """Shops declare a product's sizes and colours as `hasVariant`, or as offers that each have a SKU."""
    if variants := [item for item in listed(thing.get("hasVariant")) if isinstance(item, dict) and "offers" in item]:
        return variants
    offers = [offer for offer in listed(thing.get("offers")) if isinstance(offer, dict) and offer.get("sku")]
    if len({str(offer["sku"]) for offer in offers}) < 2:
        return []
    return [{"offers": offer, "sku": offer["sku"]} for offer in offers]


class _Merged:
    """A page often declares one thing in several ways. The later ones only fill the gaps of the first."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self._known: defaultdict[tuple[str, ...], list[tuple[str, Record]]] = defaultdict(list)

    def add(self, record: Record, source: str, *, may_be_new: bool) -> None:
        by_name = self._known[record["type"], "name", record["name"].casefold()]
        by_page = self._known[record["type"], "page", _page(record)] if record["url"] else []
        # One source may declare several things of one page, so only another's is matched by its page alone.
        alike = by_name[-_COMPARED:] + [(origin, other) for origin, other in by_page[:_COMPARED] if origin != source]
        if same := next((other for origin, other in alike if not _differ(record, other, origin == source)), None):
            same |= {name: value for name, value in record.items() if same[name] is None}
        elif may_be_new:
            self.records.append(record)
            by_name.append((source, record))
            by_page.append((source, record))


def _page(record: Record) -> str:
    return str(record["url"] or "").partition("#")[0]


def _differ(one: Record, other: Record, in_one_syntax: bool) -> bool:
    """Two syntaxes may disagree on one thing's price, as when one of them adds tax."""
    names = ("sku", "start", "location", "price") if in_one_syntax else ("sku", "start", "location")
    pairs = [(_page(one), _page(other)), *((one.get(name), other.get(name)) for name in names)]
    return any(mine and theirs and mine != theirs for mine, theirs in pairs)
