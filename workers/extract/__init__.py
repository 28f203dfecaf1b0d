"""From a fetched document to a page."""

import contextlib

import ada_url

from models.requests.pages import ReadOptions
from workers.document import Document, Page
from workers.extract.content import choose
from workers.extract.html import parse, prepare

__all__ = ["extract", "is_challenge"]


def is_challenge(document: Document) -> bool:
    return document.headers.get("cf-mitigated") == "challenge"


def extract(document: Document, options: ReadOptions, *, content: bool = True, anchors: bool = False) -> Page:
    tree = parse(document)
    title = tree.find("title")
    found: dict[str, str] = {}
    for link in tree.select("a[href]"):
        with contextlib.suppress(ValueError):
            url = ada_url.join_url(document.url, link.attr("href") or "").partition("#")[0]
            if url.startswith("http"):
                found.setdefault(url, link.text)
    page = Page(title=title.text if title else None, links=list(found), anchors=found if anchors else {})
    if content:
        page.formats["markdown"] = choose(*prepare(document)).to_markdown()
    return page
