"""What a page declares about itself, in meta tags, JSON-LD and microdata."""

import re
from collections.abc import Iterator
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

from turbohtml import Document, unescape

from workers.extract.html.dom import attr, words
from workers.extract.links import Resolver

_SEPARATOR = r"\s+[-|–—·•»:/]+\s+"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DATE_FORMS = ("%Y/%m/%d", "%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y", "%Y%m%d")
_ASIDES = {"Comment", "Review", "Answer", "ImageObject", "VideoObject", "BreadcrumbList", "Person", "Organization"}
_LENGTH = 2_000


class Declared:
    def __init__(self, tree: Document) -> None:
        self._tree = tree
        self._meta: dict[str, str] = {}
        for meta in tree.select("meta"):
            name = meta.attr("property") or meta.attr("name") or meta.attr("itemprop") or meta.attr("http-equiv")
            if name and (value := _line(meta.attr("content"))):
                self._meta.setdefault(name.lower(), value)

    def __contains__(self, name: str) -> bool:
        return name in self._meta

    def title(self) -> str | None:
        """The page's title, less the site's name where the page itself tells which part that is."""
        shared = self._first("og:title", "twitter:title")
        title = _line(words(next((title for title in self._tree.select("title") if not title.closest("svg")), None)))
        if not title:
            return shared or _line(words(self._tree.select_one("h1")).rstrip("¶#")) or None
        site = self._first("og:site_name")
        if site and (match := re.fullmatch(f"(.+?){_SEPARATOR}(.+)", title)):
            if title.endswith(site) and (end := re.search(f"{_SEPARATOR}$", title.removesuffix(site))):
                return title[: end.start()]
            if match[1] == site and match[2] == shared:
                return shared
        if shared and shared != site and title.startswith(shared) and re.match(_SEPARATOR, title[len(shared) :]):
            return shared
        return title

    def metadata(self, resolver: Resolver, language: str) -> dict[str, Any]:
        tree, first = self._tree, self._first
        nodes = list(_nodes(tree.json_ld())) if tree.select("script") else []
        by_id = {node["@id"]: node for node in nodes if isinstance(node.get("@id"), str)}
        about = [node for node in nodes if str(node.get("@type")) not in _ASIDES]

        def linked(key: str) -> str:
            return next(filter(None, (_named(node.get(key), by_id) for node in about)), "") if about else ""

        canonical = next((link for link in tree.select("link") if attr(link, "rel").lower() == "canonical"), None)
        address = (canonical and canonical.attr("href")) or first("og:url")
        authors = linked("author"), first("author", "citation_author", "dc.creator"), first("article:author")
        published = first("article:published_time", "datepublished") or linked("datePublished")
        published = published or first("citation_publication_date", "dcterms.created", "dc.date", "date", "pubdate")
        modified = first("article:modified_time", "datemodified") or linked("dateModified")
        root = tree.root
        found = {
            "author": next((name for name in authors if name and "://" not in name), "") or self._byline(),
            "published": _date(published or self._time("[itemprop=datePublished], [pubdate], .published, article *")),
            "modified": _date(
                modified
                or first("og:updated_time", "dcterms.modified", "last-modified")
                or self._time("[itemprop=dateModified], .updated")
            ),
            "language": _line((root.attr("lang") or root.attr("xml:lang")) if root else "")
            or (first("content-language", "og:locale", "dc.language") or language).split(",")[0].replace("_", "-"),
            "description": first("description", "og:description", "twitter:description") or linked("description"),
            "site_name": first("og:site_name", "application-name") or linked("publisher"),
            "canonical_url": address and resolver.followable(address),
        }
        return {name: value for name, value in found.items() if value}

    def _first(self, *names: str) -> str:
        for name in names:
            if name in self._meta:
                return self._meta[name]
        return ""

    def _byline(self) -> str:
        if not ("og:title" in self._meta or any(map(self._tree.select, ("article", "time", "main", "address")))):
            return ""  # Not worth a scan.
        element = self._tree.select_one("[itemprop=author], a[rel~=author], span.author, a.author, p.author")
        name = words(element and (element.select_one("[itemprop=name]") or element))
        return re.sub(r"^by:? ", "", name, flags=re.I) if len(name) < 80 else ""

    def _time(self, selector: str) -> str:
        times = self._tree.select("time")
        return next((attr(time, "datetime") for time in times[:20] if time.matches(selector)), "")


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
            found.append(_line(unescape(item.encode(errors="replace").decode())))
    return ", ".join(filter(None, dict.fromkeys(found)))


def _date(text: str) -> str:
    """ISO 8601, as precise as the page gave it. A date that could be read in two ways stays as written."""
    text = _line(text)
    if not text or _ISO_DATE.match(text):
        return text
    for form in _DATE_FORMS:
        try:
            return datetime.strptime(text, form).date().isoformat()
        except ValueError:
            continue
    try:
        return parsedate_to_datetime(text).isoformat()
    except (ValueError, OverflowError):
        return text
