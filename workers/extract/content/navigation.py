"""Take the navigation out of a page, and nothing else. A *bar* is any menu, breadcrumb trail, site header or footer."""

import re
from functools import lru_cache
from itertools import islice

from turbohtml import Element

from workers.extract.content.unscored import is_short
from workers.extract.html.dom import HEADING_TAGS, HEADINGS, attr, remove

_FEW_WORDS = 40  # Characters.
_MAX_NESTED_BOXES = 4  # Each box that may be a bar is read in full, so this limit keeps a deep page linear.

_BOXES = ("div", "nav", "aside", "header", "footer", "address", "table", "ul", *HEADING_TAGS)
_LANDMARKS = {"nav": "navigation", "aside": "complementary", "header": "banner", "footer": "contentinfo"}
_ROLES = {*_LANDMARKS.values(), "search"}
_NAMES = re.compile(
    r"(?<![a-z])(?:[a-z]*nav(?:bar|igation|header|footer|links|path|row)?|[a-z]*(?:side|top|tool)bar|(?:main|sub)?menu"
    r"|breadcrumbs?|pagination|pager|prev-?next|footer|header|titlearea|toc-(?:mobile|desktop))(?![a-z])"
)
_PART_OF_TEXT = re.compile(r"footnote|citation|\bcontents\b|\btopic\b")
_FRONT_PAGE = re.compile(r"(?:https?://[^/]+/?|[./]*/)(?:index\.\w+)?|\.\.?|index\.\w+")
_PAGING = {"n", "p", "u", "next", "prev", "previous", "up"}


def strip_navigation(body: Element) -> Element:
    """For a page that is not scored: its main landmark, or else its body, less the bars."""
    root = _landmark(body)
    bars = _named_bars(root, whole_page=root is body) + _paging_bars(root)
    if root is body:
        remove(_site_name(body))
        bars += _leading_bars(body)
    contents = _table_of_contents(root, bars)
    for bar in bars:
        if bar != contents:
            bar.extract()
    return root


def _landmark(body: Element) -> Element:
    """The innermost element that declares itself the main content, or else the body."""
    root = body.select_one("main, [role=main]")
    if root is None or next(root.stripped_strings, None) is None:
        return body
    if root.attr("role") is None and len(inner := root.select("article, [role=main]")) == 1:
        return inner[0] if inner[0].find("h1") is not None and _size(inner[0]) > _unlinked(root) / 2 else root
    return root


def _named_bars(root: Element, *, whole_page: bool) -> list[Element]:
    bars: dict[Element, None] = {}
    kept: set[Element] = set()
    under_heading = False
    for box in root.iter_elements(_BOXES):
        if box.tag in HEADING_TAGS:
            under_heading = under_heading or not any(each in bars for each in box.ancestors)
            continue
        role = box.attr("role") or _LANDMARKS.get(box.tag)
        # Inside the main landmark, an id is a section's own title.
        name = _bar_name(box.attr("class"), box.attr("id") if whole_page else None)
        # Under a heading, a menu lists the section's parts.
        if role in _ROLES or (name and not (name == "menu" and under_heading)):
            around = set(box.ancestors)
            if bars.keys().isdisjoint(around) and len(kept & around) < _MAX_NESTED_BOXES:
                if _is_bar(box, role, name, outside=whole_page and box.closest("article, section") is None):
                    bars[box] = None
                else:
                    kept.add(box)
                    if role == "banner" and whole_page:  # It stays for its title, but its menus go.
                        bars.update(dict.fromkeys(filter(_is_long_menu, box.select("ul:not(ul ul)"))))
    return list(bars)


@lru_cache(4096)
def _bar_name(classes: str | None, id_: str | None) -> str | None:
    found = _NAMES.search(f"{classes or ''} {id_ or ''}"[:200].lower())
    return found[0] if found else None


def _is_bar(box: Element, role: str | None, name: str | None, *, outside: bool) -> bool:
    if box.select_one("pre, h1") is not None or _PART_OF_TEXT.search(box.attr("class") or ""):
        return False
    if role == "navigation" or (role == "contentinfo" and outside):
        return True
    if role == "banner" and outside and box.select_one("nav") and not box.select_one(HEADINGS):
        return True
    if box.select_one(f"{HEADINGS}, .title") is not None:
        return outside and role != "banner" and name != "header" and link_share(box) > 0.6
    if outside and is_short(box) and (name == "footer" or box.find("a") is not None):
        return True
    return link_share(box) > 0.5


def _paging_bars(root: Element) -> list[Element]:
    """The boxes around links to the next, previous and parent pages."""
    links = [
        a for a in root.select("a[accesskey], a[rel]") if a.attr("accesskey") in _PAGING or a.attr("rel") in _PAGING
    ]
    return [
        box
        for box in dict.fromkeys(link.closest("table, div, ul, p") for link in links)
        if box and is_short(box) and not box.select_one(f"pre, {HEADINGS}") and root in box.ancestors
        # A sentence may link to the next page too.
        if box.tag == "table" or link_share(box) > 0.4
    ]


def _site_name(body: Element) -> list[Element]:
    """A first title that only links to the front page, above the page's own."""
    titles = list(islice(body.iter_elements("h1"), 2))
    if len(titles) < 2 or link_share(titles[0]) < 1 or link_share(titles[1]) == 1:
        return []
    leads_home = all(_FRONT_PAGE.fullmatch(attr(link, "href")) for link in titles[0].select("a"))
    return titles[:1] if leads_home and not titles[0].closest("article") else []


def _leading_bars(body: Element) -> list[Element]:
    """Unnamed rows of links above the first heading, and their copies at the foot of the page."""
    heading = body.select_one(HEADINGS)
    if heading is None:
        return []
    path = [node for node in (heading, *heading.ancestors) if node != body]
    above = [box for node in path for box in node.previous_siblings if isinstance(box, Element)]
    bars = [box for box in above if is_short(box) and len(box.select("a[href]")) > 1 and link_share(box) > 0.6]
    if heading.tag == "h1":
        bars += filter(_is_long_menu, above)
    texts = {box.text.strip() for box in bars}
    foot = islice((box for box in reversed(body.children) if isinstance(box, Element)), 3) if bars else ()
    return bars + [box for box in foot if is_short(box) and box.text.strip() in texts]


def _is_long_menu(box: Element) -> bool:
    return not is_short(box) and box.select_one("li") is not None and link_share(box) > 0.9


def _table_of_contents(root: Element, bars: list[Element]) -> Element | None:
    """The bar that is the page's content, if the page says next to nothing else."""
    if not bars or len(list(islice(root.iter_elements(("p", "pre", "td", "dd")), 3))) == 3:
        return None
    longest = max(bars, key=_size)
    if _size(longest) < 0.6 * _size(root):
        return None
    # A menu beside a short text comes before the text's heading, or stands apart from it.
    heading = root.select_one(HEADINGS)
    if heading is None:
        return longest if _unlinked(root) < _FEW_WORDS else None
    return longest if longest in heading.next_siblings or longest in heading.ancestors else None


def _size(element: Element) -> int:
    return sum(map(len, element.stripped_strings))


def _unlinked(element: Element) -> int:
    return _size(element) - sum(map(_size, element.select("a[href]")))


def link_share(element: Element) -> float:
    return sum(map(_size, element.select("a[href]"))) / (_size(element) or 1)
