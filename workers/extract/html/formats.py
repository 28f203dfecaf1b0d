"""Finished content, written as Markdown, plain text or clean HTML."""

import re
import secrets
from collections.abc import Callable, Collection
from functools import cache
from typing import Literal

from turbohtml import Element, Markdown
from turbohtml.clean import OnDisallowed, Policy, sanitize

from models.requests.pages import ReadOptions
from workers.extract.html.dom import names

Writer = Callable[[Element, ReadOptions], str]

_CLEAN_HTML = Policy(
    tags=names(
        "a abbr article b blockquote br caption cite code dd del details div dl dt em figcaption figure h1 h2 h3 h4 "
        "h5 h6 hr i img ins kbd li mark ol p pre q s samp section strong sub summary sup table tbody td tfoot th thead "
        "tr u ul var"
    ),
    attributes={"a": names("href"), "img": names("src alt"), "ol": names("start"), "code": names("class")},
    url_schemes=names("http https mailto tel ftp"),
    on_disallowed_tag=OnDisallowed.STRIP,
    transform_tags={"cell-break": "br"} | dict.fromkeys(("main", "header", "footer", "nav", "aside", "form"), "div"),
)

# The writer escapes every sign that could ever be markup. These patterns take back the escapes that change nothing.
# Code must not be touched, so what looks like an escape there is first split by a mark that no page can know.
_MARK = secrets.token_hex(8)
_FRAGILE = re.compile(r"\\|&(?=#160;)|<(?=/?(?:strong|em|del|code)>)")
_INSIDE = r"(?:[^][\\\n]|\\[^][\n]{})*+"
_BALANCED = r"\\\[" + _INSIDE.format("") + r"\\\]"
for _ in range(4):
    _BALANCED = r"\\\[" + _INSIDE.format(f"|{_BALANCED}(?![(])") + r"\\\]"
_BRACKETS = re.compile(r"\\(?<!\\\\)(?!\[(?:[ xX]\\\]|[!^]))" + _BALANCED[2:] + r"(?![(:[])")
_NEEDLESS = re.compile(
    r"""\\(?:
        (?P<backslash>\\)(?P<before_word>(?=[^\W_]))?
        | (?<=[^\W_]\\)_(?:\\_)*+(?=[^\W_]|[ ])  # after a letter, an underscore opens nothing
        | (?<=[\w`),][ ]\\)[*_](?=[ ])
        | (?<=[\w`),.:][ ]\\)~(?!\\~) | (?<=\(\\)~(?=\w)
    )""",
    re.X,
)
_BLANK_BREAK = re.compile(r"  \n(?:([ >]*)\\\n)+")
_BLANK_LINE = re.compile(r"\n[ >]*(?:&#160;|[ \xa0])*&#160;[ \xa0]*(?=\n|$)")
_EDGE_SPACE = re.compile(r"&#160;(?:&#160;|[ \xa0])*+(?P<safe>(?=[^\W\d]|\*\*\w|\[|$))?", re.M)
_EMPHASIS_TAG = re.compile(r"<(?<!\\<)/?(strong|em|del)>")
_JOINED_CODE = re.compile(r"`<code>((?:[^`<\\]|\\[^`])*+)</code>")


def render(
    root: Element, options: ReadOptions, formats: Collection[str], write: Writer | None = None
) -> dict[str, str]:
    written = {}
    if "html" in formats:
        written["html"] = sanitize(root, _CLEAN_HTML).strip()
    if "text" in formats:
        written["text"] = root.to_text().strip()
    if "markdown" in formats:  # Last, since it leaves marks in the tree.
        written["markdown"] = _markdown(root, options, write or _write)
    return written


def _write(root: Element, options: ReadOptions) -> str:
    return root.to_markdown(_style(options.heading_style, options.code_style))


@cache
def _style(headings: Literal["atx", "setext"], code: Literal["fenced", "indented"]) -> Markdown:
    return Markdown(
        headings=Markdown.Headings(headings),
        code=Markdown.Code(code),
        tables=Markdown.Tables(cell_blocks="text"),
        converters={"math": lambda formula, _: formula.text, "cell-break": lambda *_: "<br>"},
    )


def _markdown(root: Element, options: ReadOptions, write: Writer) -> str:
    text = root.text
    marked = "\\" in text or "&#160;" in text or (">" in text and bool(_FRAGILE.search(text)))
    if marked:
        for code in list(root.iter_elements(("code", "kbd", "samp", "math"))):
            if _FRAGILE.search(code.text):
                code.set_text(_FRAGILE.sub(r"\g<0>" + _MARK, code.text))
    markdown = write(root, options)
    if "\\" in markdown:
        markdown = _BRACKETS.sub(lambda match: match[0].replace("\\[", "[").replace("\\]", "]"), markdown)
        markdown = _NEEDLESS.sub(_unescape, markdown)
        markdown = _BLANK_BREAK.sub(lambda match: f"\n{match[1].rstrip()}\n", markdown)
    if "&#160;" in markdown:
        markdown = _BLANK_LINE.sub(_MARK + "-", "\n" + markdown).replace(f"\n{_MARK}-", "").replace(_MARK + "-", "")
        markdown = _EDGE_SPACE.sub(lambda match: "\xa0" if match["safe"] is None else "", markdown).lstrip("\n")
    if "</" in markdown:  # Where Markdown cannot mark emphasis, the writer turns to tags.
        markdown = _EMPHASIS_TAG.sub(lambda match: "~~" if match[1] == "del" else "", markdown)
        markdown = _JOINED_CODE.sub(lambda match: re.sub(r"\\(.)", r"\1", match[1]) + "`", markdown)
    return markdown.replace(_MARK, "") if marked else markdown


def _unescape(match: re.Match[str]) -> str:
    if match["backslash"]:
        return match[0] if match["before_word"] is None else "\\"
    return match[0].replace("\\", "")
