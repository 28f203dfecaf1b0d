"""Markdown, plain text and JSON, which pass through unchanged."""

import re
from collections.abc import Iterable
from html import escape

import turbohtml

from models.errors import PageError
from models.requests.pages import ReadOptions
from workers.document import Document, Page
from workers.extract.decoding import decode
from workers.extract.html.formats import render
from workers.extract.html.output import finish
from workers.extract.html.page import links_of
from workers.extract.links import Resolver

_FRONT_MATTER = re.compile(r"---\r?\n(.{0,10000}?)\n---\r?\n", re.S)
_TITLE = re.compile(r"^title: *[\"']?(.+?)[\"']?\r?$", re.M)
_BARE_URL = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?')\]]")
_PARSED_CHARACTERS = 4 << 20  # The Markdown parser is pure Python; past this, links are found by pattern.
_INLINE_LINK = re.compile(r"(?<!!)\[([^][\n]*+)\]\(([^\s()]++)")


def read_plain(document: Document, kind: str, options: ReadOptions, *, content: bool, anchors: bool) -> Page:
    text = decode(document)
    if content and not text.strip():
        raise PageError("no_text", "the document is empty", status_code=document.status_code)
    page = Page()
    if content:
        whole = {"markdown": text, "text": text}
        page.formats = {name: whole[name] for name in options.formats if name in whole}
    if kind != "text/markdown":
        if content and "html" in options.formats:
            page.formats["html"] = f"<pre>{escape(text, quote=False)}</pre>"
        return page

    front = _FRONT_MATTER.match(text)
    tree = turbohtml.parse(_to_html(text[front.end() :] if front else text), positions=False)
    resolver = Resolver(document.url)
    heading, named = tree.select_one("h1"), front and _TITLE.search(front[1])
    page.title = named[1] if named else heading.text.strip() if heading else None
    page.links, page.anchors = links_of(tree, resolver, anchors=anchors)
    body = tree.select_one("body")
    if body and content:
        wanted = {"html", "text"}.intersection(options.formats)
        if not (options.links and options.images):
            wanted |= {"markdown"}.intersection(options.formats)
        if wanted and len(text) <= _PARSED_CHARACTERS:
            finish(body.remove("script, style, math"), resolver, options)
            page.formats |= render(body, options, wanted)
        elif "html" in wanted:
            page.formats["html"] = f"<pre>{escape(text, quote=False)}</pre>"
    return page


def _to_html(markdown: str) -> str:
    if len(markdown) > _PARSED_CHARACTERS:
        return _as_links((match[2], match[1]) for match in _INLINE_LINK.finditer(markdown))
    from markdown_it import MarkdownIt  # slow to load

    tree = turbohtml.parse_fragment(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))
    html = tree.inner_html
    bare = _BARE_URL.findall(tree.remove("a, code").to_text())
    return html + _as_links((url, "") for url in bare)


def _as_links(labelled: Iterable[tuple[str, str]]) -> str:
    return "".join(f'<a href="{escape(url)}">{escape(text)}</a>' for url, text in labelled)
