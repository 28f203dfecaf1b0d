"""Word, PowerPoint, Excel, OpenDocument, RTF, EPUB and CSV, which anydoc converts to Markdown on this machine."""

import re

import anydoc

from common import limits
from common.filetypes import DOCUMENTS
from models.errors import PageError
from models.requests.pages import ReadOptions
from workers.document import Document, Page
from workers.extract.decoding import OLE, TABLES, ZIP, decode, unsupported
from workers.extract.links import Resolver
from workers.extract.office import exponents, package, sheets
from workers.extract.office.delimited import as_plain_csv
from workers.extract.plain import BARE_URL, from_markdown

_HEADING = re.compile(r"^#{1,6} +(.+)", re.M)
# Code and escapes are matched too, so that what only looks like a link inside them is passed over.
_LINK = re.compile(
    r"(?P<ticks>`++)(?s:.+?)(?P=ticks)|\\.|(?P<image>!?)\[(?P<label>(?:\\.|[^\[\]\\\n]|\[[^\[\]\n]*\])*+)\]"
    r"\((?:<(?P<bracketed>[^<>\n]*)>|(?P<address>(?:\\.|[^\s()\\]|\([^\s()]*\))*+))\)"
)
_ESCAPE = re.compile(r"\\(\W|_)")
_LINK_SCHEMES = ("https://", "http://", "mailto:", "tel:", "ftp://")
# By anydoc's name for a limit of its own.
_LIMITS = {
    "max_grid_slots": f"its sheets span over {limits.DOCUMENT_CELLS:,} cells, counting the empty ones between",
    "max_xml_nodes": "a part of it has over 2,000,000 XML nodes. Save a large `.ods` as `.xlsx` or CSV",
}


def read_office(document: Document, options: ReadOptions, *, content: bool, anchors: bool) -> Page:
    parts: package.Parts = {}
    if document.content_type in TABLES:
        body, kind, media_type = as_plain_csv(decode(document)), "csv", document.content_type
    else:
        body = document.body if isinstance(document.body, bytes) else document.body.encode()
        parts = package.unpack(body) if document.content_type == ZIP else {}
        changed = exponents.in_parts(parts)
        body = package.with_parts(body, changed | sheets.split(parts | changed))
        kind = anydoc.format_from_bytes(body) or ""
        media_type = DOCUMENTS.get("xls" if (kind, document.content_type) == ("xlsx", OLE) else kind, "")
    markdown = sheets.joined(_convert(exponents.in_rtf(body) if kind == "rtf" else body, kind, document))
    resolver, properties = Resolver(document.url), package.properties(parts)
    markdown, labelled = _with_links_resolved(markdown, resolver, options)
    bare = BARE_URL.findall(_LINK.sub(" ", markdown)) if "://" in markdown else []
    labelled += [(url, "") for url in (*map(_unescaped, bare), *package.cell_links(parts))]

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
        raise PageError("too_large", f"the document is too large: {_LIMITS.get(error.limit, error)}") from error
    except anydoc.ConvertError as error:
        if kind or document.content_type not in (ZIP, OLE):
            raise PageError("bad_document", f"the document is damaged or cut short: {error}") from error
        if "EncryptedPackage".encode("utf-16-le") in body:  # Office keeps an encrypted file in another container.
            raise PageError("bad_document", "the document needs a password") from error
        raise unsupported(document.content_type) from error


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
