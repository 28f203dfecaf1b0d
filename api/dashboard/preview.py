"""A page's Markdown as HTML that is safe to show: no raw HTML, no images, and links to the web only."""

import re
from html import escape
from typing import Any

from ada_url import join_url
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from common.markdown.passages import Passage, split

PART_CHARS = 100_000  # A longer page is shown in parts, or rendering it would take seconds.
_LINK_LENGTH = 2_000  # One long reference, used many times, must not make the HTML huge.
_BREAK = re.compile(r"<br ?/?>", re.I)
_TABLE_HEAD = re.compile(r"\|.*\n\|[-:| ]+\n")


def _line_break(state: StateInline, silent: bool) -> bool:
    """`<br>` is the only way to break a line in a table's cell, so it is the one tag that is read as such."""
    if not (tag := _BREAK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = tag.end()
    return True


_MARKDOWN = MarkdownIt("js-default", {"html": False})
_MARKDOWN.inline.ruler.before("autolink", "line_break", _line_break)


def preview(markdown: str | None, base: str, offset: int) -> dict[str, Any]:
    """The part of a page that holds the character at `offset`. `preview_line` is its line in the part."""
    if not markdown:
        return {"preview": ""}
    parts = _parts(markdown)
    starts = [0, *(part[0].start for part in parts[1:])]
    index = max(number for number, start in enumerate(starts) if start <= offset)
    text, line = "", 0
    for passage in parts[index]:
        text += "\n\n" if text else _table_head(markdown, passage.start)
        if passage.start <= offset:
            line = text.count("\n") + markdown.count("\n", passage.start, offset)
        text += passage.text
    return {
        "markdown": text,
        "preview": render(text, base, line if offset > starts[index] else None),
        "preview_line": line,
        "part": index + 1,
        "parts": len(parts),
        "total_chars": len(markdown),
        "previous_offset": starts[index - 1] if index else None,
        "next_offset": starts[index + 1] if index + 1 < len(parts) else None,
    }


def _parts(markdown: str) -> list[list[Passage]]:
    """Cut between blocks. A block of code that is longer than a part is closed and opened again."""
    parts: list[list[Passage]] = []
    for passage in split(markdown, PART_CHARS) if len(markdown) > PART_CHARS else ():
        if not parts or passage.start + len(passage.text) - parts[-1][0].start > PART_CHARS:
            parts.append([])
        parts[-1].append(passage)
    return parts or [[Passage([], markdown, 0)]]


def _table_head(markdown: str, start: int) -> str:
    """The head of the table that a part starts inside of, without which its rows would not be a table."""
    blank = markdown.rfind("\n\n", 0, start)
    head = _TABLE_HEAD.match(markdown, blank + 2 if blank >= 0 else 0, start)
    return head[0] if head else ""


def render(markdown: str, base: str, line: int | None = None) -> str:
    """`base` is the page's address, which its relative links start from. The block at `line` gets `data-target`."""
    tokens = _MARKDOWN.parse(markdown)
    target = None
    for token in tokens:
        if line is not None and token.map and token.map[0] <= line and token.tag and not token.hidden:
            target = token
        if style := token.attrs.pop("style", None):  # A column's alignment. The page's policy forbids inline style.
            token.attrSet("data-align", str(style).removeprefix("text-align:"))
        for child in token.children or ():
            if child.type == "link_open":
                _restrict_link(child, base)
            elif child.type == "image":
                child.type, child.content = "html_inline", f'<span class="image">{escape(child.content)}</span>'
    if target:
        target.attrSet("data-target", "")
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _restrict_link(link: Token, base: str) -> None:
    """Keep a link's address only if it is http or https. Without one, the link shows as plain text."""
    target, link.attrs = str(link.attrs["href"]), {}
    try:
        url = join_url(base, target) if len(target) <= _LINK_LENGTH else ""
    except ValueError:
        return
    if url.startswith(("http://", "https://")) and len(url) <= _LINK_LENGTH:
        link.attrs = {"href": url, "target": "_blank", "rel": "noopener noreferrer"}
