"""A site's search form, and the pages of results that it leads to."""

import contextlib
import math
from dataclasses import dataclass
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit

import turbohtml
from turbohtml import Element

from models.requests.pages import PageRequest
from workers.document import Document
from workers.extract import extract, needs_parser_process
from workers.extract.decoding import decode
from workers.extract.links import Resolver
from workers.research.pages import Mention
from workers.research.parsing import parse_page
from workers.research.site_search.hits import SiteHit

MAX_HITS = 50

_FIELD_NAMES = frozenset({"q", "s", "query", "search", "keys", "keyword", "keywords", "search_query", "searchword"})
_NOT_TYPED_IN = frozenset({"hidden", "submit", "button", "image", "reset", "checkbox", "radio"})


@dataclass(frozen=True)
class SearchForm:
    action: str
    field: str  # The name of its text box.
    presets: list[tuple[str, str]]  # What its other controls send.
    encoding: str

    def url_for(self, terms: str) -> str:
        pairs = [(self.field, terms), *self.presets]
        return f"{self.action}?{urlencode(pairs, encoding=self.encoding, errors='xmlcharrefreplace')}"


def find_form(tree: turbohtml.Document, url: str) -> SearchForm | None:
    """The first form that is sent by GET and has only a search box to fill in."""
    resolver = resolver_of(tree, url)
    for form in tree.select("form:not([method]), form[method=get i]"):
        boxes = [box for box in form.select("input, textarea") if _type_of(box) not in _NOT_TYPED_IN]
        if len(boxes) != 1 or not (name := boxes[0].attr("name")) or _type_of(boxes[0]) not in ("text", "search"):
            continue
        is_search = name.lower() in _FIELD_NAMES or _type_of(boxes[0]) == "search" or form.closest("[role=search]")
        if is_search and (action := resolver.followable(form.attr("action") or url)):
            return SearchForm(action.partition("#")[0].partition("?")[0], name, _presets(form), _encoding_of(tree))
    return None


def resolver_of(tree: turbohtml.Document, url: str) -> Resolver:
    base = tree.select_one("base[href]")
    return Resolver(url, base.attr("href") if base else None, tree.encoding)


def _encoding_of(tree: turbohtml.Document) -> str:
    """A form is sent in the encoding of its page, unless that is UTF-16."""
    with contextlib.suppress(LookupError):
        if "a".encode(name := tree.encoding or "utf-8") == b"a":
            return name
    return "utf-8"


def _type_of(control: Element) -> str:
    return (control.attr("type") or "text").lower()


def _presets(form: Element) -> list[tuple[str, str]]:
    """What a browser sends besides the text when Enter is pressed, which also presses the first button."""
    controls = form.select("input[type=hidden i], input[checked]")
    controls += form.select("input[type=submit i], button:not([type]), button[type=submit i]")[:1]
    pairs = [(control.attr("name"), control.attr("value")) for control in controls]
    for menu in form.select("select"):
        if option := menu.select_one("option[selected]") or menu.select_one("option"):
            pairs.append((menu.attr("name"), option.attr("value") if "value" in option.attrs else option.text))
    return [(name, value or "") for name, value in pairs if name]


def read_results(reply: Document, terms: str) -> list[SiteHit]:
    """The pages that the content of a results page links to. The fewer they are, the more it says of each."""
    if needs_parser_process(reply):
        raise reply.error("no_search_results", "is a file, and not a page of results")
    parsed = parse_page(extract(reply, PageRequest(), anchors=True))
    if "?" not in reply.url and "search" not in reply.url.lower():
        # Some sites redirect to the page of that name, or to the only hit.
        return [SiteHit(reply.url, _strength(1), [Mention(parsed.title, parsed.title, is_entry=True)])]
    if terms.casefold() not in turbohtml.unescape(decode(reply)).casefold():
        # A page of results repeats what was searched for. One that scripts fill is the same for every search.
        raise reply.error("no_search_results", "does not show the results of the search")
    urls = [url for url in parsed.content_links if not _repeats_search(url, reply.url, terms)]
    return [SiteHit(url, _strength(len(urls)), parsed.links[url]) for url in urls[:MAX_HITS]]


def _strength(hits: int) -> float:
    return 1 / math.sqrt(1 + hits)


def _repeats_search(url: str, search_url: str, terms: str) -> bool:
    """Whether a link sends the terms to the search's own fields, as one to more results or to a new page does."""
    fields = parse_qs(urlsplit(search_url).query)
    pairs = parse_qsl(urlsplit(url).query)
    return any(name in fields and value.replace("_", " ").casefold() == terms.casefold() for name, value in pairs)
