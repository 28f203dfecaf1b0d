"""From a fetched document to a page. Synchronous and pure."""

import base64
from dataclasses import replace

from models.requests.pages import ReadOptions
from workers.document import Document, Page
from workers.extract.decoding import decode, media_type
from workers.extract.html import parse
from workers.extract.html.page import read_html
from workers.extract.html.verdicts import shows_challenge
from workers.extract.plain import read_plain

__all__ = ["extract", "is_challenge"]

_CHALLENGE_BYTES = 1 << 20  # Anything longer is no interstitial, and not worth a parse.


def extract(document: Document, options: ReadOptions, *, content: bool = True, anchors: bool = False) -> Page:
    """Read a document, or raise `PageError`. Without `content`, give only what a map of the site needs."""
    if isinstance(document.body, str) and not document.body.isascii():
        # A script can leave half a character in a page, and no store or JSON writer takes that.
        document = replace(document, body=document.body.encode(errors="replace").decode())
    kind = media_type(document)
    if kind in ("text/html", "application/xhtml+xml"):
        page = read_html(document, options, content=content, anchors=anchors)
    elif kind == "application/pdf":
        from workers.extract.pdf import read_pdf  # pdfium is slow to load

        page = read_pdf(document, options, content=content)
    else:
        page = read_plain(document, kind, options, content=content, anchors=anchors)
    if content:
        page.metadata["content_type"] = kind
        if "raw_html" in options.formats:
            page.formats["raw_html"] = None if kind == "application/pdf" else decode(document)
        if "links" in options.formats:
            page.formats["links"] = page.links
        if "screenshot" in options.formats:
            shot = document.screenshot
            page.formats["screenshot"] = shot and "data:image/png;base64," + base64.b64encode(shot).decode()
    return page


def is_challenge(document: Document) -> bool:
    """Whether this reply, of any status, is a bot check that stands in for the page."""
    headers = document.headers
    if headers.get("cf-mitigated") == "challenge" or headers.get("x-amzn-waf-action") in ("challenge", "captcha"):
        return True
    if len(document.body) > _CHALLENGE_BYTES or document.content_type not in ("text/html", "application/xhtml+xml", ""):
        return False
    return shows_challenge(parse(document))
