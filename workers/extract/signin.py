"""Recognises a sign-in form that stands in for a page, by its password field and not by its words."""

import re
from urllib.parse import unquote

from common.urls import folded
from workers.document import Document, Page

_PASSWORD = r"""<input\b[^<>]{0,500}?\btype\s*=\s*["']?password\b"""
_IN_TEXT, _IN_BYTES = re.compile(_PASSWORD, re.I), re.compile(_PASSWORD.encode(), re.I)
SHORT_TEXT = 2_000  # Characters. A longer page is content, even with a sign-in box at its side.


def shows_sign_in(document: Document, page: Page) -> bool:
    text = page.formats.get("markdown") or page.formats.get("text") or page.first_text or ""
    return len(text) <= SHORT_TEXT and _has_field(document)


def was_sent_to_sign_in(url: str, document: Document, page: Page) -> bool:
    """Whether a request for `url` was redirected to a sign-in form."""
    asked, landed = (folded(address.partition("#")[0].partition("?")[0]) for address in (url, document.url))
    if asked == landed or "/" not in landed or asked.rpartition("/")[2] == landed.rpartition("/")[2]:
        return False  # Another spelling of the address, the same page in another place, or the front page.
    return _has_field(document) if promises_return(url, document.url) else shows_sign_in(document, page)


def promises_return(url: str, target: str) -> bool:
    """Whether a redirect's target names the page that was asked for, as in `/login?next=/page`."""
    path = "/" + url.partition("#")[0].partition("?")[0].split("/", 3)[3]
    return len(path) > 1 and target != url and unquote(path) in unquote(unquote(target.partition("?")[2]))


def _has_field(document: Document) -> bool:
    body = document.body
    return bool(_IN_TEXT.search(body) if isinstance(body, str) else _IN_BYTES.search(body))
