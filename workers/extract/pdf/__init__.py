"""PDFs. pdfium gives each page's characters, links and drawings, and the structure is inferred from their layout.

pdfium is not thread-safe and can crash on a damaged file, so workers call this only in a parser process.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from common import limits
from models.errors import PageError
from models.requests.pages import ReadOptions
from workers.document import Document, Page
from workers.extract.html.formats import render
from workers.extract.links import Resolver
from workers.extract.pdf import ocr
from workers.extract.pdf.forms import fill_in, filled_values
from workers.extract.pdf.grids import grids_of, with_ruled_tables
from workers.extract.pdf.headings import bookmarks_of
from workers.extract.pdf.layout import to_html
from workers.extract.pdf.lines import Box, Line, spelled
from workers.extract.pdf.links import link_boxes
from workers.extract.pdf.pagination import without_marks
from workers.extract.pdf.text import PageText

_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_LINK_SCHEMES = ("https://", "http://", "mailto:")


def read_pdf(document: Document, options: ReadOptions, *, content: bool, anchors: bool) -> Page:
    try:
        with closing(pdfium.PdfDocument(document.body)) as pdf:
            if len(pdf) > limits.PDF_PAGES:
                raise PageError("too_large", f"the PDF has {len(pdf):,} pages; the limit is {limits.PDF_PAGES:,}")
            return _Reader(pdf, Resolver(document.url), options).read(content=content)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise PageError("bad_pdf", "the PDF needs a password") from error
        raise PageError("bad_pdf", "the PDF is damaged or cut short") from error


class _Reader:
    def __init__(self, pdf: pdfium.PdfDocument, resolver: Resolver, options: ReadOptions) -> None:
        self._pdf, self._resolver, self._options = pdf, resolver, options
        self._scans = 0
        self._recognised: list[int] = []  # Page numbers, from 1.
        self._unread: defaultdict[str, list[int]] = defaultdict(list)  # By the reason.

    def read(self, *, content: bool) -> Page:
        info = dict(self._info())
        self._pdf.init_forms()
        pages: list[list[Line]] = []
        addresses: list[str] = []
        for number in range(1, len(self._pdf) + 1):
            with closing(self._pdf[number - 1]) as sheet:
                links = list(link_boxes(self._pdf, sheet))
                addresses += [address for _, address in links]
                pages.append(self._lines(sheet, number, links) if content else [])
        page = Page(title=info.get("Title") or None, links=self._resolver.links(addresses))
        if not content:
            return page

        warning = "; ".join(f"{_named(numbers)} could not be read: {why}" for why, numbers in self._unread.items())
        if not any(pages) or sum(map(len, self._unread.values())) == len(pages):
            raise PageError("no_text", f"the PDF is a scan, and {warning}" if warning else "the PDF has no text")
        root, title = to_html(pages, bookmarks_of(self._pdf))
        page.title = page.title or title
        page.formats, offsets = without_marks(render(root, self._options, self._options.formats), len(pages))
        found = {
            "author": info.get("Author"),
            "description": info.get("Subject"),
            "published": _date(info.get("CreationDate", "")),
            "modified": _date(info.get("ModDate", "")),
            "pages": len(pages),
            "page_offsets": offsets,
            "ocr_pages": self._recognised,
            "unread_pages": sorted(number for numbers in self._unread.values() for number in numbers),
            "warning": warning,
        }
        page.metadata = {name: value for name, value in found.items() if value}
        return page

    def _lines(self, sheet: pdfium.PdfPage, number: int, links: list[tuple[Box, str]]) -> list[Line]:
        with closing(PageText(sheet)) as text:
            if ocr.is_scan(sheet, len(text)) and (lines := self._recognise(sheet, number, len(text))):
                return lines
            rotation = text.turn_upright()
            targets = [
                (Box(*rotation.on_rect(*box)), url)
                for box, address in links
                if self._options.links and (url := self._resolver.absolute(address)) and url.startswith(_LINK_SCHEMES)
            ]
            grids = grids_of(sheet)
            lines = text.lines([rule for grid in grids for rule in grid.vertical], targets)
        fill_in(lines, [(Box(*rotation.on_rect(*box)), value) for box, value in filled_values(self._pdf, sheet)])
        return with_ruled_tables(lines, grids)

    def _recognise(self, sheet: pdfium.PdfPage, number: int, characters: int) -> list[Line]:
        """The lines of a scan, if they hold clearly more than the page's own `characters` of text."""
        self._scans += 1
        try:
            if self._scans > limits.OCR_PAGES:
                raise ocr.Unreadable(f"only the first {limits.OCR_PAGES:,} scanned pages of a PDF are read")
            lines = ocr.read(sheet)
        except ocr.Unreadable as error:
            self._unread[str(error)].append(number)
            return []
        if sum(len(line.text) for line in lines) <= 1.5 * characters:
            return []
        self._recognised.append(number)
        return lines

    def _info(self) -> Iterator[tuple[str, str]]:
        for key in ("Title", "Author", "Subject", "CreationDate", "ModDate"):
            try:
                yield key, spelled(" ".join(self._pdf.get_metadata_value(key).split()))
            except UnicodeDecodeError:
                continue


def _date(written: str) -> str | None:
    found = _DATE.match(written)
    return "-".join(found.groups()) if found else None


def _named(numbers: list[int]) -> str:
    """Such as "pages 2, 5-9"."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"pages {ranges}" if len(numbers) > 1 else f"page {ranges}"
