"""Finished content as Markdown."""

import re
from collections.abc import Callable
from functools import cache
from typing import Literal

from turbohtml import Element, Markdown

from models.requests.pages import ReadOptions
from workers.extract.html import emphasis
from workers.extract.html.escaping import escape, starts_line

Writer = Callable[[Element, ReadOptions], str]

_CELL_BREAK = "\ufde3"
_CODE_LINE_END = "\ufde4"  # Ends the lines of code, so that the patterns below do not match there.
PLACEHOLDERS = emphasis.PLACEHOLDERS + _CELL_BREAK + _CODE_LINE_END
# Empty boxes leave empty lines. After a bullet, one would cut the item's content off from it.
_EMPTY_LINES = re.compile(r"\n\n\n+")
_EMPTY_BULLET = re.compile(r" \n(?<=[-*] \n)\n? +(?=[^\s`*-])")


def to_markdown(root: Element, options: ReadOptions, write: Writer | None = None) -> str:
    """Changes the tree's text, so call it last."""
    for element in reversed(list(root.iter_elements(("br", "cell-break", "pre")))):
        if element.tag == "cell-break":
            element.set_text(_CELL_BREAK)
        elif element.tag == "pre":
            if "\n\n\n" in (code := element.text) or "- \n" in code or "* \n" in code:
                (element.find("code") or element).set_text(code.replace("\n", f"{_CODE_LINE_END}\n"))
        elif starts_line(element):  # It would make a blank line, which Markdown has only between paragraphs.
            element.tag = "p"
    escape(root, setext=options.heading_style == "setext")
    emphasis.mark(root)
    markdown = write(root, options) if write else root.to_markdown(_style(options.heading_style, options.code_style))
    markdown = emphasis.spell(markdown)
    if _CELL_BREAK in markdown:  # A break needs no space beside it, and no place at the edge of a cell.
        markdown = markdown.replace(f" {_CELL_BREAK}", _CELL_BREAK).replace(f"{_CELL_BREAK} ", _CELL_BREAK)
        markdown = markdown.replace(f"{_CELL_BREAK}|", " |").replace(f"|{_CELL_BREAK}", "| ")
        markdown = markdown.replace(_CELL_BREAK, "<br>")
    if "- \n" in markdown or "* \n" in markdown:
        markdown = _EMPTY_BULLET.sub(" ", markdown)
    markdown = _EMPTY_LINES.sub("\n\n", markdown).replace(_CODE_LINE_END, "")
    markdown = markdown.replace("\xa0", " ")  # Code in a cell is indented with these.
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
