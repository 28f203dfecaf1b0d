import pytest
import sqlalchemy as sa
from firecrawl.v2.types import ParseOptions
from firecrawl.v2.utils.error_handler import FirecrawlError

from models.tables import uploads
from tests.support.documents import make_docx, make_pdf

PDF = make_pdf([("R", 10, 72, 720, "High water at noon.")])


def test_a_file_is_read_and_not_kept(sdk, server, tmp_path):
    (tmp_path / "tides.pdf").write_bytes(PDF)
    page = sdk.parse(tmp_path / "tides.pdf")
    assert (page.markdown, page.metadata.num_pages, page.metadata.source_url) == ("High water at noon.", 1, "tides.pdf")
    with server.db.connect() as conn:
        assert not conn.scalar(sa.select(sa.func.count()).select_from(uploads))


async def test_bytes_with_options(async_sdk):
    body = make_docx("Tides", links=[("More", "https://other.test/")])
    page = await async_sdk.parse(body, options=ParseOptions(formats=["html", "links"]))
    assert (page.metadata.title, page.links, page.markdown) == ("Tides", ["https://other.test/"], None)
    assert page.html.startswith("<h1>Tides</h1>")


def test_the_declared_type_tells_csv_and_html_from_text(sdk):
    assert sdk.parse(b"Boat,Fee\nTern,120", content_type="text/csv").markdown.endswith("| Tern | 120 |")
    options = ParseOptions(exclude_tags=["p"])
    assert sdk.parse(b"<h1>Tides</h1><p>No</p>", filename="a.html", options=options).markdown == "# Tides"


def test_formats_are_listed(sdk):
    formats = {item.format: item for item in sdk.get_parse_formats()}
    assert (formats["html"].extensions, formats["pdf"].mime_types) == ([".html", ".htm"], ["application/pdf"])


@pytest.mark.parametrize(("body", "message"), [(b"%PDF-1.7 cut", "damaged"), (b"", "empty")])
def test_a_bad_file_says_why(sdk, body, message):
    with pytest.raises(FirecrawlError, match=message):
        sdk.parse(body, filename="a.pdf")


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        ({"json": {"file": "a.pdf"}}, "multipart"),
        ({"files": {"file": (None, "a.pdf")}}, "multipart"),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data; boundary=b"}}, "multipart"),
        ({"files": {"file": PDF}, "data": {"options": "{"}}, "JSON"),
        ({"files": {"file": PDF}, "data": {"options": '{"formats": ["screenshot"]}'}}, "browser"),
    ],
)
def test_bad_requests(server, sent, message):
    reply = server.http.post("/v2/parse", **sent)
    assert reply.status_code == 400 and message in reply.json()["error"]
