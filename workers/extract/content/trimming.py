"""What is surely not content, removed before the clean-up and the model spend time on it."""

from turbohtml import Element

from workers.extract.content.navigation import link_share

_CONTENT = "main, article, [role=main], blockquote, .comment"
_BARS = "nav, footer, [role=navigation], [role=contentinfo], ul:is(.menu, .sub-menu, .dropdown-menu, header *)"
_PARAGRAPH = 70  # Characters.
_ARTICLE = 1_200
_MOST = 0.85


def trim(body: Element, headline: Element | None) -> None:
    """Keep the box around the headline, if one has nearly all the prose, and remove declared menus and footers."""
    if headline and (box := _article_box(body, headline)):
        _isolate(box, body)
    for bar in body.select(_BARS):
        if not bar.closest(_CONTENT) and bar.closest("body") and not _holds_content(bar):
            bar.extract()


def keep_landmark(body: Element) -> None:
    """Keep only the element that declares itself the main content, if it has text."""
    main = body.select_one("main, [role=main]")
    if main and next(main.stripped_strings, None) and not main.closest("[hidden], template"):
        _isolate(main, body)


def _article_box(body: Element, headline: Element) -> Element | None:
    lengths = {paragraph: size for paragraph in body.select("p") if (size := len(paragraph.text)) > _PARAGRAPH}
    if (total := sum(lengths.values())) < _ARTICLE:
        return None
    wanted = max(_ARTICLE, _MOST * total)
    box = headline.parent
    while isinstance(box, Element) and box != body and box.closest("body"):
        if sum(filter(None, map(lengths.get, box.iter_elements("p")))) >= wanted:
            return box.closest("article") or box  # An article's lead picture may stand above its text.
        box = box.parent
    return None


def _isolate(box: Element, body: Element) -> None:
    """Remove all but the box and its ancestors, whose names still say what it is."""
    while box != body and isinstance(parent := box.parent, Element):
        if parent.tag not in ("tr", "tbody", "table"):
            parent.clear()
            parent.append(box)
        box = parent


def _holds_content(bar: Element) -> bool:
    """An unclosed bar swallows the page, tabs are labelled from their bar, and a restaurant's menu has no links."""
    if next(bar.iter_elements(("main", "article", "h1", "pre")), None):
        return True
    if bar.tag == "ul" and (first := bar.find("li")) and link_share(first) < 0.5:
        return True
    return bar.select_one("[role=main], [role=tab]") is not None
