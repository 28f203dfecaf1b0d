"""Ways to read a test's page."""

import turbohtml
from markdown_it import MarkdownIt

from models.requests.pages import ReadOptions
from workers.document import Document
from workers.extract import extract

URL = "https://site.test/docs/page.html"
PROSE = "<p>The ferry leaves the north quay twice a day, and waits for the tide when the water is low.</p>" * 15


def read(body, *, url=URL, content_type="text/html", charset=None, rendered=False, anchors=False, **options):
    document = Document(url, body, content_type=content_type, charset=charset, rendered=rendered)
    return extract(document, ReadOptions(**{"extractor": "full"} | options), anchors=anchors)


def markdown(body, **options):
    return read(body, **options).formats["markdown"]


def read_back(text):
    """The tree that a Markdown reader makes of our output."""
    return turbohtml.parse_fragment(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))
