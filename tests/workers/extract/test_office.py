from pathlib import Path

import pytest

from common import limits
from common.filetypes import DOCUMENTS
from models.errors import PageError
from models.requests.pages import ReadOptions
from tests.support.documents import make_docx, make_epub, make_open_document, make_pptx, make_xlsx
from tests.workers.extract.pages import markdown, read
from tests.workers.extract.test_types import code_of
from workers.document import Document
from workers.extract import extract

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
    body = make_docx("Tides", "Not [a](link), but https://other.test/a_b.", links=links)
    page = read(body)
    assert page.formats["markdown"].endswith("(https://site.test/docs/fees%20%28new%29.xlsx)\n\nRun\n\nDisk")
    assert page.links == ["https://site.test/docs/fees%20(new).xlsx", "https://other.test/a_b"]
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
    ],
    ids=["unpacked", "xlsx", "ods", "csv"],
)
def test_limits(monkeypatch, limit, body, message):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(PageError, match=f"{message}; the limit is 1") as caught:
        read(body, content_type="text/csv")
    assert caught.value.code == "too_large"


def test_a_workbook_of_too_many_cells_is_refused():
    assert code_of(make_xlsx(Wide=[[1] * 16_000, *[[1]] * 251])) == "too_large"
