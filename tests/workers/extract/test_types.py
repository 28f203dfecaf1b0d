import gzip

import orjson
import pytest

from models.errors import PageError
from tests.support.documents import zipped
from tests.workers.extract.pages import markdown, read


def code_of(body, **arguments):
    with pytest.raises(PageError) as caught:
        read(body, **arguments)
    return caught.value.code


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (zipped({"a.txt": "text"}), "application/zip"),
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
    page = read("# All\n\n" + "Words. " * 600_000 + "[One](/a)", content_type="text/markdown")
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
