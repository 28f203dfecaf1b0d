"""What passes from fetching to extraction, and from extraction to a job."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from common.times import timestamp
from common.urls import mask
from models.errors import PageError


@dataclass(slots=True)
class Document:
    """A site's reply."""

    url: str  # After redirects, in normal form.
    body: bytes | str  # The browser gives text that is already decoded.
    status_code: int = 200
    content_type: str = ""  # Lower case, without parameters; empty if the site gave none.
    charset: str | None = None  # As the Content-Type header spells it.
    headers: Mapping[str, str] = field(default_factory=dict)  # Look names up in lower case.
    rendered: bool = False
    screenshot: bytes | None = None
    cached_at: float | None = None

    def error(self, code: str, problem: str) -> PageError:
        return PageError(code, f"{mask(self.url)} {problem}", status_code=self.status_code, url=self.url)


@dataclass(slots=True)
class Page:
    """A document, read."""

    title: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    formats: dict[str, Any] = field(default_factory=dict)  # By name, ready for JSON.
    links: list[str] = field(default_factory=list)  # Of the whole page: distinct, absolute, in normal form.
    anchors: dict[str, str] = field(default_factory=dict)  # Each link's text, if asked for.
    nofollow: list[str] = field(default_factory=list)  # The links with `rel="nofollow"`.
    robots: str = ""  # What its meta tags tell crawlers.
    is_shell: bool = False  # Scripts have yet to write the content.
    is_incomplete: bool = False  # It can be read as it is, but scripts or frames are likely to add its main part.
    redirect: str | None = None  # Where a page that is only a refresh points.
    first_text: str | None = None  # If no format has the text: enough of it to tell a page from a notice.


def page_result(document: Document, page: Page) -> dict[str, Any]:
    """The result fields of a page that was read."""
    return {
        "url": document.url,
        "status_code": document.status_code,
        "rendered": document.rendered,
        "title": page.title,
        "metadata": page.metadata | ({"cached_at": timestamp(document.cached_at)} if document.cached_at else {}),
        **page.formats,
    } | ({} if page.first_text is None else {"private": {"text": page.first_text}})
