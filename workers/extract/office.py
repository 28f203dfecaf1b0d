"""Word, PowerPoint, Excel, OpenDocument, RTF, EPUB and CSV, which anydoc converts to Markdown on this machine."""

import io
import re
import zipfile
import zlib
from contextlib import suppress
from html import unescape

import anydoc

from common import limits
from common.filetypes import DOCUMENTS
from models.errors import PageError
from models.requests.pages import ReadOptions
from workers.document import Document, Page
from workers.extract.decoding import OLE, TABLES, ZIP, decode, unsupported
from workers.extract.links import Resolver
from workers.extract.plain import BARE_URL, from_markdown

_HEADING = re.compile(r"^#{1,6} +(.+)", re.M)
# Code and escapes are matched too, so that what only looks like a link inside them is passed over.
_LINK = re.compile(
    r"(?P<ticks>`++)(?s:.+?)(?P=ticks)|\\.|(?P<image>!?)\[(?P<label>(?:\\.|[^\[\]\\\n]|\[[^\[\]\n]*\])*+)\]"
    r"\((?:<(?P<bracketed>[^<>\n]*)>|(?P<address>(?:\\.|[^\s()\\]|\([^\s()]*\))*+))\)"
)
_ESCAPE = re.compile(r"\\(\W|_)")
_LINK_SCHEMES = ("https://", "http://", "mailto:", "tel:", "ftp://")
_EXCEL_HINT = re.compile(r'\A"?sep=."?\r?\n')
_QUOTED = re.compile(r'"[^"]*"')
_SHEET = re.compile(r"xl/worksheets/[^/]+")
_PACKAGE_PART = re.compile(rb"\[Content_Types\]\.xml|docProps/|mimetypeapplication/")
_PROPERTIES = re.compile(r"docProps/core\.xml|meta\.xml|.+\.opf")
# Office, OpenDocument and EPUB all keep their properties in Dublin Core. The first element that is present wins.
_ELEMENTS = {
    "title": ["dc:title"],
    "author": ["meta:initial-creator", "dc:creator"],
    "description": ["dc:description"],
    "language": ["dc:language"],
    "published": ["dcterms:created", "meta:creation-date"],
    "modified": ["dcterms:modified"],
}


def read_office(document: Document, options: ReadOptions, *, content: bool, anchors: bool) -> Page:
    properties: dict[str, str] = {}
    if document.content_type in TABLES:
        body, kind, media_type = _table(decode(document)), "csv", document.content_type
    else:
        body = document.body if isinstance(document.body, bytes) else document.body.encode()
        properties = _inspect(body) if document.content_type == ZIP else {}
        kind = anydoc.format_from_bytes(body) or ""
        media_type = DOCUMENTS.get("xls" if (kind, document.content_type) == ("xlsx", OLE) else kind, "")
    markdown, resolver = _convert(body, kind, document), Resolver(document.url)
    markdown, labelled = _with_links_resolved(markdown, resolver, options)
    labelled += (
        [(_unescaped(url), "") for url in BARE_URL.findall(_LINK.sub(" ", markdown))] if "://" in markdown else []
    )

    heading = None if kind in ("xlsx", "ods") else _HEADING.search(markdown)  # A workbook's headings name its sheets.
    title = properties.pop("title", None) or (_unescaped(heading[1].strip("*_ ")) if heading else None)
    page = Page(title, links=resolver.links(url for url, _ in labelled))
    page.anchors = resolver.anchors(labelled) if anchors else {}
    if content:
        if not markdown:
            raise PageError("no_text", "the document has no text")
        page.metadata = properties | {"content_type": media_type}
        wanted = {"markdown", "text", "html"}.intersection(options.formats)
        if "markdown" in wanted and (options.heading_style, options.code_style) == ("atx", "fenced"):
            page.formats["markdown"] = markdown
        page.formats |= from_markdown(markdown, resolver, options, wanted - page.formats.keys())
    return page


def _convert(body: bytes, kind: str, document: Document) -> str:
    try:
        return anydoc.to_markdown_bytes(body, "csv" if kind == "csv" else None, ocr="reject").strip()
    except anydoc.EncryptedError as error:
        raise PageError("bad_document", "the document needs a password") from error
    except anydoc.ResourceLimitError as error:
        raise PageError("too_large", f"the document is too large: {error}") from error
    except anydoc.ConvertError as error:
        if kind or document.content_type not in (ZIP, OLE):
            raise PageError("bad_document", f"the document is damaged or cut short: {error}") from error
        if "EncryptedPackage".encode("utf-16-le") in body:  # Office keeps an encrypted file in another container.
            raise PageError("bad_document", "the document needs a password") from error
        raise unsupported(document.content_type) from error


def _table(text: str) -> bytes:
    text = _EXCEL_HINT.sub("", text)
    rows = _QUOTED.sub("", text).splitlines()
    # Short rows are padded to the longest, so one long row multiplies the size of the output.
    separator = max(",;\t|", key=text.count)
    _check("cells", len(rows) * max((row.count(separator) + 1 for row in rows), default=0), limits.DOCUMENT_CELLS)
    return text.encode()


def _inspect(body: bytes) -> dict[str, str]:
    """Check a zipped document against the limits before it is unpacked, and return its properties."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            names = archive.namelist()
            if "[Content_Types].xml" not in names and "mimetype" not in names:
                return {}
            _check("bytes when unpacked", sum(part.file_size for part in archive.infolist()), limits.UNPACKED_BYTES)
            sheets = sum(map(bool, map(_SHEET.fullmatch, names)))
            if "content.xml" in names and b"opendocument.spreadsheet" in body[:200]:
                sheets = archive.read("content.xml").count(b"<table:table ")
            _check("sheets", sheets, limits.DOCUMENT_SHEETS)
            with suppress(StopIteration), archive.open(next(filter(_PROPERTIES.fullmatch, names))) as part:
                return _properties(part.read(limits.MIB).decode(errors="replace"))
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        if _PACKAGE_PART.search(body):
            raise PageError("bad_document", "the document is damaged or cut short") from error
    return {}


def _properties(xml: str) -> dict[str, str]:
    found = {}
    for name, tags in _ELEMENTS.items():
        values = (value for tag in tags for value in re.findall(rf"<{tag}(?: [^<>]*)?>\s*([^<\s][^<]*)</", xml))
        if value := " ".join(unescape(next(values, "")).split()):
            found[name] = value[:10] if name in ("published", "modified") else value
    return found


def _check(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise PageError("too_large", f"the document has {count:,} {what}; the limit is {limit:,}")


def _with_links_resolved(markdown: str, resolver: Resolver, options: ReadOptions) -> tuple[str, list[tuple[str, str]]]:
    """Make links absolute, and leave only the label of those that are unsafe or unwanted. Also lists them all."""
    labelled = []

    def rewrite(found: re.Match[str]) -> str:
        if found["label"] is None:
            return found[0]
        address, label = _unescaped(found["bracketed"] or found["address"] or ""), _LINK.sub(rewrite, found["label"])
        if address.startswith("#"):
            return found[0] if options.links else label
        url = resolver.absolute(address) or ""
        if not found["image"]:
            labelled.append((url, _unescaped(label)))
        if url.startswith(_LINK_SCHEMES) and (options.images if found["image"] else options.links):
            return f"{found['image']}[{label}]({re.sub(r'[ ()]', _percent_encoded, url)})"
        return "" if found["image"] else label

    return _LINK.sub(rewrite, markdown) if "](" in markdown else markdown, labelled


def _percent_encoded(character: re.Match[str]) -> str:
    return f"%{ord(character[0]):02X}"


def _unescaped(markdown: str) -> str:
    return _ESCAPE.sub(r"\1", markdown)
