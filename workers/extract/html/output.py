"""The chosen content, made ready to be written: absolute links, real images, and only what Markdown can say."""

import re
from collections.abc import Callable

from turbohtml import Element, Text

from models.requests.pages import ReadOptions
from workers.extract.html import lists, media, spacing, styles, tables
from workers.extract.html.anchors import is_permalink, names_its_heading
from workers.extract.html.dom import BLOCKS, HEADING_TAGS, HEADINGS, attr, become, by_tag, remove, words
from workers.extract.links import Resolver

_LINK_SCHEMES = ("https://", "http://", "mailto:", "tel:", "ftp://")
_PLAIN_SUPERSCRIPT = re.compile(r"st|nd|rd|th|er|re|e|ème|º|ª|TM|SM|\[.*\]|[^\w+−-]+")
_SUBSCRIPT_DIGITS = str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋")
_BLANK = " \t\r\n\xa0\u200b\u200d\u202f\ufeff"
_CARD_CHARACTERS = 200
_BOLD, _ITALIC = "b, strong", "i, em"
_BOXES = ":is(span, a, label, time, small, b, strong)"


def finish(root: Element, resolver: Resolver, options: ReadOptions) -> None:
    for element in (root, *root.select("[style]")):
        style = attr(element, "style")
        if "font-" in style:
            styles.mark_emphasis(element, style)
        spacing.normalise(element, style)
    found = by_tag(root, _TAGS)
    for image in found["amp-img"]:
        if not image.select_one("img"):
            become(image, "img", "")
            found["img"].append(image)
    for image in found["img"]:
        media.place_image(image, resolver, wanted=options.images)
    for player in found[media.PLAYER]:
        media.place_player(player, resolver, wanted=options.links)
    for tag, fix in _INLINE_FIXES.items():
        for element in found[tag]:
            fix(element)
    _separate_boxes(root)
    _place_links(found["a"], resolver, wanted=options.links)
    if found["a"]:
        _fit_links(root, found, resolver.base)
    _join_code(root)
    for table in reversed(found["table"]):
        tables.normalise(table)
    if found["li"]:
        lists.unwrap_indents(root)
    for ordered in found["ol"]:
        lists.keep_markers(ordered)
    for tag in ("li", "blockquote", *HEADING_TAGS):
        remove([element for element in found[tag] if not _has_content(element)])


def _join_code(root: Element) -> None:
    """Markdown cannot put two code spans side by side."""
    for code in root.select("code + code"):
        if isinstance(first := code.previous_sibling, Element):
            first.append(Text(code.extract().text))


def _has_content(element: Element) -> bool:
    return bool(element.text.strip(_BLANK) or element.select_one("img"))


def _place_links(links: list[Element], resolver: Resolver, *, wanted: bool) -> None:
    known: dict[str, str | None] = {}
    for link in links:
        href = link.attr("href")
        if href is None:
            if len(link) and link.parent:  # An unclosed anchor is reopened around every block that follows.
                link.unwrap()
            continue
        if href not in known:
            url = resolver.absolute(href) if wanted and href != "#" else None
            known[href] = url.replace("\\", "%5C") if url and url.startswith(_LINK_SCHEMES) else None
        url, attrs, text = known[href], link.attrs, link.text
        if ("link" in text or not text[:1].isalnum()) and is_permalink(link):
            link.extract()
            continue
        if url is None or not (text.strip(_BLANK) or link.select_one("img")):
            _unlink(link)
            continue
        attrs["href"] = url
        if "title" in attrs:
            del attrs["title"]
        if len(text) > _CARD_CHARACTERS:
            _move_inside(link)


def _unlink(link: Element) -> None:
    link.attrs.clear()
    link.tag = "span"


def _fit_links(root: Element, found: dict[str, list[Element]], page: str) -> None:
    """Rework the links that Markdown cannot hold as they stand."""
    for tag in (*HEADING_TAGS, "pre", "table"):
        for block in found[tag]:
            if card := block.closest("a[href]"):
                _move_inside(card)
            if tag in HEADING_TAGS and (links := block.select("a[href]")):
                length = len(words(block))
                for link in links:
                    if _stays_on(page, link) and len(words(link)) * 2 > length:
                        _unlink(link)  # The heading's link to itself.
    for link in root.select("code > a[href]:only-child"):
        code = link.parent
        if isinstance(code, Element) and len(code) == 1:  # Markdown has code in links, but no links in code.
            code.tag, link.tag = "a", "code"
            code.attrs.clear()
            code.attrs["href"] = link.attrs.pop("href")


def _stays_on(page: str, link: Element) -> bool:
    url = attr(link, "href")
    return names_its_heading(link) if url.startswith((f"{page}#/", f"{page}#!")) else url.startswith(f"{page}#")


def _move_inside(link: Element) -> None:
    """A link around a whole card goes onto the card's heading, so that its blocks keep their shape."""
    blocks = link.select(HEADINGS) or link.select("p, div, li")
    title = next((block for block in blocks if block.text.strip() and not block.select_one(BLOCKS)), None)
    if title:
        title.wrap_children(Element("a", {"href": attr(link, "href")}))
    if title or link.select_one("pre, table"):
        link.attrs.clear()
        link.tag = "div"


def _separate_boxes(root: Element) -> None:
    """Boxes that a style sheet sets apart often have no space between them: "Price$20"."""
    for box in root.select(f"{_BOXES} + {_BOXES}:not(p > *, code *, p > span > *)"):
        before = box.previous_sibling
        if isinstance(before, Element):
            left, right = before.text, box.text
            starts_anew = (
                right[:1].isupper() or right[:1].isdigit() or right[:1] in "$€£" or box.tag == before.tag == "a"
            )
            if len(left) > 1 and len(right) > 1 and starts_anew and (left[-1].isalnum() or left[-1] in ":)!?%"):
                box.insert_before(Text(" "))


def _write_superscript(sup: Element) -> None:
    text = words(sup)
    link = sup.select_one("a[href]") or sup.closest("a[href]")
    if not text or _PLAIN_SUPERSCRIPT.fullmatch(text) or sup.select_one("math"):
        return
    if link:  # A footnote's mark.
        holder = sup.select_one("a[href]") or sup
        holder.set_text(f"[{words(holder)}]")
    else:
        become(sup, "span", "^" + _grouped(text, sup))


def _write_subscript(sub: Element) -> None:
    text = words(sub)
    if text and len(text) < 20 and not sub.select_one("a, math"):
        is_number = not text.strip("0123456789+-−")
        become(sub, "span", text.translate(_SUBSCRIPT_DIGITS) if is_number else "_" + _grouped(text, sub))


def _grouped(text: str, element: Element) -> str:
    after = element.next_sibling
    runs_on = isinstance(after, Text) and after.data[:1].isalnum()
    return text if text.lstrip("-−").isalnum() and not runs_on else f"({text})"


def _embolden(term: Element) -> None:
    remove(filter(is_permalink, term.select("a")))
    if not term.select_one(f"{BLOCKS}, {_BOLD}, code, a[href]") and term.text.strip():
        term.wrap_children(Element("strong"))


def _italicise(variable: Element) -> None:
    """Only its italics tell a placeholder from the words around it."""
    if not variable.closest(f"code, tt, kbd, samp, {_ITALIC}") and variable.text.strip():
        variable.tag = "em"


def _rename(tag: str) -> Callable[[Element], None]:
    return lambda element: setattr(element, "tag", tag)


def _write_ruby(reading: Element) -> None:
    become(reading, "span", f"({words(reading)})")


_INLINE_FIXES: dict[str, Callable[[Element], None]] = {
    "sup": _write_superscript,
    "sub": _write_subscript,
    "rt": _write_ruby,
    "tt": _rename("code"),
    "strike": _rename("del"),
    "center": _rename("div"),
    "legend": _rename("p"),
    "var": _italicise,
    "dt": _embolden,
    "summary": _embolden,
}
_TAGS = (*_INLINE_FIXES, *HEADING_TAGS, media.PLAYER, "a", "img", "amp-img", "pre", "table", "ol", "li", "blockquote")
