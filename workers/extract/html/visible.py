"""The text that a reader sees, taken quickly from a page that has not been cleaned."""

from operator import attrgetter

from turbohtml import Document, Element, PlainText

from workers.extract.html.dom import BLOCK_TAGS, body_of

_BREAKS_AND_CODE = frozenset({"br", "script", "style", "template", *BLOCK_TAGS})
_TAG = attrgetter("tag")
_PLAIN = PlainText(bullet="")
_NOT_CONTENT = (
    *("script", "style", "template", "noscript", "svg", "select"),
    *("nav", "header", "footer", "aside", "dialog"),
)


def text_of(element: Element) -> str:
    """On one line, with a space between blocks, and without the scripts inside it."""
    is_inline = _BREAKS_AND_CODE.isdisjoint(map(_TAG, element.iter_elements()))
    return " ".join((element.text if is_inline else element.to_text(_PLAIN)).split())


def first_text(tree: Document, length: int) -> str:
    """The start of the page's own text. This removes the site's header, menus and footer from the tree."""
    body = body_of(tree)
    root = main[0] if len(main := tree.select("main")) == 1 else body
    for element in list(root.iter_elements(_NOT_CONTENT)):
        element.extract()
    parts, size = [], 0
    for text in root.stripped_strings:
        parts.append(text)
        if (size := size + len(text) + 1) > length:
            break
    return " ".join(parts)[:length]
