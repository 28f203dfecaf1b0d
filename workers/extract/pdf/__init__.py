"""PDFs: their lines of text, links and properties, read with pdfium."""

import ctypes
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from math import hypot

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from models.errors import PageError
from models.requests.pages import ReadOptions
from workers.document import Document, Page
from workers.extract.html.formats import render
from workers.extract.links import Resolver
from workers.extract.pdf.layout import to_html
from workers.extract.pdf.lines import Line, Span

PAGES = 5_000
_LOCK = threading.Lock()  # pdfium is not thread-safe, even across documents.
_LINE = re.compile(r"[^\r\n\ufffe\x02]+[\ufffe\x02]?")  # pdfium marks a hyphen that ends a line, and joins the lines.
_SPELLINGS = str.maketrans({"\ufffe": "\xad", "\x02": "\xad", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_SPACE = re.compile(r"\s+")
_GAP = 0.7  # Of the font's size. Justified prose seldom spreads its words so far.
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_MONOSPACED = re.compile(rb"mono|courier|consol|menlo|cmtt|sftt|typewriter|NimbusMon", re.I)
_BOLD = re.compile(rb"bold|black|heavy|cmbx|sfbx|-medi", re.I)


def read_pdf(document: Document, options: ReadOptions, *, content: bool) -> Page:
    with _LOCK:
        try:
            with closing(pdfium.PdfDocument(document.body)) as pdf:
                if len(pdf) > PAGES:
                    raise _failure(document, "too_large", f"the PDF has {len(pdf):,} pages; the limit is {PAGES:,}")
                info = {key: " ".join(value.split()) for key, value in _info(pdf)}
                pages: list[list[Line]] = []
                addresses: list[str] = []
                for number in range(len(pdf)):
                    with closing(pdf[number]) as sheet:
                        addresses += _addresses(pdf, sheet)
                        pages.append(_lines(sheet) if content else [])
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise _failure(document, "bad_pdf", "the PDF needs a password") from error
            raise _failure(document, "bad_pdf", "the PDF is damaged or cut short") from error

    page = Page(title=info.get("Title") or None, links=Resolver(document.url).links(addresses))
    if not content:
        return page
    if not any(pages):
        raise _failure(document, "no_text", "the PDF has no text; it may be a scan, and Longline does no OCR")
    root = to_html(pages)
    heading = root.select_one("h1")
    page.title = page.title or (heading.text if heading else None)
    found = {"author": info.get("Author"), "description": info.get("Subject"), "pages": len(pages)}
    for name, key in (("published", "CreationDate"), ("modified", "ModDate")):
        if date := _DATE.match(info.get(key, "")):
            found[name] = "-".join(date.groups())
    page.metadata = {name: value for name, value in found.items() if value}
    page.formats = dict(render(root, options, options.formats))
    return page


def _failure(document: Document, code: str, message: str) -> PageError:
    return PageError(code, message, status_code=document.status_code)


def _info(pdf: pdfium.PdfDocument) -> Iterator[tuple[str, str]]:
    for key in ("Title", "Author", "Subject", "CreationDate", "ModDate"):
        try:
            yield key, pdf.get_metadata_value(key)
        except UnicodeDecodeError:
            continue


def _addresses(pdf: pdfium.PdfDocument, sheet: pdfium.PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(sheet, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and (size := raw.FPDFAction_GetURIPath(pdf, action, None, 0)) > 1:
            buffer = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(pdf, action, buffer, size)
            yield buffer.value.decode(errors="replace")


def _lines(sheet: pdfium.PdfPage) -> list[Line]:
    lines = []
    with closing(sheet.get_textpage()) as text:
        whole, offset, end = text.get_text_range(), 0, 0
        for match in _LINE.finditer(whole):
            offset += _units(whole[end : match.start()])
            end, words = match.start(), match[0].strip()
            if not words:
                continue
            start = offset + len(match[0]) - len(match[0].lstrip())
            first, middle, last = (
                raw.FPDFText_GetCharIndexFromTextIndex(text, start + _units(words[:place]))
                for place in (0, _letter_near_middle(words), len(words) - 1)
            )
            left, baseline = _origin(text, first)
            fonts = [_font(text, index) for index in (first, middle, last)]
            right, size = _origin(text, last)[0], sorted(_size(text, index) for index in (first, middle, last))[1]
            is_aligned = last - first == len(words) - 1  # Each character of the text is one on the page.
            lines.append(
                Line(
                    text=words.translate(_SPELLINGS),
                    left=left,
                    right=right,
                    baseline=baseline,
                    size=size,
                    bold=all(map(_BOLD.search, fonts)),
                    monospaced=all(map(_MONOSPACED.search, fonts)),
                    spans=list(_spans(text, words, first, size))
                    if is_aligned
                    else [Span(left, right, words.translate(_SPELLINGS))],
                )
            )
    return lines


def _spans(text: pdfium.PdfTextPage, words: str, first: int, size: float) -> Iterator[Span]:
    """pdfium gives one space for a gap of any width, so each is measured."""
    box, handle = raw.FS_RECTF(), text.raw

    def edges(place: int) -> raw.FS_RECTF:
        raw.FPDFText_GetLooseCharBox(handle, first + place, box)
        return box

    start, left = 0, edges(0).left
    for space in _SPACE.finditer(words):
        right = edges(space.start() - 1).right
        if edges(space.end()).left - right > _GAP * size:
            yield Span(left, right, words[start : space.start()].translate(_SPELLINGS))
            start, left = space.end(), box.left
    yield Span(left, edges(len(words) - 1).right, words[start:].translate(_SPELLINGS))


def _letter_near_middle(words: str) -> int:
    middle = len(words) // 2
    return len(words) - len(words[middle:].lstrip())


def _units(text: str) -> int:
    """pdfium counts in UTF-16."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def _origin(text: pdfium.PdfTextPage, index: int) -> tuple[float, float]:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(text, index, x, y)
    return x.value, y.value


def _size(text: pdfium.PdfTextPage, index: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    return max(1.0, round(float(raw.FPDFText_GetFontSize(text, index)) * hypot(matrix.c, matrix.d) * 2) / 2)


def _font(text: pdfium.PdfTextPage, index: int) -> bytes:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    return name.value
