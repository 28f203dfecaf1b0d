"""Scanned pages, read by the `tesseract` program."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from math import sqrt
from statistics import mean, median

import pypdfium2 as pdfium
import pypdfium2.raw as raw
import turbohtml
from turbohtml import Element

from common import limits
from workers.extract.pdf.lines import Line, Span, spelled

_DPI = 300
_PIXELS = 25_000_000  # A poster is rendered at a lower resolution.
_STAMP_CHARACTERS = 100  # Scanners and archives add a line of real text, such as a date or a page number.
_CONFIDENCE = 60  # Of 100. A page below it is a photograph, handwriting or another language, and reads as nonsense.
_USUAL_SIZE = 10
_UPRIGHT, _ANY_ORIENTATION = "3", "1"  # Tesseract's page segmentation modes. The second is slower.


class Unreadable(Exception):
    """Its message says why, and what the user can do."""


def is_scan(page: pdfium.PdfPage, characters: int) -> bool:
    """Whether the page shows something, but has no text or only a stamp on a large image."""
    if characters > _STAMP_CHARACTERS:
        return False
    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    share = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes) / _area(page)
    return bool(share > 0.5 or (not characters and (share or raw.FPDFPage_CountObjects(page) > _STAMP_CHARACTERS / 10)))


def read(page: pdfium.PdfPage) -> list[Line]:
    """Raises `Unreadable`. A blank sheet gives no lines."""
    if not (program := shutil.which("tesseract")):
        raise Unreadable(
            "scans need Tesseract on the worker's PATH: `apt install tesseract-ocr` or `brew install tesseract`"
        )
    scale = min(_DPI / 72, sqrt(_PIXELS / _area(page)))
    image, languages = _image(page, scale), os.environ.get("LONGLINE_OCR_LANGUAGES") or "eng"
    for mode in (_UPRIGHT, _ANY_ORIENTATION):
        command = [program, "stdin", "stdout", "-l", languages, "--psm", mode, "--dpi", str(round(72 * scale)), "hocr"]
        tree = turbohtml.parse(_run(command, image))
        words = [word for word in tree.select(".ocrx_word") if word.text.strip()]
        if not words:
            return []
        if mean(_property(word, "x_wconf")[0] for word in words) >= _CONFIDENCE:
            return _with_even_sizes(list(_lines(tree, scale)))
    raise Unreadable(f"Tesseract found no legible text in `{languages}`; LONGLINE_OCR_LANGUAGES sets its languages")


def _area(page: pdfium.PdfPage) -> float:
    return float(max(1, page.get_width() * page.get_height()))


def _image(page: pdfium.PdfPage, scale: float) -> bytes:
    """As PGM. Rows may be padded, which only adds a sliver at the right."""
    bitmap = page.render(scale=scale, grayscale=True)
    return b"P5 %d %d 255\n" % (bitmap.stride, bitmap.height) + bytes(bitmap.buffer)


def _run(command: list[str], image: bytes) -> str:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # Its threads cost more than they gain, and slow other jobs.
    try:
        ended = subprocess.run(
            command, input=image, capture_output=True, env=environment, timeout=limits.OCR_PAGE_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise Unreadable(f"Tesseract took over {limits.OCR_PAGE_SECONDS} s for a page") from None
    if missing := re.search(rb"Failed loading language '([\w/-]+)'", ended.stderr):
        name = missing[1].decode()
        raise Unreadable(f"Tesseract lacks the language `{name}`: `apt install tesseract-ocr-{name.replace('_', '-')}`")
    if ended.returncode:
        raise Unreadable(f"Tesseract failed with status {ended.returncode}")
    return ended.stdout.decode(errors="replace")


def _lines(tree: turbohtml.Document, scale: float) -> Iterator[Line]:
    for row in tree.select(".ocr_par > span"):
        size = _property(row, "x_size")[0] / scale
        angle = _property(row, "textangle")[0]
        spans: list[Span] = []
        for word in row.select(".ocrx_word"):
            left, right, _ = _placed(word, angle, scale)
            if text := spelled(word.text).strip():
                span = Span(left, right, text)
                spans.append(spans.pop().joined(span) if spans and left - spans[-1].right < 1.5 * size else span)
        if spans:
            baseline = _placed(row, angle, scale)[2] - _property(row, "baseline")[-1] / scale
            is_sure = min(_property(word, "x_wconf")[0] for word in row.select(".ocrx_word")) >= _CONFIDENCE
            yield Line("", 0, 0, baseline, size if is_sure else 0, []).with_spans(spans)


def _placed(element: Element, angle: float, scale: float) -> tuple[float, float, float]:
    """Its left, right and bottom in points, with the text upright. hOCR counts pixels from the top left."""
    left, top, right, bottom = (side / scale for side in _property(element, "bbox"))
    left, bottom, right, _ = pdfium.PdfMatrix().rotate(angle).on_rect(left, -bottom, right, -top)
    return left, right, bottom


def _with_even_sizes(lines: list[Line]) -> list[Line]:
    """Sizes that are measured from an image vary from line to line, which would break up paragraphs."""
    usual = median([line.size for line in lines if line.size for _ in line.text] or [_USUAL_SIZE])
    for line in lines:  # One of size 0 is in doubt, such as a formula, and must not become a heading.
        line.size = round(usual if not line.size or 0.7 < line.size / usual < 1.3 else line.size) or 1
    return lines


def _property(element: Element, name: str) -> list[float]:
    found = re.search(rf"\b{name} ([-\d. ]+)", element.attr("title") or "")
    return [float(number) for number in found[1].split()] if found else [0]
