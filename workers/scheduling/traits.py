"""What host health needs to know of a reply: whether a broken site could have given it in place of the page.

Nothing here depends on the page's language. An error or a notice gives itself away by being the same for many URLs.
"""

import re
from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import unquote

from common.urls import folded
from models.errors import PageError
from workers.extract.signin import SHORT_TEXT, promises_return

_WORD = re.compile(r"[^\W_]+")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")  # A relative link resolves differently on each page.
_TIME_OR_ID = re.compile(r"\d+:\d\d(?::\d\d)?|\b(?=[a-z-]*\d)[a-z\d-]{8,}\b", re.I)


class ReplyTraits(NamedTuple):
    url: str  # As it was asked for.
    signature: str  # Equal for replies that are alike.
    is_short: bool = False
    is_dead_end: bool = False  # A web page without links.
    is_redirected: bool = False
    is_sign_in: bool = False
    has_changed: bool = False  # Since the earlier crawl.
    error: PageError | None = None

    @property
    def is_notice_like(self) -> bool:
        """Whether it has the form of nearly every maintenance notice. Many real pages have it too."""
        return self.is_short or self.is_dead_end or self.is_redirected

    @classmethod
    def of_error(cls, url: str, error: PageError) -> "ReplyTraits":
        # A sign-in form may be where the job must not go, such as on another host.
        is_sign_in = error.code in ("login_required", "http_401") or promises_return(url, error.url or "")
        return cls(url, error.code, is_sign_in=is_sign_in, error=error)

    @classmethod
    def of_page(cls, url: str, fields: dict[str, Any], links: list[str]) -> "ReplyTraits":
        """`fields` are those of the page's result."""
        text = fields.get("markdown") or fields.get("text") or fields.get("private", {}).get("text")
        text, title = text or fields.get("html") or "", fields["title"] or ""
        is_short = 0 < len(text) <= SHORT_TEXT
        is_dead_end = not links and "html" in fields["metadata"].get("content_type", "html")
        is_redirected = fields["url"] != url and _place(fields["url"]) != _place(url)
        if is_redirected:
            essence = _place(fields["url"])
        elif is_short or is_dead_end:
            essence = _TIME_OR_ID.sub("", title) + _steady_words(text[:SHORT_TEXT], url)
        else:
            essence = title + (text or url)
        signature = sha256(essence.encode(errors="replace")).hexdigest()[:16]
        return cls(url, signature, is_short, is_dead_end, is_redirected)


def _place(url: str) -> str:
    return folded(url.partition("#")[0].partition("?")[0])


def _steady_words(text: str, url: str) -> str:
    """The words of a text, without what a notice may add for each request: the time, an id, or the URL itself."""
    address = "/" + unquote(url.partition("#")[0]).split("/", 3)[3]
    text = unquote(text).replace("\\", "")  # Markdown escapes some of a URL's characters.
    for echo in (address, address.partition("?")[0]):
        before, *rest = text.split(echo)
        # Where a letter follows, it is the start of another URL.
        text = before + "".join(echo + part if part[:1].isalnum() else f"/{part}" for part in rest)
    return " ".join(filter(str.isalpha, _WORD.findall(_LINK_TARGET.sub("]", text))))
