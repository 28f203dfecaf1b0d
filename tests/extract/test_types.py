import gzip

import orjson
import pytest

from models.errors import PageError
from tests.extract.pages import markdown, read
from workers.extract import pdf as pdf_reader


def make_pdf(*pages, info=""):
    """A PDF from pages of lines: (font, size, x, y, text). The fonts are R(egular), B(old) and M(onospaced)."""
    faces = {"R": "Helvetica", "B": "Helvetica-Bold", "M": "Courier"}
    fonts = "".join(f"/{k}<</Type/Font/Subtype/Type1/BaseFont/{v}/Encoding/WinAnsiEncoding>>" for k, v in faces.items())
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>", f"<<{info}>>"]
    link = "<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(https://other.test/)>>>>"
    for lines in pages:
        stream = "\n".join(f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET" for font, size, x, y, text in lines)
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<<{fonts}>>>>/Annots[{link}]"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 3 0 R>>\n%%EOF".encode("cp1252")


def code_of(body, **arguments):
    with pytest.raises(PageError) as caught:
        read(body, **arguments)
    return caught.value.code


@pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream", "text/html", ""])
def test_pdf(content_type):
    first = [
        ("B", 20, 72, 720, "Tide tables"),
        ("R", 10, 72, 690, "The well-known harbour publishes its pre-"),
        ("R", 10, 72, 678, "dictions each spring, after a well-"),
        ("R", 10, 72, 666, "known <b>method</b>."),
        ("B", 14, 72, 630, "Steps"),
        ("R", 10, 72, 600, "• Read the gauge"),
        ("R", 10, 90, 588, "1. At dawn"),
        ("R", 10, 72, 576, "• Write it down"),
        ("M", 10, 72, 550, "if low:"),
        ("M", 10, 84, 538, "wait"),
        ("R", 10, 72, 510, "This sentence goes on"),
        ("R", 10, 300, 40, "1"),
    ]
    pdf = make_pdf(first, [("R", 10, 72, 720, "over the page.")], info="/Author(Ada)/CreationDate(D:20240302)")
    page = read(pdf, content_type=content_type)
    assert page.formats["markdown"] == (
        "# Tide tables\n\nThe well-known harbour publishes its predictions each spring, after a well-known "
        "\\<b>method\\</b>.\n\n## Steps\n\n- Read the gauge\n  1. At dawn\n- Write it down\n\n```\nif low:\n  wait\n```"
        "\n\nThis sentence goes on over the page."
    )
    assert (page.title, page.links) == ("Tide tables", ["https://other.test/"])
    assert page.metadata == {"author": "Ada", "published": "2024-03-02", "pages": 2, "content_type": "application/pdf"}


def test_rows_of_a_pdf_keep_their_lines():
    rows = ["Quay North", "Tide Low", "Ferry Twice a day, unless the water is too low for the crossing", "to be safe"]
    pdf = make_pdf([("R", 10, 72, 700 - 12 * number, row) for number, row in enumerate(rows)])
    assert read(pdf).formats["markdown"] == f"{rows[0]}  \n{rows[1]}  \n{rows[2]} {rows[3]}"


def grid(*rows, font="R"):
    """The Markdown of a PDF that has these rows in columns."""
    cells = [
        ("B" if text.isupper() else font, 10, 72 + 100 * column, 700 - 12 * number, text)
        for number, row in enumerate(rows)
        for column, text in enumerate(row.split(","))
        if text
    ]
    return read(make_pdf(cells)).formats["markdown"]


def test_columns_of_a_pdf_become_a_table():
    assert grid("QUAY,DEPTH,FERRY", "North end,4,Twice a", ",,day", "South,,Never", "East,7,No", ",19", "The end.") == (
        "| QUAY | DEPTH | FERRY |\n| --- | --- | --- |\n| North end | 4 | Twice a day |\n| South |  | Never |\n"
        "| East | 7 | No |\n|  | 19 |  |\n\nThe end."
    )


def test_a_row_of_a_pdf_goes_on_after_a_cell_that_wraps():
    row = [(72, 0, "Ferry"), (172, 0, "Twice a"), (172, 12, "day"), (272, 0, "1999")]
    pdf = make_pdf([("R", 10, x, top - down, text) for top in (700, 670, 640) for x, down, text in row])
    assert read(pdf).formats["markdown"].count("| Ferry | Twice a day | 1999 |") == 3


def test_lists_and_code_in_columns_are_no_table():
    assert grid("1.,One", "2.,Two", "3.,Three") == "1. One\n2. Two\n3. Three"
    assert grid("a,= 1", "b,= 2", "c,= 3", font="M").startswith("```")


def test_pdfs_that_cannot_be_read_say_why(monkeypatch):
    assert code_of(make_pdf([])) == "no_text"
    assert code_of(b"%PDF-1.7\n1 0 obj") == "bad_pdf"
    monkeypatch.setattr(pdf_reader, "PAGES", 2)
    assert code_of(make_pdf([], [], [])) == "too_large"


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (b"PK\x03\x04abc", "application/zip"),
        (b"\x89PNG\r\n\x1a\n", "text/html"),
        (gzip.compress(b"text", mtime=0), "text/plain"),
        (bytes(range(256)), ""),
        (b"<svg></svg>", "image/svg+xml"),
    ],
)
def test_binary_is_never_markdown(body, content_type):
    assert code_of(body, content_type=content_type) == "unsupported_type"


@pytest.mark.parametrize("content_type", ["text/html", "text/plain"])
def test_an_empty_reply_is_no_content(content_type):
    assert code_of(b" ", content_type=content_type) == "no_text"


@pytest.mark.parametrize("content_type", ["text/plain", "application/json", "application/ld+json", "text/markdown"])
def test_text_passes_through(content_type):
    assert markdown('{"a_b": "<é>"}\n'.encode(), content_type=content_type) == '{"a_b": "<é>"}\n'


@pytest.mark.parametrize(
    ("encoding", "charset"), [("utf-8-sig", "latin1"), ("utf-16", None), ("cp1252", "ISO-8859-1"), ("utf-8", "bogus")]
)
@pytest.mark.parametrize("content_type", ["text/plain", "text/html"])
def test_encodings(encoding, charset, content_type):
    formats = read(
        "“café”".encode(encoding), content_type=content_type, charset=charset, formats=["markdown", "raw_html"]
    ).formats
    assert formats == {"markdown": "“café”", "raw_html": "“café”"}


def test_html_without_a_type_is_recognised():
    assert markdown(b"\n<!DOCTYPE html><h1>Hi</h1>", content_type="") == "# Hi"


@pytest.mark.parametrize(("name", "content_type"), [("llms.txt", "text/plain"), ("guide", "text/markdown")])
def test_links_in_markdown_are_followed(name, content_type):
    text = "# Guide\n\n- [One](a.md), [Two][b], https://other.test/c.\n\n`[no](code.md)` ![no](i.png)\n\n[b]: /b\n"
    page = read(text.encode(), url=f"https://site.test/d/{name}", content_type=content_type, anchors=True)
    assert (page.title, page.formats["markdown"]) == ("Guide", text)
    assert page.links == ["https://site.test/d/a.md", "https://site.test/b", "https://other.test/c"]
    assert page.anchors["https://site.test/b"] == "Two"


def test_long_markdown_still_gives_its_links():
    page = read("# All\n\n" + "Words. " * 50_000 + "[One](/a)", content_type="text/markdown")
    assert (page.title, page.links) == ("All", ["https://site.test/a"])


def test_markdown_is_converted_when_options_ask():
    page = read("# A\n\n[One](a)", content_type="text/markdown", links=False, formats=["markdown", "text", "html"])
    assert page.formats["markdown"] == "# A\n\nOne"
    assert page.formats["text"] == "A\n\nOne"
    assert page.formats["html"] == "<h1>A</h1>\n<p>One</p>"


def test_xhtml_may_close_a_script_in_its_start_tag():
    body = b'<html><head><script src="a.js"/></head><body><p>Text</p></body></html>'
    assert markdown(body, content_type="application/xhtml+xml") == "Text"


def test_half_a_character_from_a_browser_can_be_stored():
    page = read("<title>\ud83d</title><p>a\ud83d</p>", rendered=True, formats=["markdown", "raw_html"])
    assert orjson.loads(orjson.dumps([page.title, page.formats]))[1]["markdown"].startswith("a")
