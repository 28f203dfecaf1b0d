"""What a crawl notes about a page, to tell whether it is a copy, a trap or a notice."""

import contextlib
import re
from collections.abc import Awaitable, Callable
from hashlib import blake2b
from typing import Any

import orjson

from common.markdown.listings import targets
from common.urls import folded, origin_of
from models.errors import PageError
from models.requests.pages import ReadOptions
from models.store.crawl.junk import series, texts
from workers.document import Document, Page
from workers.extract import extract
from workers.extract.signin import SHORT_TEXT

# As in "googlebot: noindex, nofollow". These directives hold a colon without naming a crawler.
_FOR_ANOTHER_CRAWLER = re.compile(r"(?:^|,)\s*(?!longline|max-|unavailable_after)[a-z][\w-]*:.*")
_TESTED_PAGE, _FAR_PAGE = 10, 987_654  # A series that gets as far as the first is asked for the second.
_DIRECTIVE = re.compile(r"max-[\w-]+:\s*\w+|\w+")
_LARGEST_NOTICE = 1 << 20  # Bytes. A larger page is not worth a second extraction.


def of_page(document: Document, page: Page, *, is_sample: bool) -> dict[str, Any]:
    """Fields for the `private` part of its result. They are stored, since a re-crawl may get only a 304."""
    header = _FOR_ANOTHER_CRAWLER.sub("", document.headers.get("x-robots-tag", "").lower())
    said = set(_DIRECTIVE.findall(f"{page.robots.lower()},{header}"))
    found: dict[str, Any] = {"robots": [name for name in ("noindex", "nofollow") if said & {name, "none"}]}
    found["nofollow"] = page.nofollow
    if not (page.formats.get("markdown") or page.formats.get("text")):
        body = document.body.encode(errors="replace") if isinstance(document.body, str) else document.body
        found["digest"] = blake2b(body, digest_size=12).hexdigest()
    # The text of a numbered page shows whether its series has run out. So do its records, which are at hand.
    may_have_run_out = series.is_later_page(document.url) and not page.formats.get("records")
    if (is_sample or found["robots"] or may_have_run_out) and "markdown" not in page.formats:
        found["markdown"] = _markdown(document)
    return {name: value for name, value in found.items() if value}


def fingerprint(job_id: str, fields: dict[str, Any]) -> bytes | None:
    """Equal for pages with the same text and records, page numbers aside. A job that keeps no text compares bodies."""
    text = fields.get("markdown") or fields.get("text") or fields["private"].get("digest")
    if series.is_later_page(fields["url"]):
        text = series.without_page_numbers(texts.text_of(fields)) or _other_links(fields) or text
    if text and (fields.get("records") or fields.get("data")):
        text += orjson.dumps([fields.get("records"), fields.get("data")]).decode()
    return texts.fingerprint(job_id, text) if text else None


def _other_links(fields: dict[str, Any]) -> str:
    """What a numbered page with records leads to, besides other page numbers."""
    links = fields["private"].get("links", ()) if fields.get("records") else ()
    return " ".join(link for link in links if not series.number_of(link))


async def is_endless(fields: dict[str, Any], read: Callable[[str], Awaitable[tuple[Document, Page]]]) -> bool:
    """Whether a short numbered page comes the same under any number. Only that tells it from a real "Part 10"."""
    if series.number_of(fields["url"]) != _TESTED_PAGE or len(text := texts.text_of(fields)) > SHORT_TEXT:
        return False
    try:
        document, far = await read(series.with_number(fields["url"], _FAR_PAGE))
    except PageError:
        return False
    far_text = far.formats.get("markdown") or _markdown(document)
    is_alike = series.without_page_numbers(far_text) == series.without_page_numbers(text)
    return is_alike and any(series.number_of(link) > _FAR_PAGE for link in far.links)


def leads_on(document: Document, markdown: str | None) -> bool:
    """Whether a page's own content links to other pages of its site. That of a notice leaves this to the menus."""
    if len(document.body) > _LARGEST_NOTICE:
        return True
    site = origin_of(document.url)
    links = (url for url in targets(markdown or _markdown(document)) if url.startswith(f"{site}/"))
    return any(folded(url) not in (folded(document.url), folded(site)) for url in links)


def _markdown(document: Document) -> str:
    """For a job that does not ask for Markdown."""
    with contextlib.suppress(PageError):
        if "html" in document.content_type:
            return str(extract(document, ReadOptions()).formats["markdown"])
    return ""
