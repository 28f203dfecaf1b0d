"""The usual columns of the things that pages declare, and where schema.org keeps each one's value."""

import contextlib
import re
from typing import Any

import turbohtml

from common import limits
from workers.extract.data.items import Item, listed, short_name, too_large
from workers.extract.html.dom import body_of
from workers.extract.html.visible import text_of
from workers.extract.links import Resolver
from workers.extract.records.values import read_date, read_declared_number

Record = dict[str, Any]

# A kind of thing, and the schema.org types that belong to it.
_KINDS = {
    "product": r"Product(?:Group|Model)?|IndividualProduct|SomeProducts|Vehicle|Car|Motorcycle",
    "recipe": r"Recipe",
    "job": r"JobPosting",
    "event": r"(?!Publication|Broadcast|OnDemand|Delivery)\w*Event|EventSeries|Festival|Hackathon",
    "article": r"\w*Article|(?:Live)?BlogPosting|(?:SocialMedia|DiscussionForum)Posting|Report|h-entry",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{types})" for kind, types in _KINDS.items()), re.I)

_COLUMNS = {
    "product": "name price currency availability sku gtin brand category rating rating_count description image",
    "article": "name author published modified category description image",
    "event": "name start end location address organizer price currency availability description image",
    "job": "name employer location employment_type salary_min salary_max currency salary_period published expires "
    "description",
    "recipe": "name author published category cuisine yield prep_time cook_time total_time calories rating "
    "rating_count ingredients instructions description image",
}
# Paths of properties. The first that has a value counts. Those with a colon are Open Graph's.
_PATHS = {
    "name": "headline name title",
    "url": "url mainEntityOfPage.@id mainEntityOfPage offers.url",
    "image": "image.url image.contentUrl image thumbnailUrl",
    "price": "offers.price offers.lowPrice offers.priceSpecification.price offers.offers.price price "
    "product:price:amount price:amount",
    "currency": "offers.priceCurrency offers.priceSpecification.priceCurrency priceCurrency baseSalary.currency "
    "salaryCurrency product:price:currency price:currency",
    "availability": "offers.availability offers.offers.availability availability product:availability",
    "sku": "sku offers.sku product:retailer_item_id",
    "gtin": "gtin gtin13 gtin14 gtin12 gtin8 isbn offers.gtin13 offers.gtin12",
    "brand": "brand manufacturer product:brand",
    "category": "category articleSection recipeCategory article:section",
    "rating": "aggregateRating.ratingValue",
    "rating_count": "aggregateRating.ratingCount aggregateRating.reviewCount",
    "published": "datePublished datePosted article:published_time",
    "modified": "dateModified article:modified_time",
    "start": "startDate",
    "end": "endDate",
    "expires": "validThrough",
    "location": "location.name jobLocation.address jobLocationType location.url location",
    "address": "location.address",
    "employer": "hiringOrganization",
    "employment_type": "employmentType",
    "salary_min": "baseSalary.value.minValue baseSalary.minValue baseSalary.value.value baseSalary.value baseSalary",
    "salary_max": "baseSalary.value.maxValue baseSalary.maxValue baseSalary.value.value baseSalary.value baseSalary",
    "salary_period": "baseSalary.value.unitText baseSalary.unitText",
    "cuisine": "recipeCuisine",
    "yield": "recipeYield",
    "prep_time": "prepTime",
    "cook_time": "cookTime",
    "total_time": "totalTime",
    "calories": "nutrition.calories",
    "ingredients": "recipeIngredient ingredients",
    "instructions": "recipeInstructions.itemListElement.text recipeInstructions.text recipeInstructions",
}
_STEPS = {column: [path.split(".") for path in paths.split()] for column, paths in _PATHS.items()}
_NUMBERS = ("price", "rating", "rating_count", "salary_min", "salary_max", "calories")
_DATES = ("published", "modified", "start", "end", "expires")
_LISTS = ("ingredients", "instructions")
_JOINED = ("author", "category", "cuisine", "employment_type", "location")
_ADDRESS = ("streetAddress", "addressLocality", "addressRegion", "postalCode", "addressCountry")
_VALUES = 1_000  # Of one path. References could otherwise multiply them at each step.


def kind_of(item: Item) -> str | None:
    for name in listed(item.get("@type")):
        if isinstance(name, str) and (match := _KIND.fullmatch(name.rpartition("/")[2].removesuffix(".item"))):
            return match.lastgroup
    return None


class ColumnReader:
    """Turns the items of one page into flat records. `by_id` has the items that others refer to."""

    def __init__(self, by_id: dict[str, Item], resolver: Resolver, locale: str) -> None:
        self._by_id, self._resolver, self._locale = by_id, resolver, locale
        self._characters = 0

    def record(self, item: Item, kind: str) -> Record:
        columns = ("url", *_COLUMNS[kind].split())
        return {"type": kind} | {column: self._cell(item, column) for column in columns}

    def _cell(self, item: Item, column: str) -> Any:
        for steps in _STEPS.get(column, [[column]]):
            values = self._follow(item, steps)
            if column in _NUMBERS and values and type(values[0]) in (int, float):
                return values[0]
            if texts := list(filter(None, map(self._text, values))):
                self._characters += sum(map(len, texts))
                if self._characters > limits.RECORD_CHARS:  # Many items may refer to one long value.
                    raise too_large()
                return self._typed(column, texts)
        return None

    def _follow(self, item: Item, steps: list[str]) -> list[Any]:
        values = [item]
        for step in steps:
            nodes = (value for value in values if isinstance(value, dict))
            values = [self._resolved(inner) for node in nodes for inner in listed(node.get(step))][:_VALUES]
        return values

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, dict) and isinstance(identifier := value.get("@id"), str):
            value = self._by_id.get(identifier, {}) | value
        return None if isinstance(value, dict) and _is_former_price(value) else value

    def _text(self, value: Any) -> str:
        """An item stands for its name, or for its parts if it is an address."""
        if isinstance(value, dict):
            names = _ADDRESS if not value.keys().isdisjoint(_ADDRESS) else ("@value", "name")
            parts = (part for name in names for part in listed(value.get(name))[:1])
            return ", ".join(filter(None, (self._text(part) for part in parts)))
        return str(value).strip() if isinstance(value, str | int | float) else ""

    def _typed(self, column: str, texts: list[str]) -> Any:
        if column in ("url", "image"):
            return self._resolver.absolute(texts[0])
        if column in _NUMBERS or column in _DATES:
            with contextlib.suppress(ValueError):
                return (read_date if column in _DATES else read_declared_number)(texts[0], self._locale)
            return None if column in _NUMBERS else texts[0]
        if column in _LISTS:
            return list(map(_plain, texts))
        if column == "availability":
            return short_name(texts[0])
        return ", ".join(dict.fromkeys(map(_plain, texts))) if column in _JOINED else _plain(texts[0]) or None


def _is_former_price(item: Item) -> bool:
    """A shop may declare one beside the price that it asks."""
    return str(item.get("priceType")).endswith(("ListPrice", "StrikethroughPrice", "MSRP"))


def _plain(text: str) -> str:
    """Many sites put HTML, or its entities, into their JSON-LD."""
    text = turbohtml.unescape(text) if "&" in text else text
    if re.search(r"</\w+>|<br ?/?>", text):
        return text_of(body_of(turbohtml.parse(text, positions=False)))
    return " ".join(text.split())
