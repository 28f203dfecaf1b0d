"""Finished content as Markdown."""

import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Literal

from turbohtml import Element, Markdown

from models.requests.pages import ReadOptions
from workers.extract.html import emphasis
from workers.extract.html.escaping import escape, starts_line
from workers.extract.html.text import CELL_BREAK, CODE_LINE_END

Writer = Callable[[Element, ReadOptions], str]

# Empty boxes leave empty lines. After a bullet, one would cut the item's content off from it.
# In code, `CODE_LINE_END` keeps this pattern from matching.
_EMPTY_LINE = re.compile(r"\n(?:\n\n+|(?<=[-*] \n)(\n? +)(?=[^\s`*-]))")


def to_markdown(root: Element, options: ReadOptions, write: Writer | None = None) -> str:
    """Changes the tree's text, so call it last."""
    breaks = list(root.iter_elements(("br", "cell-break", "pre")))
    for element in reversed(breaks):
        if element.tag == "br" and starts_line(element):
            element.tag = "p"  # It would make a blank line, which Markdown has only between paragraphs.
    escape(root, setext=options.heading_style == "setext")
    emphasis.mark(root)
    for element in breaks:
        if element.tag == "cell-break":
            element.set_text(CELL_BREAK)
        elif element.tag == "pre" and _EMPTY_LINE.search(code := element.text):
            (element.find("code") or element).set_text(code.replace("\n", f"{CODE_LINE_END}\n"))
    markdown = write(root, options) if write else root.to_markdown(_style(options.heading_style, options.code_style))
    markdown = _EMPTY_LINE.sub(lambda match: "" if match[1] else "\n\n", emphasis.spell(markdown))
    if CELL_BREAK in markdown:  # A break needs no space beside it, and no place at the edge of a cell.
        parts = [part.strip(" ") for part in markdown.split(CELL_BREAK)]
        markdown = parts[0] + "".join(
            (" " if part[:1] == "|" or (before[-1:] == "|" and before[-2:] != "\\|") else "<br>") + part
            for before, part in pairwise(parts)
        )
    if CODE_LINE_END in markdown:
        markdown = markdown.replace(CODE_LINE_END, "")
    if "\xa0" in markdown:
        markdown = markdown.replace("\xa0", " ")
    # A rule at either end only set the content off from what was cut away.
    return markdown.strip("\n").removeprefix("---\n\n").removesuffix("\n\n---")


@cache
def _style(headings: Literal["atx", "setext"], code: Literal["fenced", "indented"]) -> Markdown:
    return Markdown(
        headings=Markdown.Headings(headings),
        code=Markdown.Code(code),
        tables=Markdown.Tables(cell_blocks="text"),
        escaping=Markdown.Escaping("none", asterisks=False, underscores=False),
    )
