"""Records from a request's `fields` and `each`."""

import copy
from typing import Any

import turbohtml
from turbohtml import Document, Element, Text

from common import limits
from models.requests.records import FieldSelector, RecordOptions
from workers.extract.data.items import too_large
from workers.extract.html import clean
from workers.extract.html.dom import KEPT, attr
from workers.extract.html.formats import render
from workers.extract.html.output import finish
from workers.extract.html.visible import text_of
from workers.extract.links import Resolver
from workers.extract.records.values import read_date, read_number

Record = dict[str, Any]

_URL_ATTRIBUTES = ("href", "src", "action", "poster", "cite", "data-url", "data-original")
# Where an element that shows no text keeps its value.
_VALUE_ATTRIBUTES = {"meta": "content", "input": "value", "img": "src", "link": "href"}
_LINK = "a[href]:not([href^='#'], [href^='javascript:'], [href=''])"
_ERRORS_PER_PAGE = 100


class SelectorReader:
    """Reads one page. `errors` then says why values that matched could not be read."""

    def __init__(self, options: RecordOptions, resolver: Resolver, locale: str) -> None:
        self._options, self._resolver, self._locale = options, resolver, locale
        self._characters = 0
        self.errors: list[dict[str, Any]] = []

    def read(self, tree: Document, url: str) -> tuple[list[Record], list[str | None]]:
        """The records, and the page that each of them is about."""
        if each := self._options.each:
            scopes = tree.select(each)
            return [self._record(*pair) for pair in enumerate(scopes)], [self._link(scope, url) for scope in scopes]
        return ([self._record(0, tree.root)], [url]) if tree.root else ([], [])

    def _link(self, scope: Element, url: str) -> str | None:
        """A match that holds the page's main heading is about the page. Any other is about its first link."""
        if (heading := scope.select_one("h1")) and not heading.select_one("a[href]"):
            return url
        link = scope if scope.matches(_LINK) else scope.select_one(_LINK)
        return self._resolver.absolute(attr(link, "href")) if link else None

    def _record(self, number: int, scope: Element) -> Record:
        record: Record = {}
        for name, field in self._options.fields.items():
            if field.all:
                matches = scope.select(field.css) or [scope] * scope.matches(field.css)
                values = [self._value(match, number, name, field) for match in matches]
                record[name] = [value for value in values if value is not None]
            else:
                match = scope.select_one(field.css) or (scope if scope.matches(field.css) else None)
                record[name] = self._value(match, number, name, field) if match else None
        return record

    def _value(self, element: Element, number: int, name: str, field: FieldSelector) -> Any:
        text = self._markdown(element) if field.type == "markdown" else self._text(element, field)
        self._characters += len(text) + 1
        if self._characters > limits.RECORD_CHARS:  # Matches that are nested repeat each other's text.
            raise too_large()
        if not text or field.type in ("text", "markdown"):
            return text or None
        try:
            if field.type == "date":
                return read_date(text, field.locale or self._locale)
            return read_number(text, field.locale or self._locale, is_certain=bool(field.locale))
        except ValueError as error:
            if len(self.errors) < _ERRORS_PER_PAGE:
                message = f"{text[:100]!r} {error}"
                self.errors.append({"code": f"bad_{field.type}", "message": message, "record": number, "field": name})
            return None

    def _text(self, element: Element, field: FieldSelector) -> str:
        if name := field.attribute or _VALUE_ATTRIBUTES.get(element.tag):
            return self._attribute(element, name.lower())
        if field.type == "date":
            time = element if element.tag == "time" else element.select_one("time")
            return (time and time.attr("datetime")) or element.attr("content") or text_of(element)
        return _price_text(element) if field.type == "number" else text_of(element)

    def _attribute(self, element: Element, name: str) -> str:
        value = (element.attr(name) or "").strip()
        is_url = name in _URL_ATTRIBUTES or name.endswith(("-src", "-href"))
        return self._resolver.absolute(value) or value if value and is_url else value

    def _markdown(self, element: Element) -> str:
        whole = element.matches("a, img, pre, code, table, ul, ol, dl")  # Their insides alone would lose meaning.
        markup = element.html if whole else element.inner_html
        body = clean(turbohtml.parse(f"<body><div {KEPT}=match>{markup}", positions=False))
        finish(body, self._resolver, self._options)
        return render(body, self._options, ["markdown"])["markdown"].strip()


def _price_text(element: Element) -> str:
    """Without a struck-out former price, and with raised cents as decimals."""
    if next(element.iter_elements(("del", "s", "strike", "sup")), None) is None:
        return text_of(element)
    element = copy.deepcopy(element.select_one("del ~ ins") or element).remove("del, s, strike")
    for raised in element.select("sup"):
        before = raised.previous_sibling
        if len(cents := raised.text.strip()) == 2 and cents.isdigit() and before and before.text[-1:].isdigit():
            raised.insert_before(Text("," if "." in before.text else "."))
    return text_of(element)
