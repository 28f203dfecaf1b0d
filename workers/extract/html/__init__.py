"""HTML: one native parse, and the clean-up that every extractor starts from.

A selector scan of a whole page is cheap and a Python walk is not, so each fix first asks whether the page needs it.
"""

import re

import turbohtml
from turbohtml import Element

from models.errors import PageError
from workers.document import Document
from workers.extract.decoding import charset_of
from workers.extract.html import code, math, visibility, widgets
from workers.extract.html.dom import HEADING_TAGS, Survey, body_of

_PARSER_DEPTH = 512  # Like a browser, the parser lays deeper elements side by side, and loses no text.
_AT_PARSER_DEPTH = "count(" + "/*" * _PARSER_DEPTH + "/descendant-or-self::*)"
NESTING = 10_000
_SAMPLE = 2 << 20
# XHTML may close any element in its start tag. Read as HTML, these would take in the rest of the page.
_SELF_CLOSED = re.compile(rb"<(script|title|style|iframe|textarea|a|code|pre)(\s[^<>]*|)/>")
_SURVEYED = (*HEADING_TAGS, "math", "dialog", "code", "xmp", "listing", "plaintext", "button", "input")


def prepare(document: Document) -> tuple[turbohtml.Document, Element]:
    """The tree and its cleaned body, as the choice of content gets them."""
    tree = load(document)
    return tree, clean(tree)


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


def clean(tree: turbohtml.Document) -> Element:
    """Remove what no reader sees, and give code, formulas and tabs one spelling. Attributes stay."""
    body = body_of(tree)
    delimiters = math.read_scripts(tree)
    visibility.remove_machinery(body)
    survey = Survey(body, _SURVEYED)
    math.normalise(body, survey, delimiters)
    widgets.label_tabs(body, survey)
    visibility.remove_hidden(body, survey)
    code.normalise(body, survey)
    widgets.normalise(survey)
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
    piled = tree.xpath(_AT_PARSER_DEPTH)
    if isinstance(piled, float) and piled > NESTING:
        message = f"more than {NESTING:,} elements of the page are nested over {_PARSER_DEPTH} deep"
        raise PageError("too_deep", message, status_code=document.status_code)
