"""The styles that change what a page says: those that hide text, strike it out or emphasise it.

Inline styles and the page's own `<style>` elements are read. Linked style sheets are not fetched.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from turbohtml import Document, Element, SelectorSyntaxError

from workers.extract.html.dom import ElementIndex, attr, holds, names, words

_HIDING = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_SHOWING = re.compile(r"(?:^|[;\s])(?:display\s*:\s*+(?!none)|visibility\s*:\s*visible)", re.I)
_STRIKING = re.compile(r"text-decoration[\w-]*\s*:[^;]*line-through", re.I)
_WEIGHT = re.compile(r"(?<![\w-])font-weight\s*:\s*(?:(bold|[6-9]00)|normal|[1-4]00)", re.I)
_SLANT = re.compile(r"(?<![\w-])font-style\s*:\s*(?:(italic|oblique)|normal)", re.I)
# What CSS frameworks and shop software call struck text, in style sheets that we do not fetch.
_STRUCK_CLASSES = names(
    "line-through text-decoration-line-through strike strikethrough strike-through text-strike a-text-strike "
    "old-price price-old oldprice price--old was-price price-was price--compare compare-at-price"
)
_COMMENT = re.compile(r"/\*(?:[^*]++|\*(?!/))*+(?:\*/)?")
_CLASS = re.compile(r"\.([\w-]+)")
_ID = re.compile(r"#([\w-]+)")
# It has no pseudo-class and no attribute, which clicks and scripts change, and it ends in a class or an id.
_STATELESS = re.compile(r"[\w\s.#>+~-]*[.#][\w-]++\s*+")
_MAX_RULE = 2_000  # Characters of selectors, or of declarations.
_REST_OF_RULE = re.compile(r"(?![\w-])[^\s,{}]{0,200}+\s*+(?:,[^{}]{0,2000}+)?\{([^{}]{0,2000})")
_MAX_HIDDEN = 500  # Characters that rules may hide on however short a page.
_MAX_SELECTORS = 200  # Each costs a scan of the page.


def hides(style: str) -> bool:
    style = style.lower()
    return ("none" in style or "hidden" in style) and bool(_HIDING.search(style))


class StyleSheet:
    """The rules of a page's `<style>` elements.

    They often outweigh the page's text, and parsing them would cost more than the rest of the clean-up. So they are
    searched for the few values that matter, and only the rules around those are read.
    """

    def __init__(self, tree: Document) -> None:
        sheets = [sheet.text for sheet in tree.select("style") if sheet.attr("media") in (None, "", "all", "screen")]
        css = "".join(sheets)
        self._css = _COMMENT.sub("", css) if "*" in css else css
        self._shown: dict[str, bool] = {}

    def hidden(self, body: Element, index: ElementIndex) -> list[Element]:
        """Elements that a rule hides, and that no rule shows in any state or at any width."""
        if not self._css:
            return []
        found = self._select(body, index, r"y ?:\s*(?:none|hidden)", _HIDING)
        found = [element for element in found if element.text.strip() and not self._may_show(element)]
        # Scripts and linked sheets may show them too, which is surely so if they hold much of the page.
        size = sum(len(words(element)) for element in dict.fromkeys(found))
        return found if size < _MAX_HIDDEN or holds(body, 4 * size) else []

    def struck(self, body: Element, index: ElementIndex) -> list[Element]:
        return self._select(body, index, "line-through", _STRIKING) if "line-through" in self._css else []

    def _select(self, body: Element, index: ElementIndex, hint: str, declaration: re.Pattern[str]) -> list[Element]:
        """The elements of the unconditional rules that have this declaration. `hint` finds those rules quickly."""
        wanted: dict[str, None] = {}
        depth = counted = 0
        for start, selectors, declarations in self._rules(hint):
            if "(" in selectors:  # Commas in there do not part selectors.
                selectors = selectors.partition("(")[0] + "()" + selectors.rpartition(")")[2]
            usable = [each for each in selectors.split(",") if _may_match(each, index)]
            if usable and declaration.search(declarations):
                depth += self._css.count("{", counted, start) - self._css.count("}", counted, start)
                counted = start
                if depth <= 0:  # Not inside `@media` or the like.
                    wanted |= dict.fromkeys(map(str.strip, usable))
        found = []
        for selector in list(wanted)[:_MAX_SELECTORS]:
            with suppress(SelectorSyntaxError):
                found += body.select(selector)
        return found

    def _rules(self, hint: str) -> Iterator[tuple[int, str, str]]:
        """The start, selectors and declarations of each rule whose declarations match `hint`."""
        css = self._css
        for match in re.finditer(hint + r"[^{}]*+", css):
            opening = css.rfind("{", max(0, match.start() - _MAX_RULE), match.start())
            if opening > 0:
                earliest = max(0, opening - _MAX_RULE)
                before = css[max(earliest, css.rfind("}", earliest, opening) + 1) : opening]
                if len(before) == _MAX_RULE:
                    continue
                selectors = before.rpartition("{")[2].rpartition(";")[2]
                yield opening, selectors, css[opening + 1 : match.end()]

    def _may_show(self, element: Element) -> bool:
        if _SHOWING.search(attr(element, "style")):
            return True
        spellings = [f".{name}" for name in attr(element, "class").split()]
        if name := element.attr("id"):
            spellings.append(f"#{name}")
        return any(map(self._is_shown_by_a_rule, spellings))

    def _is_shown_by_a_rule(self, name: str) -> bool:
        """Whether a rule that displays its elements has a selector that ends in this class or id."""
        if name not in self._shown:
            self._shown[name] = len(self._shown) > _MAX_SELECTORS  # Past the limit, text is kept unchecked.
            start = 0 if self._shown[name] else self._css.find(name) + 1
            while start and not self._shown[name]:
                rule = _REST_OF_RULE.match(self._css, start - 1 + len(name))
                self._shown[name] = bool(rule and _SHOWING.search(rule[1]))
                start = self._css.find(name, start) + 1
        return self._shown[name]


def _may_match(selector: str, index: ElementIndex) -> bool:
    return (
        index.classes.issuperset(_CLASS.findall(selector))
        and bool(_STATELESS.fullmatch(selector))
        and ("#" not in selector or index.ids.issuperset(_ID.findall(selector)))
    )


def mark_struck(body: Element, index: ElementIndex, sheet: StyleSheet) -> None:
    """Put text that a style strikes out into `del`, so that an old price does not read as current."""
    inline = [element for element, style in index.styles if "through" in style and _STRIKING.search(style)]
    for element in dict.fromkeys(inline + index.select(_STRUCK_CLASSES) + sheet.struck(body, index)):
        if not element.matches("table, tbody, tr, ul, ol, dl"):
            element.wrap_children(Element("del"))
        else:
            for part in element.select("td, li, dt, dd"):
                part.wrap_children(Element("del"))


def mark_emphasis(element: Element, style: str) -> None:
    """Word processors and editors set bold and italics by style, and cancel those of a wrapping `b` in the same way."""
    for pattern, tags in ((_WEIGHT, ("strong", "b")), (_SLANT, ("em", "i"))):
        if match := pattern.search(style):
            if not match[1] and element.tag in tags:
                element.tag = "span"
            elif match[1] and element.tag in ("span", "font", "p", "a"):
                element.wrap_children(Element(tags[0]))
