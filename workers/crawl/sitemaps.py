"""Reading sitemaps: XML, text, or an RSS or Atom feed, plain or gzipped."""

import contextlib
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import ada_url

from common import limits
from common.urls import mask
from models.errors import PageError
from workers.document import Document

_ROOT = re.compile(rb"<(?:(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF)[\s/>]|(?i:!doctype html|html|body)\b)")
_LIST = re.compile(rb"(?:\xef\xbb\xbf)?\s*https?://\S+\s*(?:\n|$)")
_DECLARATION = re.compile(r"\A[^<]*+<\?xml[^>]*>")
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[[^\]<]*+\]\]>)|&(?!#?\w+;)")  # Or a CDATA section, in which it is right.
_NOTHING = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?")


def is_sitemap(document: Document) -> bool:
    head = _bytes(document, 4_096)
    if root := _ROOT.search(head):
        return bool(root[1]) and (root[1] != b"RDF" or b"purl.org/rss/" in head)
    return bool("sitemap" in document.url.lower() and _LIST.match(head))


def read(document: Document) -> tuple[list[str], list[str]]:
    """The pages and the further sitemaps that it lists. Bad entries are passed over."""
    data = _bytes(document, limits.BODY_BYTES + 1)
    entries: Iterable[tuple[str, str]] = ()
    if _LIST.match(data):
        entries = (("url", line) for line in data.decode("utf-8-sig", "replace").split() if line.startswith("http"))
    elif is_sitemap(document):
        entries = _locations(data)
    elif not _NOTHING.fullmatch(data):
        raise PageError("bad_sitemap", f"{mask(document.url)} is not a sitemap")
    pages, sitemaps = list[str](), list[str]()
    for tag, text in entries:
        with contextlib.suppress(ValueError):
            url = ada_url.URL(text.strip(), document.url)
            if url.protocol in ("http:", "https:") and not (url.username or url.password):
                (sitemaps if tag == "sitemap" else pages).append(url.href.partition("#")[0])
    return pages, sitemaps


def _bytes(document: Document, most: int) -> bytes:
    """The start of the body, unzipped, and in an encoding that agrees with ASCII."""
    body = document.body
    if isinstance(body, str):
        return b""
    data = body[:most]
    if body.startswith(b"\x1f\x8b"):
        with contextlib.suppress(zlib.error):
            data = (stream := zlib.decompressobj(wbits=31)).decompress(body, most)
            if most > limits.BODY_BYTES >= len(data) and not stream.eof:
                raise PageError("connection_error", f"The sitemap {mask(document.url)} is cut short", retryable=True)
    if len(data) > limits.BODY_BYTES:
        raise PageError("too_large", f"The sitemap {mask(document.url)} is over {limits.BODY_BYTES // limits.MIB} MiB")
    encoding = json.detect_encoding(data)  # It goes by a byte order mark or by zero bytes, as XML does.
    return data if "8" in encoding else _DECLARATION.sub("", data.decode(encoding, "replace")).encode()


def _locations(data: bytes) -> Iterator[tuple[str, str]]:
    """The tag and the address of each entry."""
    from lxml import etree

    # A bare ampersand is the commonest fault, and a recovering parser would drop it from the URL.
    data = _BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", data[data.index(b"<") :])
    tags = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")
    with contextlib.suppress(etree.XMLSyntaxError):
        for _, entry in etree.iterparse(io.BytesIO(data), tag=tags, recover=True, resolve_entities=False):
            if location := entry.findtext("{*}loc") or _feed_link(entry):
                yield entry.tag.rpartition("}")[2], location
            entry.clear()


def _feed_link(entry: Any) -> str | None:
    """RSS has the address as the text of `link` or `guid`. Atom has it as an attribute, and may give a base."""
    for link in entry.iterfind("{*}link"):
        if link.get("rel", "alternate") == "alternate" and (address := link.get("href") or (link.text or "").strip()):
            with contextlib.suppress(ValueError):
                return str(ada_url.join_url(link.base or "", address))
            return str(address)
    guid = entry.find("{*}guid")
    is_address = guid is not None and guid.get("isPermaLink") != "false" and (guid.text or "").startswith("http")
    return guid.text if is_address else None
