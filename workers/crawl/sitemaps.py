"""Reading sitemaps: XML or text, plain or gzipped."""

import contextlib
import io
import re
import zlib
from collections.abc import Iterator

import ada_url

from common import limits
from common.urls import mask
from models.errors import PageError
from workers.document import Document

_ROOT = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)[\s>]")
_HTML = re.compile(rb"<(?:!doctype html|html|body)\b", re.I)
_LIST = re.compile(rb"(?:\xef\xbb\xbf)?\s*https?://\S+\s*(?:\n|$)")


def _bytes(document: Document, most: int) -> bytes:
    body = document.body
    if isinstance(body, str):
        return b""
    try:
        return zlib.decompressobj(wbits=31).decompress(body, most) if body[:2] == b"\x1f\x8b" else body[:most]
    except zlib.error:
        return b""


def is_sitemap(document: Document) -> bool:
    head = _bytes(document, 4_096)
    is_list = "sitemap" in document.url.lower() and _LIST.match(head)
    return bool(is_list or (_ROOT.search(head) and not _HTML.search(head)))


def read(document: Document) -> tuple[list[str], list[str]]:
    """The pages and the further sitemaps that it lists. Bad entries are passed over."""
    data = _bytes(document, limits.BODY_BYTES + 1)
    if len(data) > limits.BODY_BYTES:
        raise PageError("too_large", f"The sitemap {mask(document.url)} is over {limits.BODY_BYTES // limits.MIB} MiB")
    if _LIST.match(data):
        entries = (("url", line) for line in data.decode("utf-8-sig", "replace").split() if line.startswith("http"))
    elif is_sitemap(document):
        entries = _locations(data)  # type: ignore[assignment]
    else:
        raise PageError("bad_sitemap", f"{mask(document.url)} is not a sitemap")
    found: dict[str, list[str]] = {"url": [], "sitemap": []}
    for kind, text in entries:
        with contextlib.suppress(ValueError):
            url = ada_url.URL(text.strip(), document.url)
            if url.protocol in ("http:", "https:") and not (url.username or url.password):
                found[kind].append(url.href.partition("#")[0])
    return found["url"], found["sitemap"]


def _locations(data: bytes) -> Iterator[tuple[str, str]]:
    from lxml import etree

    # A bare ampersand is the commonest fault, and a recovering parser would drop it from the URL.
    data = re.sub(
        rb"(<!\[CDATA\[[^\]]*\]\]>)|&(?!#?\w+;)", lambda match: match[1] or b"&amp;", data[data.index(b"<") :]
    )
    tags = ("{*}url", "{*}sitemap")
    with contextlib.suppress(etree.XMLSyntaxError):
        for _, entry in etree.iterparse(io.BytesIO(data), tag=tags, recover=True, resolve_entities=False):
            if location := entry.findtext("{*}loc"):
                yield etree.QName(entry).localname, location
            entry.clear()
