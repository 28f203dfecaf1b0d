"""What a reply is, judged by its headers and its bytes, and its text."""

import codecs
import re
from email.message import Message
from urllib.parse import urlsplit

from turbohtml.detect import detect

from common.filetypes import DOCUMENTS, type_by_name
from models.errors import PageError
from workers.document import Document

# Containers. Which kind of document is inside, if any, is found out in a parser process.
ZIP, OLE = "application/zip", "application/x-ole-storage"
TABLES = (DOCUMENTS["csv"], DOCUMENTS["tsv"])

_SIGNATURES = {
    DOCUMENTS["pdf"]: re.compile(r"(?:\xef\xbb\xbf)?\s*%PDF-\d"),
    DOCUMENTS["rtf"]: re.compile(r"\{\\rtf"),
    ZIP: re.compile(r"PK\x03\x04"),
    OLE: re.compile(r"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
}
_CSV_ALIASES = {"application/csv", "application/x-csv", "text/x-csv", "text/comma-separated-values"}
_UNSPECIFIC = {"", "application/octet-stream", "binary/octet-stream", "application/unknown", "unknown/unknown", "*/*"}
_UNSPECIFIC |= {"application/download", "application/force-download", "application/x-download"}
_TEXTUAL = re.compile(r"text/.+|application/(?:.+\+)?(?:json|x-ndjson|jsonl|xml|(?:x-)?(?:yaml|toml|markdown))")
_BINARY = re.compile(r"\x1f\x8b|\x89PNG|GIF8[79]a|\xff\xd8\xff|RIFF....(?:WEBP|WAVE|AVI )|\x7fELF|%!PS", re.S)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_PROLOG = r"(?:\xef\xbb\xbf|\ufeff)?\s*+(?:<\?xml[^>]*>\s*+)?(?:<!--.*?-->\s*+)*+"
_HTML_DOCUMENT = re.compile(_PROLOG + r"<(?:!doctype\s+html|html)[\s>]", re.I | re.S)
_HTML_TAG = re.compile(_PROLOG + r"<(?:head|body|meta|title|script|div|h1|p|a|table|main|article)[\s>]", re.I | re.S)
_MARKDOWN_PATH = re.compile(r"[^?#]*(?:\.md|\.mdx|\.markdown|/llms(?:-\w+)?\.txt)(?:[?#]|$)", re.I)
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def media_type(document: Document) -> str:
    """The type to read the document as. Raises `unsupported_type` if there is none."""
    declared, head = document.content_type, document.body[:1024]
    if isinstance(head, bytes):
        wide = head.startswith(_BOMS[1:]) or (document.charset or "").lower().startswith("utf-16")
        head = _decode(head, document.charset) if wide else head.decode("latin-1")
        for kind, signature in _SIGNATURES.items():
            if signature.match(head):
                return kind
    is_document = declared in DOCUMENTS.values() and declared not in TABLES
    if _BINARY.match(head) or len(_CONTROL.findall(head)) > len(head) // 32:
        if is_document:
            return declared
        raise unsupported(f"binary data sent as {declared}" if _TEXTUAL.fullmatch(declared) else declared)
    if declared in ("text/html", "application/xhtml+xml"):
        return declared
    declared = DOCUMENTS["csv"] if declared in _CSV_ALIASES else declared
    # Sites send their sign-in page under the type of the file that was asked for.
    is_doubtful = declared in _UNSPECIFIC or declared in DOCUMENTS.values()
    if is_doubtful and (_HTML_DOCUMENT.match(head) or _HTML_TAG.match(head)):
        return "text/html"
    if declared == DOCUMENTS["xls"]:  # Windows gives this type to CSV, and to Excel's old XML format.
        return "application/xml" if "<?xml" in head[:10] else DOCUMENTS["csv"]
    if is_document:
        return declared
    if declared in _UNSPECIFIC or declared == "text/plain":
        if (named := type_by_name(_file_name(document))) in TABLES:
            return named
        return "text/markdown" if _MARKDOWN_PATH.match(document.url) else "text/plain"
    if not _TEXTUAL.fullmatch(declared):
        raise unsupported(declared)
    if declared.endswith("/xml") and _HTML_DOCUMENT.match(head):
        return "application/xhtml+xml"
    return "text/markdown" if declared.endswith("markdown") else declared


def decode(document: Document) -> str:
    return document.body if isinstance(document.body, str) else _decode(document.body, document.charset)


def charset_of(label: str | None) -> str | None:
    """The label, if the Encoding Standard knows it. Browsers ignore any other."""
    try:
        return label if label and codecs.lookup(f"whatwg-{label}") else None
    except (LookupError, ValueError):
        return None


def _decode(body: bytes, label: str | None) -> str:
    known = not body.startswith(_BOMS) and charset_of(label)
    return body.decode(f"whatwg-{known}" if known else detect(body).codec or "utf-8", "replace").removeprefix("\ufeff")


def unsupported(what: str) -> PageError:
    readable = "HTML, PDF, office documents, EPUB, CSV, Markdown, JSON and plain text"
    return PageError("unsupported_type", f"cannot read {what or 'binary data'}; Longline reads {readable}")


def _file_name(document: Document) -> str:
    header = Message()
    header["content-disposition"] = document.headers.get("content-disposition", "")
    return header.get_filename() or urlsplit(document.url).path
