import random
from pathlib import Path

import pytest

from common import limits
from common.filetypes import DOCUMENTS
from models.errors import PageError
from models.requests.pages import ReadOptions
from tests.support.documents import make_docx, make_epub, make_open_document, make_pptx, make_xlsx, zipped
from tests.workers.extract.pages import markdown, read
from tests.workers.extract.test_types import code_of
from workers.document import Document
from workers.extract import extract
from workers.extract.office import package, sheets

TABLE = "| Boat | Fee |\n| --- | --- |\n| Tern | 120 |"
SHEET = (
    '<table:table table:name="S"><table:table-row><table:table-cell><text:p>Tides</text:p></table:table-cell>'
    "</table:table-row></table:table>"
)
SLIDE = "<draw:page><draw:frame><draw:text-box><text:p>Tides</text:p></draw:text-box></draw:frame></draw:page>"
FILES = {
    "docx": (make_docx("Tides", "Twice a day."), "# Tides\n\nTwice a day."),
    "xlsx": (make_xlsx(Fees=[["Boat", "Fee"], ["Tern", 120]], More=[["x"]]), f"## Fees\n\n{TABLE}"),
    "xls": ((Path(__file__).with_name("documents") / "old.xls").read_bytes(), "| old |"),
    "pptx": (make_pptx("Tides", "Ferries"), "Tides\n\nFerries"),
    "odt": (make_open_document("text", '<text:h text:outline-level="1">Tides</text:h>'), "# Tides"),
    "ods": (make_open_document("spreadsheet", SHEET), "| Tides |"),
    "odp": (make_open_document("presentation", SLIDE), "Tides"),
    "rtf": (rb"{\rtf1\ansi Caf\'e9 \b open\b0\par}", "Café **open**"),
    "epub": (make_epub("Almanac", "<h2>Tides</h2><p>Twice a day.</p>"), "## Tides\n\nTwice a day."),
}


@pytest.mark.parametrize("declared", [None, "application/octet-stream", "text/html"])
@pytest.mark.parametrize("extension", FILES)
def test_a_document_is_known_by_its_bytes(extension, declared):
    body, expected = FILES[extension]
    page = read(body, content_type=declared or DOCUMENTS[extension], formats=["markdown", "raw_html"])
    assert expected in page.formats["markdown"]
    assert (page.metadata["content_type"], page.formats["raw_html"]) == (DOCUMENTS[extension], None)


@pytest.mark.parametrize(
    ("name", "content_type", "disposition"),
    [
        ("fees", "text/csv", ""),
        ("fees", "application/vnd.ms-excel", ""),
        ("fees.CSV?v=2", "application/octet-stream", ""),
        ("fees.csv", "text/plain", ""),
        ("download", "application/octet-stream", "attachment; filename*=UTF-8''f%C3%A9es.csv"),
    ],
)
def test_csv_is_known_by_its_type_or_name(name, content_type, disposition):
    headers = {"content-disposition": disposition}
    document = Document(
        f"https://site.test/{name}", b"Boat,Fee\nTern,120\n", content_type=content_type, headers=headers
    )
    assert extract(document, ReadOptions()).formats["markdown"] == TABLE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["Boat,Fee\nTérn,120", "sep=;\r\nBoat;Fee\r\nTérn;120\r\n", '"Boat"\t"Fee"\rTérn\t120']
)
def test_csv_as_spreadsheets_save_it(text, encoding):
    assert markdown(text.encode(encoding), content_type="text/csv") == TABLE.replace("Tern", "Térn")


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("1,5;2,5\n3,5;4,5", "| 3,5 | 4,5 |"),
        ("Smith, J\t1,5\nDoe, A\t2,5", "| Doe, A | 2,5 |"),
        ('Title\tYear\n"Heroes\t1977\nLodger\t1979', "| Lodger | 1979 |"),
        ('Title\tYear\n"Two\tparts"\t1977', "| Two\tparts | 1977 |"),
        ("Fees of 2024\n\nBoat;Fee\nTern;1,5\nGull;2,5", "| Gull | 2,5 |"),
        ('id,code\n1,"a = 1;\nb = 2;\nc = 3;\nd = 4;"\n2,none', "| 2 | none |"),
        ("Note\nOne\nTwo\nThis; that", "| This; that |"),
    ],
)
def test_the_separator_is_the_one_that_gives_even_rows(text, row):
    assert markdown(text.encode(), content_type="text/csv").endswith(f"\n{row}")


def edited(body, name, *replacements):
    parts = package.unpack(body)
    for old, new in replacements:
        parts[name] = parts[name].replace(old.encode(), new.encode())
    return zipped(parts)


WORD_RUN = '</w:t></w:r><w:r><w:rPr><w:vertAlign w:val="superscript"/><w:lang w:val="en"/></w:rPr><w:t>'
SLIDE_RUN = '</a:t></a:r><a:r><a:rPr baseline="30000"><a:latin typeface="Arial"/></a:rPr><a:t>'
RAISED_STYLE = '<style:style xmlns:style="s" style:name="T1"><style:text-properties style:text-position="super 58%"/>'


@pytest.mark.parametrize(
    "body",
    [
        edited(make_docx("10^-3"), "word/document.xml", ("^", WORD_RUN)),
        edited(make_pptx("10^-3"), "ppt/slides/0.xml", ("^", SLIDE_RUN)),
        make_open_document(
            "text", f'{RAISED_STYLE}</style:style><text:p>10<text:span text:style-name="T1">-3</text:span></text:p>'
        ),
        make_epub("T", "<p>10<sup class='a'>−3</sup></p>"),
        rb"{\rtf1\ansi 10{\super\insrsid42 -3}\par}",
    ],
    ids=["docx", "pptx", "odt", "epub", "rtf"],
)
def test_an_exponent_does_not_join_its_number(body):
    assert markdown(body).endswith("10⁻³")


@pytest.mark.parametrize("seed", range(5))
def test_a_sheet_that_is_read_in_pieces_gives_the_same_table(monkeypatch, seed):
    """Its texts are shared and its cells are named, as Excel saves them. Most rows lack some columns."""
    chance = random.Random(seed)
    rows = ""
    for row in range(1, 60):
        columns = "ABCD" if row == 1 else sorted(chance.sample("ABCD", chance.randint(1, 2)))
        cells = (f'<c r="{column}{row}" t="s"><v>{chance.randrange(30)}</v></c>' for column in columns)
        rows += f'<row r="{row}">{"".join(cells)}</row>'
    body = make_xlsx(Before=[["x"]], Long=[], After=[["y"]])
    parts = package.unpack(edited(body, "xl/worksheets/1.xml", ("<sheetData>", f"<sheetData>{rows}")))
    texts = "".join(f"<si><t>Boat {number}</t></si>" for number in range(30))
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    body = zipped(parts | {"xl/sharedStrings.xml": f"<sst {space}>{texts}</sst>"})
    whole = markdown(body)
    monkeypatch.setattr(sheets, "_MOST_TAGS", 50)
    monkeypatch.setattr(sheets, "_PIECE_BYTES", 60 * seed)
    assert whole.count("Boat") > 60 and markdown(body).split("\n")[-60:] == whole.split("\n")[-60:]
    assert markdown(body).count("Boat") == whole.count("Boat")


def test_a_sheet_of_more_nodes_than_anydoc_takes_is_read_whole():
    assert markdown(make_xlsx(Long=[[7] * 10] * 70_000)).count("| 7 ") == 700_000


def test_the_links_of_cells_are_listed():
    link = '<Relationship Id="r" Type="x/hyperlink" Target="https://other.test/?a=1&amp;b=2" TargetMode="External"/>'
    parts = {"xl/worksheets/_rels/0.xml.rels": f"<Relationships>{link}</Relationships>"}
    assert read(zipped(package.unpack(FILES["xlsx"][0]) | parts)).links == ["https://other.test/?a=1&b=2"]


def test_properties_become_metadata():
    core = (
        '<p xmlns:dc="d"><dc:title>Q&amp;A</dc:title><dcterms:created a="b">2024-03-02T08:00:00Z</dcterms:created></p>'
    )
    page = read(make_docx("Tides", parts={"docProps/core.xml": core}))
    assert (page.title, page.metadata["published"]) == ("Q&A", "2024-03-02")
    assert read(FILES["docx"][0]).title == "Tides"
    assert read(FILES["epub"][0]).metadata["author"] == "Ada"


def test_links_are_absolute_safe_and_followed():
    links = [("Fees [2024]", "fees (new).xlsx"), ("Run", "javascript:alert(1)"), ("Disk", "file:///etc/hosts")]
    body = make_docx("Tides", "Not [a](link), but (https://other.test/a_(b)).", links=links)
    page = read(body)
    assert page.formats["markdown"].endswith("(https://site.test/docs/fees%20%28new%29.xlsx)\n\nRun\n\nDisk")
    assert page.links == ["https://site.test/docs/fees%20(new).xlsx", "https://other.test/a_(b)"]
    assert "site.test" not in markdown(body, links=False)
    assert "`a[0](x)`" in markdown(make_epub("T", "<p><code>a[0](x)</code></p>"))


def test_options_and_other_formats_apply():
    formats = read(FILES["docx"][0], formats=["markdown", "text", "html"], heading_style="setext").formats
    assert formats == {
        "markdown": "Tides\n=====\n\nTwice a day.",
        "text": "Tides\n\nTwice a day.",
        "html": "<h1>Tides</h1>\n<p>Twice a day.</p>",
    }


def test_a_sign_in_page_under_a_documents_type_is_html():
    assert markdown(b"<!doctype html><h1>Sign in</h1>", content_type=DOCUMENTS["docx"]) == "# Sign in"


def test_documents_that_cannot_be_read_say_why():
    assert code_of(FILES["docx"][0][:-40]) == "bad_document"
    assert code_of(b"Not found", content_type=DOCUMENTS["docx"]) == "bad_document"
    assert code_of(make_open_document("text", "")) == "no_text"
    assert code_of(b"\n", content_type="text/csv") == "no_text"


@pytest.mark.parametrize(
    ("limit", "body", "message"),
    [
        ("UNPACKED_BYTES", FILES["docx"][0], "bytes when unpacked"),
        ("DOCUMENT_SHEETS", FILES["xlsx"][0], "2 sheets"),
        ("DOCUMENT_SHEETS", make_open_document("spreadsheet", SHEET * 3), "3 sheets"),
        ("DOCUMENT_CELLS", b'a,"b,b",c\n1\n', "6 cells"),
        ("DOCUMENT_CELLS", FILES["xlsx"][0], "5 cells"),
    ],
    ids=["unpacked", "xlsx", "ods", "csv", "cells"],
)
def test_limits(monkeypatch, limit, body, message):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(PageError, match=f"{message}; the limit is 1") as caught:
        read(body, content_type="text/csv")
    assert caught.value.code == "too_large"


def test_a_workbook_of_too_many_cells_is_refused():
    assert code_of(make_xlsx(Wide=[[1] * 16_000, *[[1]] * 251])) == "too_large"
