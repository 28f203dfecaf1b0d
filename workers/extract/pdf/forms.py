"""What was filled into a form or typed onto a page. pdfium's text leaves it out, since it lies in annotations."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import replace

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from workers.extract.pdf.lines import Box, Line, Span, spelled

_PASSWORD_FIELD = 1 << 13
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_WRITTEN = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_USUAL_SIZE = 10.0


def filled_values(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[tuple[Box, str]]:
    box = raw.FS_RECTF()
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        try:
            if value := spelled(" ".join(_value(pdf, annotation).split())):
                raw.FPDFAnnot_GetRect(annotation, box)
                yield Box(box.left, box.bottom, box.right, box.top), value
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def fill_in(lines: list[Line], values: list[tuple[Box, str]]) -> None:
    """Put each value into the line that it stands on, or else under the nearest line above it."""
    for box, value in sorted(values, key=lambda found: (-found[0].top, found[0].left)):
        span = Span(box.left, min(box.right, box.left + len(value) * _USUAL_SIZE / 2), value)

        def distance(place: int, box: Box = box) -> float:
            line = lines[place]
            return max(0, line.left - box.right, box.left - line.right) / 10 + abs(line.baseline - box.top)

        level = [place for place, line in enumerate(lines) if box.bottom - 2 < line.baseline < box.top - 2]
        if level:
            place = min(level, key=distance)
            lines[place] = replace(lines[place].with_spans(sorted([*lines[place].spans, span])), bold=False)
            continue
        above = min((place for place, line in enumerate(lines) if line.baseline > box.bottom), key=distance, default=-1)
        size = min(lines[above].size, _USUAL_SIZE) if lines else _USUAL_SIZE
        lines.insert(above + 1, Line(value, span.left, span.right, box.top - size, size, [span]))


def _value(pdf: pdfium.PdfDocument, annotation: object) -> str:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind not in (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_WIDGET) or raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
        return ""
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if not (form := pdf.formenv):
        return ""
    field = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if field in _TICKED:
        return "☒" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
    if field not in _WRITTEN or raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD_FIELD:
        return ""
    # A list stores a code for each choice, and shows its label.
    options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
    chosen = [number for number in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, number)]
    labels = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, number) for number in chosen)
    return labels or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """Call one of pdfium's functions that fill a buffer with UTF-16."""
    buffer = ctypes.create_string_buffer(size := getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
