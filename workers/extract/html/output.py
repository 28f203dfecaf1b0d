"""The chosen content, made ready to be written: absolute links, real images, and only what Markdown can say."""

import re
from collections.abc import Callable
from itertools import islice

from turbohtml import Element, Text

from models.requests.pages import ReadOptions
from workers.extract.html import spacing, tables
from workers.extract.html.anchors import names_its_heading
from workers.extract.html.dom import BLOCKS, HEADING_TAGS, HEADINGS, attr, become, beside, by_tag, stands_alone, words
from workers.extract.links import Resolver

_LINK_SCHEMES = ("https://", "http://", "mailto:", "tel:", "ftp://")
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-orig-src", "data-echo")
_LAZY_NAME = re.compile(r"(?:src|srcset|lazy-?load|-url|-image)$")
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:\s+(\d+(?:\.\d+)?)[wx])?")
_PLACEHOLDER = re.compile(
    r"(?:^|/)(?:spacer|blank|pixel|transparent|placeholder|1x1|loading|loader|lazy|grey)\.(?:gif|png|svg)", re.I
)
_UNRAISED = re.compile(r"st|nd|rd|th|er|re|e|ème|º|ª|TM|SM|\[.*\]|[^\w+−-]+")
_LOWERED = str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋")
_BLANK = " \t\r\n\xa0\u200b\u200d\u202f\ufeff"
_PERMALINKS = ("¶", "#", "🔗")
_CARD_CHARACTERS = 200
_BOLD, _ITALIC = "b, strong", "i, em"
_BOXES = ":is(span, a, label, time, small, b, strong)"


def finish(root: Element, resolver: Resolver, options: ReadOptions) -> None:
    spacing.normalise(root)
    found = by_tag(root, _TAGS)
    for image in found["amp-img"]:
        if not image.select_one("img"):
            become(image, "img", "")
            found["img"].append(image)
    for image in found["img"]:
        _place_image(image, resolver, wanted=options.images)
    for tag, fix in _INLINE_FIXES.items():
        for element in found[tag]:
            fix(element)
    _part_boxes(root)
    _place_links(found["a"], resolver, wanted=options.links)
    if found["a"]:
        _fit_links(root, found, resolver.base)
    _join_code(root)
    for table in reversed(found["table"]):
        tables.normalise(table)
    if found["li"]:
        _lift_lists(root)
    for tag in ("li", "blockquote", *HEADING_TAGS):
        for element in found[tag]:
            if not _has_content(element):
                element.extract()


def _join_code(root: Element) -> None:
    """Markdown cannot put two code spans side by side."""
    for code in root.select("code + code"):
        if isinstance(first := code.previous_sibling, Element):
            first.append(Text(code.extract().text))


def _lift_lists(root: Element) -> None:
    """Editors indent a list by wrapping it in another, whose one item would show as an empty bullet."""
    for inner in root.select(":is(ul, ol) > li:only-child > :is(ul, ol):only-child"):
        if stands_alone(inner):
            for wrapper in islice(inner.ancestors, 2):
                if isinstance(wrapper, Element):
                    wrapper.tag = "div"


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
        if href[:1] == "#" and text.strip() in _PERMALINKS and _is_permalink(link):
            link.extract()
            continue
        if url is None or not (text.strip(_BLANK) or link.select_one("img")):
            _unlink(link)
            continue
        attrs["href"] = url
        attrs.pop("title", None)
        if len(text) > _CARD_CHARACTERS:
            _move_inside(link)


def _is_permalink(link: Element) -> bool:
    """In text or code, `#` is a word like any other."""
    in_title = link.closest(f"{HEADINGS}, dt, caption, figcaption, summary")
    return "#" not in link.text or bool(in_title and not link.closest("code") and not link.select_one("code"))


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


def _place_image(image: Element, resolver: Resolver, *, wanted: bool) -> None:
    alt = " ".join(attr(image, "alt").split())
    if alt and "emoji" in attr(image, "class"):
        image.replace_with(Text(alt))
        return
    is_handle = alt in ("+", "-") and image.closest("[onclick]")  # It opens a fold.
    url = wanted and not is_handle and attr(image, "width") not in ("0", "1") and _source(image, resolver)
    if not url:
        image.extract()
        return
    image.attrs.clear()
    image.attrs.update(src=url.replace("\\", "%5C"), alt=alt)


def _source(image: Element, resolver: Resolver) -> str | None:
    for name in (*_LAZY_SOURCES, "data-srcset", "data-lazy-srcset", "src", "srcset"):
        if (value := image.attr(name)) and (url := _usable(value, name, resolver)):
            return url
    for name in filter(_LAZY_NAME.search, image.attrs):  # Each lazy loader has its own name.
        if url := _usable(attr(image, name), name, resolver):
            return url
    source = beside(image.previous_siblings) if image.matches("picture > source + img") else None
    return _usable(attr(source, "data-srcset") or attr(source, "srcset"), "srcset", resolver) if source else None


def _usable(value: str, name: str, resolver: Resolver) -> str | None:
    value = value.strip().replace("{width}", "1024")  # Shops leave the size to a script.
    if not value or value.startswith("data:") or value in ("true", "false"):
        return None
    if name.endswith("srcset"):
        value = max(_CANDIDATE.findall(value[:10_000]), key=lambda found: float(found[1] or 1), default=("",))[0]
    url = value and not _PLACEHOLDER.search(value) and resolver.absolute(value)
    return url if url and url.startswith(("https://", "http://")) else None


def _part_boxes(root: Element) -> None:
    """Boxes that a style sheet sets apart often have no space between them: "Price$20"."""
    for box in root.select(f":is(div, li, a, td, h1) > {_BOXES} + {_BOXES}"):
        before = box.previous_sibling
        if isinstance(before, Element):
            left, right = before.text, box.text
            starts_anew = (
                right[:1].isupper() or right[:1].isdigit() or right[:1] in "$€£" or box.tag == before.tag == "a"
            )
            if len(left) > 1 and len(right) > 1 and starts_anew and (left[-1].isalnum() or left[-1] in ":)!?%"):
                box.insert_before(Text(" "))


def _raise(sup: Element) -> None:
    text = words(sup)
    link = sup.select_one("a[href]") or sup.closest("a[href]")
    if not text or _UNRAISED.fullmatch(text) or sup.select_one("math"):
        return
    if link:  # A footnote's mark.
        holder = sup.select_one("a[href]") or sup
        holder.set_text(f"[{words(holder)}]")
    else:
        become(sup, "span", "^" + _grouped(text, sup))


def _lower(sub: Element) -> None:
    text = words(sub)
    if text and len(text) < 20 and not sub.select_one("a, math"):
        become(sub, "span", text.translate(_LOWERED) if not text.strip("0123456789+-−") else "_" + _grouped(text, sub))


def _grouped(text: str, element: Element) -> str:
    after = element.next_sibling
    runs_on = isinstance(after, Text) and after.data[:1].isalnum()
    return text if text.lstrip("-−").isalnum() and not runs_on else f"({text})"


def _embolden(term: Element) -> None:
    if not term.select_one(f"{BLOCKS}, {_BOLD}, code, a[href]") and term.text.strip():
        term.wrap_children(Element("strong"))


def _emphasis(kind: str) -> Callable[[Element], None]:
    def fix(element: Element) -> None:
        parent = element.parent
        if not element.text.strip() or (isinstance(parent, Element) and parent.closest(kind)):
            element.tag = "span"
        elif len(element) > 1 and element.select_one("br"):
            _free_breaks(element)

    return fix


def _free_breaks(element: Element) -> None:
    """Emphasis can neither start nor end with a line break, nor hold a blank line."""
    for line_break in element.select("br"):
        before, after = beside(line_break.previous_siblings), line_break.next_sibling
        if line_break.previous_sibling is None:
            element.insert_before(line_break)
        elif after is None or (after.next_sibling is None and not after.text.strip()):
            element.insert_after(line_break)
        elif before and before.tag == "br":
            line_break.extract()


def _slant(variable: Element) -> None:
    """Only its italics tell a placeholder from the words around it."""
    if not variable.closest(f"code, tt, kbd, samp, {_ITALIC}") and variable.text.strip():
        variable.tag = "em"


def _rename(tag: str) -> Callable[[Element], None]:
    return lambda element: setattr(element, "tag", tag)


def _gloss(reading: Element) -> None:
    become(reading, "span", f"({words(reading)})")


_INLINE_FIXES: dict[str, Callable[[Element], None]] = {
    "sup": _raise,
    "sub": _lower,
    "rt": _gloss,
    "tt": _rename("code"),
    "s": _rename("del"),
    "strike": _rename("del"),
    "center": _rename("div"),
    "legend": _rename("p"),
    "b": _emphasis(f"{_BOLD}, {HEADINGS}"),
    "strong": _emphasis(f"{_BOLD}, {HEADINGS}"),
    "i": _emphasis(_ITALIC),
    "em": _emphasis(_ITALIC),
    "var": _slant,
    "dt": _embolden,
    "summary": _embolden,
}
_TAGS = (*_INLINE_FIXES, "a", "img", "amp-img", "pre", "table", "li", "blockquote", *HEADING_TAGS)
