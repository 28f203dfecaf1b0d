"""A page's Markdown as HTML that is safe to show: no raw HTML, no images, and links to the web only."""

from html import escape

from ada_url import join_url
from markdown_it import MarkdownIt
from markdown_it.token import Token

_LINK_LENGTH = 2_000  # One long reference, used many times, must not make the HTML huge.
_MARKDOWN = MarkdownIt("js-default", {"html": False})


def render(markdown: str, base: str) -> str:
    """`base` is the page's address, which its relative links start from."""
    tokens = _MARKDOWN.parse(markdown)
    for token in tokens:
        if style := token.attrs.pop("style", None):  # A column's alignment. The page's policy forbids inline style.
            token.attrSet("data-align", str(style).removeprefix("text-align:"))
        for child in token.children or ():
            if child.type == "link_open":
                _confine(child, base)
            elif child.type == "image":
                child.type, child.content = "html_inline", f'<span class="image">{escape(child.content)}</span>'
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _confine(link: Token, base: str) -> None:
    """Keep a link's address only if it is http or https. Without one, the link shows as plain text."""
    target, link.attrs = str(link.attrs["href"]), {}
    try:
        url = join_url(base, target) if len(target) <= _LINK_LENGTH else ""
    except ValueError:
        return
    if url.startswith(("http://", "https://")) and len(url) <= _LINK_LENGTH:
        link.attrs = {"href": url, "target": "_blank", "rel": "noopener noreferrer"}
