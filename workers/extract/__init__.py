"""From a fetched document to a page. Synchronous and pure."""

import base64
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

from common.filetypes import DOCUMENTS
from models.requests.pages import ReadOptions
from workers.document import Document, Page
from workers.extract.decoding import OLE, TABLES, ZIP, decode, media_type
from workers.extract.html import dates, parse
from workers.extract.html.page import read_html
from workers.extract.html.verdicts import shows_challenge
from workers.extract.plain import read_plain

__all__ = ["extract", "is_challenge", "needs_parser_process", "preload"]

_CHALLENGE_BYTES = 1 << 20  # Anything longer is no interstitial, and not worth a parse.
_PARSED = frozenset({*DOCUMENTS.values(), ZIP, OLE})


class DocumentReader(Protocol):
    """Reads one kind of document, and writes the formats that hold its content: `markdown`, `text` and `html`."""

    def __call__(self, document: Document, options: ReadOptions, *, content: bool, anchors: bool) -> Page: ...


def _read_pdf(document: Document, options: ReadOptions, *, content: bool, anchors: bool) -> Page:
    from workers.extract.pdf import read_pdf  # pdfium is slow to load

    return read_pdf(document, options, content=content, anchors=anchors)


def _read_office(document: Document, options: ReadOptions, *, content: bool, anchors: bool) -> Page:
    from workers.extract.office import read_office  # So is anydoc.

    return read_office(document, options, content=content, anchors=anchors)


def _raw_html(document: Document, page: Page) -> str | None:
    return None if document.content_type in _PARSED.difference(TABLES) else decode(document)


def _screenshot(document: Document, page: Page) -> str | None:
    return "data:image/png;base64," + base64.b64encode(document.screenshot).decode() if document.screenshot else None


# By media type. Any other type that `media_type` accepts is text, and goes to `read_plain`.
READERS: dict[str, DocumentReader] = {
    "text/html": read_html,
    "application/xhtml+xml": read_html,
    **dict.fromkeys(_PARSED, _read_office),
    "application/pdf": _read_pdf,
}

# The formats that are made in the same way for every media type, once its reader has run.
FORMATS: dict[str, Callable[[Document, Page], Any]] = {
    "raw_html": _raw_html,
    "links": lambda document, page: page.links,
    "screenshot": _screenshot,
    "data": lambda document, page: page.formats.get("data", []),  # Only HTML declares any.
}


def extract(document: Document, options: ReadOptions, *, content: bool = True, anchors: bool = False) -> Page:
    """Read a document, or raise `PageError`. Without `content`, give only what a map of the site needs."""
    if isinstance(document.body, str) and not document.body.isascii():
        # A script can leave half a character in a page, and no store or JSON writer takes that.
        document = replace(document, body=document.body.encode(errors="replace").decode())
    if (kind := media_type(document)) != document.content_type:
        document = replace(document, content_type=kind)
    page = READERS.get(kind, read_plain)(document, options, content=content, anchors=anchors)
    if content:
        page.metadata.setdefault("content_type", kind)
        page.formats |= {name: write(document, page) for name, write in FORMATS.items() if name in options.formats}
    return page


def preload() -> None:
    """Load what the first web page would otherwise wait for. A command that reads one manual page needs none of it."""
    from workers.extract.content import characters, model, scored  # noqa: F401

    model.shipped()
    characters.tables()
    for language in dates.COMMON_LANGUAGES:
        dates.months(language)


def needs_parser_process(document: Document) -> bool:
    """Whether it is a file that a worker must extract through `ParserPool`. Raises `PageError` for an unknown type."""
    is_markup = "html" in document.content_type and document.body[:1] in (b"<", "<")  # Spares most pages a second look.
    return not is_markup and media_type(document) in _PARSED


def is_challenge(document: Document) -> bool:
    """Whether this reply, of any status, is a bot check that stands in for the page."""
    headers = document.headers
    if headers.get("cf-mitigated") == "challenge" or headers.get("x-amzn-waf-action") in ("challenge", "captcha"):
        return True
    if len(document.body) > _CHALLENGE_BYTES or document.content_type not in ("text/html", "application/xhtml+xml", ""):
        return False
    return shows_challenge(parse(document))
