"""What a page says about itself: in meta tags, JSON-LD and microdata, or else beside its headline."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from turbohtml import Document, unescape

from workers.extract.data import json_ld
from workers.extract.html.bylines import Byline, clean_name
from workers.extract.html.dates import date_in_address, declared_date
from workers.extract.html.dom import body_of, words
from workers.extract.html.titles import Site, find_title
from workers.extract.links import Resolver

# JSON-LD nodes that describe something on the page, and not the page.
_PARTS = {"Comment", "Review", "Answer", "ImageObject", "VideoObject", "BreadcrumbList", "Person", "Organization"}
_AUTHOR_TAGS = ("author", "citation_author", "dc.creator", "dcterms.creator", "article:author", "parsely-author")
_PUBLISHED_TAGS = ("article:published_time", "og:article:published_time", "og:published_time", "datepublished")
_OTHER_DATE_TAGS = (
    *("citation_publication_date", "citation_date", "dcterms.issued", "dc.date.issued", "dcterms.created"),
    *("dc.date.created", "dcterms.date", "dc.date", "date", "pubdate", "publishdate", "publish-date", "publish_date"),
    *("parsely-pub-date", "sailthru.date", "datecreated"),
)
_LENGTH = 2_000


class Metadata:
    def __init__(self, tree: Document, url: str) -> None:
        self._tree, self._url = tree, url
        self._json_ld = json_ld.blocks(tree)  # Before the clean-up takes them out of the tree.
        self._meta: dict[str, str] = {}
        for meta in tree.select("meta"):
            name = meta.attr("property") or meta.attr("name") or meta.attr("itemprop") or meta.attr("http-equiv")
            if name and (value := meta.attr("content")) and not value.isspace():
                self._meta.setdefault(name.lower(), value)
        own = next((title for title in tree.select("title") if not title.closest("svg")), None)
        declared = filter(None, (self.first("og:title", "twitter:title"), _line(words(own))))
        self._site = Site(self.first("og:site_name"), url.partition("//")[2].partition("/")[0])
        #: The title, and the heading that shows it.
        self.title, self.headline = find_title(tree, list(declared), self._site)

    def __contains__(self, name: str) -> bool:
        return name in self._meta

    def first(self, *names: str) -> str:
        """The content of the first of these meta tags that the page has."""
        for name in names:
            if name in self._meta:
                return _line(self._meta[name])
        return ""

    @cached_property
    def description(self) -> str:
        return self.first("description", "og:description", "twitter:description") or self._linked("description")

    @cached_property
    def types(self) -> list[str]:
        """What the page declares itself to be, such as `article` or `Product`, and the software that made it."""
        declared = [self.first("og:type"), self.first("generator"), *(str(node.get("@type")) for node in self._nodes)]
        return [each.strip("[']").split()[0] for each in dict.fromkeys(declared) if each.strip("['] \t\n")]

    def fields(self, resolver: Resolver, content_language: str, *, has_byline: bool) -> dict[str, Any]:
        """The result's `metadata`. Without `has_byline`, names and dates in the text are not looked at."""
        tree, first, root = self._tree, self.first, self._tree.root
        language = _line((root.attr("lang") or root.attr("xml:lang")) if root else "")
        language = language or (first("content-language", "og:locale", "dc.language") or content_language).split(",")[0]
        language = language.replace("_", "-")
        canonical = next(iter(tree.select("link[rel=canonical i]")), None)
        address = (canonical and canonical.attr("href")) or first("og:url")

        authors = (name for name in (self._linked("author"), *map(first, _AUTHOR_TAGS)) if "://" not in name)
        author = next(filter(None, authors), "")
        author = clean_name(author) if author.lower().startswith(("by ", "von ")) else author.strip("'")
        published = declared_date(first(*_PUBLISHED_TAGS) or self._linked("datePublished"), language)
        modified = first("article:modified_time", "datemodified") or self._linked("dateModified")
        modified = declared_date(modified or first("og:updated_time", "dcterms.modified", "last-modified"), language)
        byline = Byline(body_of(tree), self.headline, language)
        if has_byline and not published:
            published, updated = byline.dates()
            modified = modified or updated
        # Many sites declare an account such as "admin", or themselves, as the author.
        if has_byline and (" " not in author or self._site.is_part_of(author)):
            author = byline.author() or author
        found = {
            "author": author,
            "published": published or declared_date(first(*_OTHER_DATE_TAGS), language) or date_in_address(self._url),
            "modified": modified,
            "language": language,
            "description": self.description,
            "site_name": first("og:site_name", "application-name") or self._linked("publisher"),
            "canonical_url": address and resolver.followable(address),
        }
        return {name: value for name, value in found.items() if value}

    @cached_property
    def _nodes(self) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        for block in self._json_ld:
            with suppress(ValueError, RecursionError):
                found += _nodes(json_ld.parse(block.text))
        return found

    def _linked(self, key: str) -> str:
        """A property of the page in its JSON-LD."""
        for node in self._nodes:
            if key in node and str(node.get("@type")) not in _PARTS and (value := _named(node[key], self._by_id)):
                return value
        return ""

    @cached_property
    def _by_id(self) -> dict[str, dict[str, Any]]:
        return {node["@id"]: node for node in self._nodes if isinstance(node.get("@id"), str)}


def _line(text: str | None) -> str:
    return " ".join(text[:_LENGTH].split()) if text else ""


def _nodes(value: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    if isinstance(value, list) and depth < 5:
        for item in value:
            yield from _nodes(item, depth + 1)
    elif isinstance(value, dict) and depth < 5:
        yield value
        yield from _nodes(value.get("@graph") or value.get("mainEntity"), depth + 1)


def _named(value: Any, by_id: dict[str, dict[str, Any]]) -> str:
    found = []
    for item in value[:50] if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            item = item.get("name") or by_id.get(str(item.get("@id")), {}).get("name")
        if isinstance(item, str):
            found.append(_line(unescape(item)))
    return ", ".join(filter(None, dict.fromkeys(found)))
