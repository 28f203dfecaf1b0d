"""Markdown, plain text and JSON, which pass through unchanged."""

import re
from collections.abc import Iterable
from html import escape

import turbohtml

from models.errors import PageError
from models.requests.pages import ReadOptions
from workers.document import Document, Page
from workers.extract.decoding import decode
from workers.extract.html import clean
from workers.extract.html.dom import words
from workers.extract.html.formats import render
from workers.extract.html.output import finish
from workers.extract.html.page import links_of
from workers.extract.links import Resolver

_FRONT_MATTER = re.compile(r"---\r?\n(.{0,10000}?)\n---\r?\n", re.S)
_TITLE = re.compile(r"^title: *[\"']?(.+?)[\"']?\r?$", re.M)
_BARE_URL = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?')\]]")
_HEADING = re.compile(r"^# +(.+)", re.M)
_INLINE_LINK = re.compile(r"(?<!!)\[([^][\n]*+)\]\(([^\s()]++)")
# The Markdown parser is pure Python, and slow.
_PARSED_FOR_LINKS = 300_000
_CONVERTED = 4_000_000


def read_plain(document: Document, options: ReadOptions, *, content: bool, anchors: bool) -> Page:
    text, page = decode(document), Page()
    if content:
        if not text.strip():
            raise PageError("no_text", "the document is empty", status_code=document.status_code)
        page.formats = {name: text for name in options.formats if name in ("markdown", "text")}
        if "html" in options.formats:
            page.formats["html"] = f"<pre>{escape(text, quote=False)}</pre>"
    if document.content_type != "text/markdown":
        return page

    front = _FRONT_MATTER.match(text)
    text = text[front.end() :] if front else text
    resolver = Resolver(document.url)
    tree = _parsed(text) if len(text) <= _PARSED_FOR_LINKS else _skimmed(text)
    named = front and _TITLE.search(front[1])
    page.title = named[1] if named else words(tree.select_one("h1")) or None
    page.links, page.anchors = links_of(tree, resolver, anchors=anchors)

    unchanged = {"markdown"} if options.links and options.images else set()
    if converted := page.formats.keys() - unchanged:
        if len(text) > _CONVERTED:
            message = f"Markdown of over {_CONVERTED:,} characters is given only unchanged, as `markdown`"
            raise PageError("too_large", message, status_code=document.status_code)
        body = clean(tree if len(text) <= _PARSED_FOR_LINKS else _parsed(text))
        finish(body, resolver, options)
        page.formats |= render(body, options, converted)
    return page


def _parsed(markdown: str) -> turbohtml.Document:
    from markdown_it import MarkdownIt  # slow to load

    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)
    bare = _BARE_URL.findall(" ".join(turbohtml.parse_fragment(html).remove("a, code").strings))
    return turbohtml.parse(html + _as_links(("", url) for url in bare), positions=False)


def _skimmed(markdown: str) -> turbohtml.Document:
    """Only the title and the inline links, found by pattern."""
    heading = _HEADING.search(markdown)
    title = f"<h1>{escape(heading[1])}</h1>" if heading else ""
    return turbohtml.parse(title + _as_links(_INLINE_LINK.findall(markdown)), positions=False)


def _as_links(labelled: Iterable[tuple[str, str]]) -> str:
    return "".join(f'<a href="{escape(url)}">{escape(text)}</a>' for text, url in labelled)
