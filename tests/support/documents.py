"""Small PDFs and office files, written by hand so that a test shows what its file holds."""

import io
import zipfile
import zlib
from html import escape

import pypdfium2 as pdfium

_FACES = {"R": "Helvetica", "B": "Helvetica-Bold", "I": "Helvetica-Oblique", "M": "Courier"}
_FONTS = "".join(f"/{k}<</Type/Font/Subtype/Type1/BaseFont/{v}/Encoding/WinAnsiEncoding>>" for k, v in _FACES.items())
_OOXML = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_OOXML}/officeDocument/2006/relationships"


def make_pdf(*pages, info="", page="", catalog="", objects=()):
    """A PDF from pages. Each is a list of lines and of drawing operators.

    A line is (font, size, x, y, text), in the font R(egular), B(old), I(talic) or M(onospaced). `page` and `catalog`
    go into those dictionaries. `objects` are numbered from 4, and the pages follow them, two numbers apart.
    """
    first = 4 + len(objects)
    kids = " ".join(f"{first + 2 * number} 0 R" for number in range(len(pages)))
    written = [f"<</Type/Catalog/Pages 2 0 R{catalog}>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    written += [f"<<{info}>>", *objects]
    for items in pages:
        stream = "\n".join(i if isinstance(i, str) else "BT /{} {} Tf {} {} Td ({}) Tj ET".format(*i) for i in items)
        written += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<<{_FONTS}>>>>{page}"
            f"/Contents {len(written) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(written, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 3 0 R>>\n%%EOF".encode("cp1252")


def scanned(*lines, rotation=0):
    """A page for `make_pdf` that shows only a picture of these lines."""
    image = pdfium.PdfDocument(make_pdf(lines))[0].render(scale=2, grayscale=True, rotation=rotation)
    data = zlib.compress(bytes(image.buffer)).hex()
    size = f"{image.width / 2} 0 0 {image.height / 2} 0 0 cm"
    return [f"q {size} BI /W {image.stride} /H {image.height} /BPC 8 /CS /G /F [/AHx /Fl] ID {data}> EI Q"]


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text, zipfile.ZIP_STORED if name == "mimetype" else None)
    return buffer.getvalue()


def _relations(*targets):
    """From pairs of type and target. Their ids are r0, r1 and so on."""
    items = "".join(
        f'<Relationship Id="r{number}" Type="{_RELATIONS}/{kind}" Target="{escape(target)}"'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for number, (kind, target) in enumerate(targets)
    )
    return f'<Relationships xmlns="{_OOXML}/package/2006/relationships">{items}</Relationships>'


def _package(main, kind, text, targets, more):
    folder, name = main.split("/")
    content_type = f"application/vnd.openxmlformats-officedocument.{kind}.main+xml"
    override = f'<Override PartName="/{main}" ContentType="{content_type}"/>'
    types = f'<Types xmlns="{_OOXML}/package/2006/content-types">{override}</Types>'
    parts = {"[Content_Types].xml": types, "_rels/.rels": _relations(("officeDocument", main))}
    return zipped(parts | {main: text, f"{folder}/_rels/{name}.rels": _relations(*targets)} | more)


def make_docx(heading, *paragraphs, links=(), parts=None):
    """`links` are pairs of label and address, which follow the paragraphs."""
    space = f'xmlns:w="{_OOXML}/wordprocessingml/2006/main" xmlns:r="{_RELATIONS}"'

    def run(text):
        return f"<w:r><w:t>{escape(text)}</w:t></w:r>"

    body = f'<w:p><w:pPr><w:outlineLvl w:val="0"/></w:pPr>{run(heading)}</w:p>'
    body += "".join(f"<w:p>{run(text)}</w:p>" for text in paragraphs)
    body += "".join(f'<w:p><w:hyperlink r:id="r{n}">{run(link[0])}</w:hyperlink></w:p>' for n, link in enumerate(links))
    text = f"<w:document {space}><w:body>{body}</w:body></w:document>"
    targets = [("hyperlink", address) for _, address in links]
    return _package("word/document.xml", "wordprocessingml.document", text, targets, parts or {})


def make_xlsx(**sheets):
    """Each sheet is a list of rows of strings and numbers."""
    space = f'xmlns="{_OOXML}/spreadsheetml/2006/main" xmlns:r="{_RELATIONS}"'

    def cell(value):
        return f'<c t="inlineStr"><is><t>{value}</t></is></c>' if isinstance(value, str) else f"<c><v>{value}</v></c>"

    parts = {}
    for number, rows in enumerate(sheets.values()):
        data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        parts[f"xl/worksheets/{number}.xml"] = f"<worksheet {space}><sheetData>{data}</sheetData></worksheet>"
    names = "".join(f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    targets = [("worksheet", name.removeprefix("xl/")) for name in parts]
    text = f"<workbook {space}><sheets>{names}</sheets></workbook>"
    return _package("xl/workbook.xml", "spreadsheetml.sheet", text, targets, parts)


def make_pptx(*slides):
    """Each slide is one text."""
    space = f'xmlns:p="{_OOXML}/presentationml/2006/main" xmlns:a="{_OOXML}/drawingml/2006/main" xmlns:r="{_RELATIONS}"'
    shape = (
        "<p:cSld><p:spTree><p:sp><p:txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld>"
    )
    parts = {f"ppt/slides/{n}.xml": f"<p:sld {space}>{shape.format(text)}</p:sld>" for n, text in enumerate(slides)}
    ids = "".join(f'<p:sldId id="{256 + number}" r:id="r{number}"/>' for number in range(len(slides)))
    targets = [("slide", name.removeprefix("ppt/")) for name in parts]
    text = f"<p:presentation {space}><p:sldIdLst>{ids}</p:sldIdLst></p:presentation>"
    return _package("ppt/presentation.xml", "presentationml.presentation", text, targets, parts)


def make_open_document(kind, body):
    """`kind` is text, spreadsheet or presentation."""
    names = {"office": "office", "text": "text", "table": "table", "draw": "drawing"}
    space = " ".join(f'xmlns:{k}="urn:oasis:names:tc:opendocument:xmlns:{v}:1.0"' for k, v in names.items())
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    text = f"<office:document-content {space}>{content}</office:document-content>"
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": text})


def make_epub(title, *chapters):
    """Each chapter is HTML."""
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><body>{}</body></html>'
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
        '<rootfile full-path="book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>',
        "book.opf": '<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"<metadata><dc:title>{title}</dc:title><dc:creator>Ada</dc:creator></metadata>"
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
    }
    return zipped(parts | {f"{number}.xhtml": page.format(text) for number, text in enumerate(chapters)})
