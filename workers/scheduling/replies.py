"""What host health needs to know of a reply: whether it could be a stand-in, such as an error or a notice.

Nothing here depends on the page's language. A stand-in gives itself away by being the same for many URLs.
"""

import re
from hashlib import blake2b
from typing import Any, NamedTuple
from urllib.parse import unquote

from common.urls import folded
from models.errors import PageError
from workers.extract.signin import SHORT_TEXT, promises_return

_WORD = re.compile(r"[^\W_]+")


class Reply(NamedTuple):
    url: str  # As it was asked for.
    signature: str  # Equal for replies that are alike.
    is_slight: bool = True  # An error, a redirect, or a page that is short or has no links. Nearly every notice is.
    is_dead_end: bool = False  # A web page without links.
    is_sign_in: bool = False
    has_changed: bool = False  # Since the earlier crawl.
    error: PageError | None = None

    @classmethod
    def of_error(cls, url: str, error: PageError) -> "Reply":
        # A sign-in form may be where the job must not go, such as on another host.
        is_sign_in = error.code in ("login_required", "http_401") or promises_return(url, error.url or "")
        return cls(url, error.code, is_sign_in=is_sign_in, error=error)

    @classmethod
    def of_page(cls, url: str, fields: dict[str, Any], links: list[str]) -> "Reply":
        """`fields` are those of the page's result."""
        text = fields.get("markdown") or fields.get("text") or fields.get("html")
        text = text or fields.get("private", {}).get("text")  # A job that asks only for records has no other.
        is_html = "html" in fields["metadata"].get("content_type", "html")
        title, is_dead_end = fields["title"] or "", is_html and not links
        if _place(fields["url"]) != _place(url):
            return cls(url, _digest(_place(fields["url"])), is_dead_end=is_dead_end)
        if is_dead_end or (text and len(text) <= SHORT_TEXT):
            return cls(url, _digest(_steady_words(title, (text or "")[:SHORT_TEXT], url)), is_dead_end=is_dead_end)
        return cls(url, _digest(title + (text or url)), is_slight=False)


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _place(url: str) -> str:
    return folded(url.partition("#")[0].partition("?")[0])


def _steady_words(title: str, text: str, url: str) -> str:
    """A notice may show the time, a request's id or the URL that was asked for. Those words are left out."""
    echoed = set(_WORD.findall(unquote(url)))
    return " ".join([title, *[word for word in _WORD.findall(text) if word.isalpha() and word not in echoed]])
