"""Pages whose markup leaves no doubt: manuals and plain pages. They lose only their navigation, and need no scoring."""

import re
from functools import lru_cache
from itertools import islice

from turbohtml import Comment, Document, Element

_GENERATORS = re.compile(
    r"docbook|docutils|sphinx|mkdocs|docusaurus|texi2|makeinfo|doxygen|javadoc|rustdoc|mdbook|vitepress|vuepress"
    r"|starlight|asciidoc|antora|gtk-doc|latex2html|docfx|pandoc|bookdown|gitbook|exdoc|pdoc|groff",
    re.IGNORECASE,
)
_RELATIVE = re.compile(r"[\w.][^:]*$")
_SERVED_LINKS = "a[href^='/']:not([href^='//']), a[href*='?']:not([href*='//'])"
_TINY_PAGE = 400  # Characters. Scoring could only take away from so little.
_PLAIN_BOXES = 10
_SHORT_BAR = 400

_HEADINGS = "h1, h2, h3, h4, h5, h6"
_BOXES = ("div", "nav", "aside", "header", "footer", "table", "ul")
_LANDMARKS = {"nav": "navigation", "aside": "complementary", "header": "banner", "footer": "contentinfo"}
_CHROME_ROLES = {*_LANDMARKS.values(), "search"}
_CHROME_NAMES = re.compile(
    r"(?<![a-z])(?:\w*nav(?:bar|igation|header|footer|links|path|row\d)?|\w*(?:side|top|tool)bar|(?:main|sub)?menu"
    r"|breadcrumbs?|pagination|pager|prev-?next|footer|header|titlearea|toc-(?:mobile|desktop))(?![a-z])",
    re.IGNORECASE,
)
_PAGING = {"n", "p", "u", "next", "prev", "previous", "up"}


def is_manual(tree: Document, body: Element) -> bool:
    """Whether a documentation generator signed the page, or it is made to be read from a folder of files."""
    sheets = []
    for node in tree.find("head") or ():
        if isinstance(node, Comment):
            if "generated" in node.data.lower() and _GENERATORS.search(node.data):
                return True
        elif isinstance(node, Element):
            if (node.attr("name") or "").lower() == "generator" and _GENERATORS.search(node.attr("content") or ""):
                return True
            rel, href = (node.attr("rel") or "").lower(), node.attr("href") or ""
            if rel == "index" and "genindex" in href:  # Sphinx signs only some pages.
                return True
            if rel == "stylesheet":
                sheets.append(href)
    return any(map(_RELATIVE.match, sheets)) and body.select_one(_SERVED_LINKS) is None


def is_plain(body: Element) -> bool:
    """Whether the page is tiny, or has no layout for boilerplate to hide in."""
    boxes = list(islice(body.iter_elements(("div", "section")), _PLAIN_BOXES))
    if len(boxes) < _PLAIN_BOXES and not any(box.attr("class") or box.attr("id") for box in boxes):
        return True
    size = 0
    return all((size := size + len(text)) < _TINY_PAGE for text in body.stripped_strings)


def strip_navigation(body: Element) -> Element:
    root = body.select_one("main, [role=main]")
    if root is None or next(root.stripped_strings, None) is None:
        root = body
    elif (inner := root.select("[role=main]")) and len(inner) == 1:
        root = inner[0]
    bars = _named_bars(root, whole_page=root is body) + _paging_bars(root)
    if root is body:
        bars += _leading_bars(body)
    # On a page of nothing but navigation, such as a table of contents, the longest bar is the content.
    sizes = {bar: _size(bar) for bar in bars}
    if bars and root.select_one("p, pre") is None and max(sizes.values()) > 0.7 * _size(root):
        del sizes[max(sizes, key=sizes.__getitem__)]
    for bar in sizes:
        bar.extract()
    return root


def _named_bars(root: Element, *, whole_page: bool) -> list[Element]:
    bars = []
    for box in root.iter_elements(_BOXES):
        role = box.attr("role") or _LANDMARKS.get(box.tag)
        # Inside the main landmark, an id is a section's own title.
        names = f"{box.attr('class')} {box.attr('id')}" if whole_page else box.attr("class") or ""
        if (role in _CHROME_ROLES or _is_chrome_name(names)) and _is_bar(box, role, whole_page):
            bars.append(box)
    return bars


@lru_cache(4096)
def _is_chrome_name(names: str) -> bool:
    return _CHROME_NAMES.search(names[:200]) is not None


def _is_bar(box: Element, role: str | None, whole_page: bool) -> bool:
    if box.find("pre") is not None or box.has_class("contents") or box.has_class("footnote"):
        return False
    outside = whole_page and box.closest("article, section") is None
    if role == "navigation" or (role == "contentinfo" and outside):
        return box.find("h1") is None
    if box.select_one(_HEADINGS) is not None:
        return outside and box.find("h1") is None and role != "banner" and _link_share(box) > 0.7
    return _link_share(box) > 0.5 or (outside and box.find("a") is not None and _size(box) < _SHORT_BAR)


def _paging_bars(root: Element) -> list[Element]:
    """The boxes around links to the next, previous and parent pages."""
    links = root.select("a[accesskey], a[rel]")
    boxes = {
        link.closest("table, div, ul, p") for link in links if {link.attr("accesskey"), link.attr("rel")} & _PAGING
    }
    return [
        box
        for box in boxes
        if box
        and _size(box) < _SHORT_BAR
        and box.select_one(f"pre, {_HEADINGS}") is None
        and _link_share(box) > 0.1
        and root in box.ancestors
    ]


def _leading_bars(body: Element) -> list[Element]:
    """Unnamed boxes of links above the first heading, and their copies at the foot of the page."""
    heading = body.select_one(_HEADINGS)
    if heading is None:
        return []
    above = [
        box for node in (heading, *heading.ancestors) for box in node.previous_siblings if isinstance(box, Element)
    ]
    bars = [box for box in above if box.tag != "head" and _link_share(box) > 0.6 and box.find("pre") is None]
    texts = {box.text.strip() for box in bars}
    foot = islice((box for box in reversed(body.children) if isinstance(box, Element)), 3 if bars else 0)
    return bars + [box for box in foot if box.text.strip() in texts]


def _size(element: Element) -> int:
    return sum(map(len, element.stripped_strings))


def _link_share(element: Element) -> float:
    links = element.iter_elements("a", include_self=True)
    return sum(_size(link) for link in links if link.attr("href") is not None) / (_size(element) or 1)
