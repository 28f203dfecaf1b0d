"""HTML: one native parse, and the clean-up that every extractor starts from.

A selector scan of a whole page is cheap and a Python walk is not, so each fix first asks whether the page needs it.
"""

import re
from collections.abc import Callable

import turbohtml
from turbohtml import Element

from models.errors import PageError
from workers.document import Document
from workers.extract.decoding import charset_of
from workers.extract.html import code, forms, math, styles, visibility, widgets
from workers.extract.html.dom import ElementIndex, body_of

_PARSER_DEPTH = 512  # Like a browser, the parser lays deeper elements side by side, and loses no text.
_AT_PARSER_DEPTH = turbohtml.XPath("count(" + "/*" * _PARSER_DEPTH + "/descendant-or-self::*)")
NESTING = 10_000
_SAMPLE = 2 << 20
# XHTML may close any element in its start tag. Read as HTML, these would take in the rest of the page.
_SELF_CLOSED = re.compile(rb"<(script|title|style|iframe|textarea|a|code|pre)(\s[^<>]*|)/>")
_INDEXED_TAGS = ("h1", "math", "dialog", "xmp", "listing", "plaintext", "button", "input", "select", "textarea")


def parse(document: Document) -> turbohtml.Document:
    markup = document.body
    if document.content_type.endswith("xml") and isinstance(markup, bytes):
        markup = _SELF_CLOSED.sub(rb"<\1\2></\1>", markup)
    return _parse(markup, document.charset)


def load(document: Document) -> turbohtml.Document:
    """The page as the site wrote it, with content that arrives out of place put where it shows."""
    if len(document.body) > 2 * _SAMPLE:  # Deep nesting is slow to parse, so look at the start first.
        _check_depth(_parse(document.body[:_SAMPLE], document.charset), document)
    tree = parse(document)
    if len(document.body) > 3 * NESTING:
        _check_depth(tree, document)
    visibility.reveal(tree, rendered=document.rendered)
    return tree


def clean(tree: turbohtml.Document, trim: Callable[[Element], None] | None = None) -> Element:
    """Remove what no reader sees, and give code, formulas, tabs and form fields one spelling. Attributes stay.

    `trim` first removes from the body what is surely not content, which saves cleaning it.
    """
    body, sheet = body_of(tree), styles.StyleSheet(tree)
    delimiters = math.read_scripts(tree)
    if trim:
        trim(body)
    visibility.remove_non_text(body)
    index = ElementIndex(body, _INDEXED_TAGS)
    visibility.label_icon_fonts(index)
    math.normalise(body, index, delimiters)
    widgets.label_tabs(body, index)
    visibility.remove_hidden(body, index, sheet)
    styles.mark_struck(body, index, sheet)
    forms.normalise(index)
    code.normalise(body, index)
    widgets.normalise(index)
    return body


def _parse(markup: bytes | str, label: str | None) -> turbohtml.Document:
    return turbohtml.parse(
        markup,
        encoding=charset_of(label),
        detect_encoding=True,
        scripting=True,
        positions=False,
        allow_declarative_shadow_roots=False,
    )


def _check_depth(tree: turbohtml.Document, document: Document) -> None:
    too_deep = tree.xpath(f"count(//*) > {NESTING}") and _AT_PARSER_DEPTH(tree)
    if isinstance(too_deep, float) and too_deep > NESTING:
        message = f"more than {NESTING:,} elements of the page are nested over {_PARSER_DEPTH} deep"
        raise PageError("too_deep", message, status_code=document.status_code)
