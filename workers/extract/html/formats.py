"""Finished content, written as Markdown, plain text or clean HTML."""

import re
from collections.abc import Collection

from turbohtml import Element
from turbohtml.clean import OnDisallowed, Policy, sanitize

from models.requests.pages import ReadOptions
from workers.extract.html.dom import names, text_nodes
from workers.extract.html.markdown import PLACEHOLDERS, Writer, to_markdown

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
# Soft hyphens, word joiners and zero-width spaces: no reader sees them, but a search misses the words that hold them.
# Zero-width spaces stay in Thai, Khmer and their neighbours, where they divide words.
_INVISIBLE = re.compile(f"[\xad\u2060\ufeff{PLACEHOLDERS}]|(?<![\u0e00-\u19ff])\u200b")
_FIXED_SPACES = "\xa0\u202f\u205f" + "".join(map(chr, range(0x2000, 0x200B)))
_FIXED_SPACE = re.compile(f"[{_FIXED_SPACES}]")
_PLACEHOLDER = re.compile(f"[{PLACEHOLDERS}]")
_UNUSUAL = f"{_FIXED_SPACES}\xad\u2060\ufeff\u200b{PLACEHOLDERS}"


def render(
    root: Element, options: ReadOptions, formats: Collection[str], write: Writer | None = None
) -> dict[str, str]:
    _simplify_characters(root)
    written = {}
    if "html" in formats:
        written["html"] = sanitize(root, _CLEAN_HTML).strip()
    if "text" in formats:
        written["text"] = root.to_text().strip()
    if "markdown" in formats:  # Last, since it escapes the text in the tree.
        written["markdown"] = to_markdown(root, options, write)
    return written


def _simplify_characters(root: Element) -> None:
    text = root.text
    if not any(character in text for character in _UNUSUAL):
        return
    for node in text_nodes(root):
        if not (old := node.data).isascii():
            new = _FIXED_SPACE.sub(" ", _INVISIBLE.sub("", old))
            if new != old:
                is_code = node.parent and node.parent.closest("code")
                node.data = _PLACEHOLDER.sub("", old) if is_code else new
