"""Markdown, plain text and JSON, which pass through unchanged."""

import re
from collections.abc import Collection, Iterable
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
_BRACKETED = r"\([^\s<>\"()]*+\)"
BARE_URL = re.compile(rf"https?://(?:[^\s<>\"()]|{_BRACKETED})*(?:[^\s<>\".,;:!?'()\]]|{_BRACKETED})")
_HEADING = re.compile(r"^# +(.+)", re.M)
_INLINE_LINK = re.compile(r"(?<!!)\[([^][\n]*+)\]\(([^\s()]++)")
_BETWEEN_ROWS = "</tr>\n<tr>"
_ROWS = 2_000
_PARSED = 4_000_000  # Characters. Markdown is read in the worker's own process, so its tree must stay small.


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
    tree = _parsed(text) if len(text) <= _PARSED else _skimmed(text)
    named = front and _TITLE.search(front[1])
    page.title = named[1] if named else words(tree.select_one("h1")) or None
    page.links, page.anchors = links_of(tree, resolver, anchors=anchors)

    unchanged = {"markdown"} if options.links and options.images else set()
    if (converted := page.formats.keys() - unchanged) and len(text) > _PARSED:
        raise PageError("too_large", f"Markdown of over {_PARSED:,} characters is given only unchanged, as `markdown`")
    page.formats |= from_markdown(text, resolver, options, converted)
    return page


def from_markdown(markdown: str, resolver: Resolver, options: ReadOptions, formats: Collection[str]) -> dict[str, str]:
    """Write it in other formats, or as Markdown again with the options applied."""
    written: dict[str, str] = {}
    for name in formats:
        html = _html(markdown)
        body = clean(turbohtml.parse(_with_short_tables(html) if name == "text" else html, positions=False))
        finish(body, resolver, options)
        written |= render(body, options, [name])
    return written


def _with_short_tables(html: str) -> str:
    """The text writer holds 2 kB for each cell of a table until its end, so a long one is cut into several."""
    rows = html.split(_BETWEEN_ROWS)
    parts = (_BETWEEN_ROWS.join(rows[start : start + _ROWS]) for start in range(0, len(rows), _ROWS))
    return "</tr></table><table><tr>".join(parts)


def _html(markdown: str) -> str:
    import cmarkgfm  # Most jobs never need it.

    keep_html = cmarkgfm.Options.CMARK_OPT_UNSAFE  # `clean` and `finish` treat the result as they do any site's page.
    return str(cmarkgfm.markdown_to_html_with_extensions(markdown, keep_html, ["table", "strikethrough"]))


def _parsed(markdown: str) -> turbohtml.Document:
    """With a link added for each bare URL."""
    html = _html(markdown)
    bare = BARE_URL.findall(" ".join(turbohtml.parse_fragment(html).remove("a, code").strings))
    return turbohtml.parse(html + _as_links(("", url) for url in bare), positions=False)


def _skimmed(markdown: str) -> turbohtml.Document:
    """Only the title and the inline links, found by pattern."""
    heading = _HEADING.search(markdown)
    title = f"<h1>{escape(heading[1])}</h1>" if heading else ""
    return turbohtml.parse(title + _as_links(_INLINE_LINK.findall(markdown)), positions=False)


def _as_links(labelled: Iterable[tuple[str, str]]) -> str:
    return "".join(f'<a href="{escape(url)}">{escape(text)}</a>' for text, url in labelled)
