"""The classic reader view: readability-lxml chooses the content and markdownify writes it."""

import re
from typing import Any

import turbohtml
from markdownify import MarkdownConverter
from readability import Document as Readability
from readability.readability import Unparseable
from turbohtml import Element

from models.requests.pages import ReadOptions
from workers.extract.html.dom import body_of, elements, stands_alone
from workers.extract.html.media import PLAYER

_DEPTH = 80  # lxml drops what lies deeper than 256, and markdownify recurses.


def choose(body: Element) -> Element:
    for deep in elements(body, "./" + "/".join("*" * _DEPTH)):
        deep.strip_tags("div, span, section, article, font, center, blockquote, b, i")
        for deeper in elements(deep, "./" + "/".join("*" * 20)):
            deeper.set_text(" ".join(deeper.stripped_strings))
    # Readability takes a small box or table for clutter, so code and data go to it under names that it does not judge.
    for block in body.select(f"pre, table:has(th), img, {PLAYER}"):
        while isinstance(box := block.parent, Element) and box.tag == "div" and stands_alone(block):
            box.unwrap()
        if block.tag == "table":
            block.tag = "data-table"
    for form in body.select("form"):  # Some frameworks wrap the whole page in one.
        form.tag = "div"
    try:
        summary = Readability(f"<html>{body.html}</html>").summary(html_partial=True, keep_all_images=True)
    except Unparseable:
        summary = ""
    chosen = _with_tables(summary)
    return chosen if chosen.text.strip() else _with_tables(body.html)


def _with_tables(html: str) -> Element:
    return body_of(turbohtml.parse(re.sub("(</?)data-table", r"\1table", html), positions=False))


def write(root: Element, options: ReadOptions) -> str:
    converter = _Converter(
        heading_style="atx" if options.heading_style == "atx" else "underlined",
        bullets="-",
        table_infer_header=True,
        keep_inline_images_in=["td", "th", "a", "h1", "h2", "h3"],
    )
    converter.code = turbohtml.Markdown(code=turbohtml.Markdown.Code(options.code_style))
    return converter.convert(root.html).strip("\n")


class _Converter(MarkdownConverter):
    """markdownify, made to leave escaped text and code as they are."""

    code: turbohtml.Markdown

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return text.replace("\n", " ")

    def convert_pre(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{turbohtml.parse_fragment(str(el)).to_markdown(self.code)}\n\n"

    def convert_a(self, el: Any, text: str, parent_tags: set[str]) -> str:
        if href := el.get("href"):
            el["href"] = href.replace("(", "%28").replace(")", "%29").replace(" ", "%20")
        return str(super().convert_a(el, text, parent_tags))  # type: ignore[misc]

    def convert_img(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return Element("img", {"src": el.get("src"), "alt": el.get("alt")}).to_markdown()

    def convert_td(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return " " + " ".join(text.replace("|", "\\|").split()) + " |"

    convert_th = convert_td
