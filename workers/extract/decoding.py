"""What a reply is, judged by its headers and its bytes, and its text."""

import codecs
import re

from turbohtml.detect import detect

from models.errors import PageError
from workers.document import Document

_UNSPECIFIC = {"", "application/octet-stream", "binary/octet-stream", "application/unknown", "unknown/unknown", "*/*"}
_UNSPECIFIC |= {"application/download", "application/force-download", "application/x-download"}
_TEXTUAL = re.compile(r"text/.+|application/(?:.+\+)?(?:json|x-ndjson|jsonl|xml|(?:x-)?(?:yaml|toml|markdown))")
_BINARY = re.compile(
    r"PK\x03\x04|\x1f\x8b|\x89PNG|GIF8[79]a|\xff\xd8\xff|RIFF....(?:WEBP|WAVE|AVI )|\x7fELF|%!PS", re.S
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_PDF = re.compile(r"(?:\xef\xbb\xbf)?\s*%PDF-\d")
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
        if _PDF.match(head):
            return "application/pdf"
    if _BINARY.match(head) or len(_CONTROL.findall(head)) > len(head) // 32:
        if declared == "application/pdf":
            return declared
        what = f"binary data sent as {declared}" if _TEXTUAL.fullmatch(declared) else declared or "binary data"
        raise _unsupported(document, what)
    if declared in ("text/html", "application/xhtml+xml"):
        return declared
    if declared in _UNSPECIFIC or declared == "application/pdf":  # Sites send their sign-in page under a PDF's type.
        if _HTML_DOCUMENT.match(head) or _HTML_TAG.match(head):
            return "text/html"
        if declared == "application/pdf":
            return declared
        declared = "text/plain"
    elif not _TEXTUAL.fullmatch(declared):
        raise _unsupported(document, declared)
    elif declared.endswith("/xml") and _HTML_DOCUMENT.match(head):
        return "application/xhtml+xml"
    if declared.endswith("markdown") or (declared == "text/plain" and _MARKDOWN_PATH.match(document.url)):
        return "text/markdown"
    return declared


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


def _unsupported(document: Document, what: str) -> PageError:
    message = f"cannot read {what}; Longline reads HTML, PDF, Markdown, JSON and plain text"
    return PageError("unsupported_type", message, status_code=document.status_code)
