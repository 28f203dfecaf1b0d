"""Markdown without needless marks.

The writer escapes every sign that could ever be markup, and turns to HTML tags where Markdown has no safe spelling.
The patterns here take back what changes nothing for a Markdown reader. They must not touch code, so whatever looks
like their prey there is first split by a mark that no page can know.
"""

import re
import secrets
from collections.abc import Callable
from functools import cache
from typing import Literal

from turbohtml import Element, Markdown

from models.requests.pages import ReadOptions

Writer = Callable[[Element, ReadOptions], str]

_MARK = secrets.token_hex(8)
_FIXED_SPACE = f"{_MARK}\x00"
CELL_BREAK = f"<br{_MARK}>"
_FRAGILE = re.compile(r"\\|&(?=#\d)|<(?=/?(?:strong|em|del|br)>)|\n(?=\n\n)|(?<= )\n(?=\n)")


def _balanced(depth: int) -> str:
    inner = f"|{_balanced(depth - 1)}(?![(])" if depth else ""
    link = r"\[[^][\\\n]*+\]\([^\s()]*+\)"
    return rf"\\\[(?:[^][\\\n]|\\[^][\n]|{link}{inner})*+\\\]"


_BRACKETS = re.compile(r"\\(?<!\\\\)(?!\[(?:[ xX]\\\]|[!^]))" + _balanced(4)[2:] + r"(?![(:[])")
_ESCAPE = re.compile(
    r"""\\(?:
        (?P<backslash>\\)(?P<before_word>(?=[^\W_]))?
        | (?<=[^\W_]\\)_(?:\\_)*+(?=[^\W_])   # inside a word
        | (?<=[\w`),][ ]\\)[*_~](?=[ ])       # between spaces
        | (?<=\d\\)[.)](?=\w) | [-+=#](?=\w)  # a marker needs a space after it
        | (?P<paired>[*_~])(?=(?P<spaced>[\s&]|$)?)
    )""",
    re.X,
)
_CLOSING_UNDERSCORE = re.compile(r"_(?![^\W_])")
_PARAGRAPH = 2_000
_BLANK_BREAK = re.compile(r"(?:  \n|^)(?:([ >]*)\\\n)+", re.M)
_SPACE = r"(?:&#(?:160|8[12]\d\d|12288);|[ \xa0\u2000-\u200a\u202f\u3000])"
_SPACES = re.compile(rf"&(?<!\\&)#(?:160|8[12]\d\d|12288);{_SPACE}*+")
_LINE_START = re.compile(r"(?:[ >]|[-*+] |\d+[.)] )*")
_HARMLESS = re.compile(r"[^\W\d]|\*\*?\w|!?\[|[(“\"\n]|$")
# Emphasis in tags where stars would do: each end has a space or a stop outside it, or a letter inside it.
_EMPHASIS = re.compile(
    r"""<(?<![\\*>]<) (?: (?<![^\s([“‘"']<) | (?=\w+>[^\W_]) ) (strong|em)>
    (?![\s*&]) ((?:[^<\n\\]++|\\.)++) (?<![\s*;])
    (?: </\1>(?![^\s.,;:!?)\]”’"']) | (?<=[^\W_])</\1>(?![*<]) )""",
    re.X,
)
_TAG = re.compile(r"\\[\\<]|</?(strong|em|del|br)>")
_BLANK_LINES = re.compile(r"\n\n\n+")
_BARE_MARKER = re.compile(r"^( *)- \n\n\1  (?=[^\s`-])", re.M)


def to_markdown(root: Element, options: ReadOptions, write: Writer | None = None) -> str:
    special = False
    for element in list(root.iter_elements(("code", "kbd", "samp", "math", "cell-break"))):
        text = element.text
        if ("\\" in text or "<" in text or "&" in text or "\n\n" in text) and _FRAGILE.search(text):
            element.set_text(_FRAGILE.sub(r"\g<0>" + _MARK, text))
        special = special or not text or (text[0] == "$" and element.tag == "math")
    if write:
        markdown = write(root, options)
    else:
        markdown = root.to_markdown(_style(options.heading_style, options.code_style, special))
    if special:  # A break needs no space beside it, and no place at the edge of a cell.
        markdown = markdown.replace(f" {CELL_BREAK}", CELL_BREAK).replace(f"{CELL_BREAK} ", CELL_BREAK)
        markdown = markdown.replace(f"{CELL_BREAK}|", " |").replace(f"|{CELL_BREAK}", "| ")
    return _tidy(markdown)


@cache
def _style(headings: Literal["atx", "setext"], code: Literal["fenced", "indented"], special: bool) -> Markdown:
    return Markdown(
        headings=Markdown.Headings(headings),
        code=Markdown.Code(code),
        tables=Markdown.Tables(cell_blocks="text"),
        # Any converter slows the writer by a third.
        converters={"math": lambda formula, _: formula.text, "cell-break": lambda *_: CELL_BREAK} if special else None,
    )


def _tidy(markdown: str) -> str:
    if "</" in markdown:  # For one emphasis that it doubts, the writer may spell all on the page in tags.
        markdown = _EMPHASIS.sub(_star, _EMPHASIS.sub(_star, markdown))
    if "\\" in markdown:
        markdown = _BRACKETS.sub(lambda match: match[0].replace("\\[", "[").replace("\\]", "]"), markdown)
        markdown = _ESCAPE.sub(_unescape, markdown)
        if "\\\n" in markdown:
            markdown = _BLANK_BREAK.sub(lambda match: f"\n{match[1].rstrip()}\n", markdown)
    if "&" in markdown:
        markdown = _SPACES.sub(_space, markdown)
    if "<" in markdown:
        markdown = _TAG.sub(_untag, markdown)
    if "- \n\n" in markdown:
        markdown = _BARE_MARKER.sub(r"\1- ", markdown)
    markdown = _BLANK_LINES.sub("\n\n", markdown).strip("\n").replace("\xa0", " ")
    markdown = markdown.removeprefix("---\n\n").removesuffix("\n\n---")  # These set off what was cut away.
    return markdown.replace(_FIXED_SPACE, "\xa0").replace(_MARK, "") if _MARK in markdown else markdown


def _star(match: re.Match[str]) -> str:
    stars = "**" if match[1] == "strong" else "*"
    return stars + match[2] + stars


def _untag(match: re.Match[str]) -> str:
    """Emphasis that Markdown cannot mark is let go, but struck text must never read as current."""
    if not match[1]:
        return match[0]
    if match[1] != "del":
        return " " if match[1] == "br" else ""
    if match[0] == "<del>":
        return " ~~" if match.string[match.start() - 1 : match.start()].isalnum() else "~~"
    return "~~ " if match.string[match.end() : match.end() + 1].isalnum() else "~~"


def _unescape(match: re.Match[str]) -> str:
    if match["backslash"]:
        return match[0] if match["before_word"] is None else "\\"
    if (sign := match["paired"]) and not _is_alone(match, sign):
        return match[0]
    return match[0].replace("\\", "")


def _is_alone(match: re.Match[str], sign: str) -> bool:
    """Whether a sign of emphasis has nothing to pair with in its paragraph, and starts no list."""
    text, (start, end) = match.string, match.span()
    first = text.rfind("\n\n", max(0, start - _PARAGRAPH), start)
    last = text.find("\n\n", end, end + _PARAGRAPH)
    if (first < 0 and start > _PARAGRAPH) or (last < 0 and len(text) - end > _PARAGRAPH):
        return False
    if match["spaced"] is not None and _starts_line(text, start):
        return False
    first, last = max(first, 0), len(text) if last < 0 else last
    if sign == "_" and text[end : end + 1].isalnum():  # It could only open.
        return not _CLOSING_UNDERSCORE.search(text, first, last)
    return text.count(sign, first, last) == 1


def _starts_line(text: str, position: int) -> bool:
    start = text.rfind("\n", max(0, position - 200), position) + 1
    return position - start <= 200 and bool(_LINE_START.fullmatch(text, start, position))


def _space(match: re.Match[str]) -> str:
    """A fixed space that the writer spelled as an entity. One must stay where it keeps a line from being markup."""
    text, (start, end) = match.string, match.span()
    if _starts_line(text, start):
        return "" if _HARMLESS.match(text, end) else _FIXED_SPACE
    if text[end : end + 1] not in ("\n", ""):
        return " "
    return _FIXED_SPACE if text[start - 1] == "#" else ""
