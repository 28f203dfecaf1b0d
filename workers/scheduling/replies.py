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
_DIGIT = re.compile(r"\d")


class Reply(NamedTuple):
    url: str  # As it was asked for.
    signature: str | None = None  # Equal for replies that are alike. None for a page that is too long to be a notice.
    is_dead_end: bool = False  # A short web page without links.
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
        if _place(fields["url"]) != _place(url):
            signature = _place(fields["url"])
        elif len(text) <= SHORT_TEXT if text else not links:
            signature = _steady_words(fields["title"] or "", text or "", url)
        else:
            return cls(url)
        is_dead_end = is_html and not links and len(text or "") <= SHORT_TEXT
        return cls(url, blake2b(signature.encode(errors="replace"), digest_size=8).hexdigest(), is_dead_end)


def _place(url: str) -> str:
    return folded(url.partition("#")[0].partition("?")[0])


def _steady_words(title: str, text: str, url: str) -> str:
    """A notice may show the time, a request's id or the URL that was asked for. Those words are left out."""
    echoed = set(_WORD.findall(unquote(url)))
    return " ".join([title, *(word for word in _WORD.findall(text) if word not in echoed and not _DIGIT.search(word))])
