"""Which hidden elements are tabs or folds of the content, which a reader opens with a click."""

import re
from collections import Counter

from turbohtml import Element

from workers.extract.html.dom import attr, beside, holds

_PANEL = re.compile(
    r"(?<![a-z])tabs?(?![a-z])|tab-?(?:pane|content|item)|accordion|collaps|faq|answer|spoiler|toggle|expand|read-?more"
)
_CONTROLS = "[aria-controls], [data-toggle=collapse], [data-bs-toggle=collapse]"
_TOGGLE = f"[aria-expanded], summary, {_CONTROLS}"
_CLICKABLE = "button, [onclick], [role=button], [style*=pointer], a[href='#'], a[href^=javascript]"
_MENUS = "nav, header, footer, [role=menu], [role=navigation], [role=listbox], [role=tooltip]"
_MAX_TITLE = 200  # Characters.


def without_folds(body: Element, hidden: list[Element]) -> list[Element]:
    """Those of the hidden elements that no click would show. Ones without text or images are not worth the test."""
    candidates = [element for element in hidden if element.text.strip() or element.tag == "img" or len(element)]
    if not candidates:
        return hidden
    controlled, alike = _controlled(body), Counter(map(_spelling, set(candidates)))
    folds = {element for element in candidates if _is_fold(element, controlled, alike[_spelling(element)] > 1)}
    return [element for element in hidden if element not in folds]


def _spelling(element: Element) -> tuple[str, str | None]:
    return element.tag, element.attr("class")


def _names(element: Element) -> str:
    return f"{attr(element, 'class')} {attr(element, 'id')} {attr(element, 'data-testid')}".lower()


def _controlled(body: Element) -> set[str]:
    """The ids that some control of the page shows and hides."""
    found: set[str] = set()
    for control in body.select(_CONTROLS):
        if not control.matches("[aria-haspopup]:not([aria-haspopup=false]), [role=combobox]"):
            for name in ("aria-controls", "data-target", "data-bs-target", "href"):
                found.update(attr(control, name).replace("#", "").split())
    return found


def _is_fold(element: Element, controlled: set[str], is_repeated: bool) -> bool:
    if element.attr("role") == "tabpanel" or element.attr("hidden") == "until-found":
        return True
    if "data-cfsrc" in element.attrs:  # A lazy image.
        return True
    if element.tag in ("span", "a", "img", "input", "button") and attr(element, "id") not in controlled:
        return False
    if element.closest(_MENUS):
        return False
    if attr(element, "id") in controlled or _PANEL.search(_names(element)):
        return True
    title = beside(element.previous_siblings)
    return title is not None and _is_title_of(title, element, is_repeated)


def _is_title_of(title: Element, panel: Element, is_repeated: bool) -> bool:
    if title.matches(_TOGGLE) or (title.select_one(_TOGGLE) and not holds(title, _MAX_TITLE)):
        return True
    if (title.tag, panel.tag) == ("dt", "dd") or (title.tag != "p" and title.text.rstrip().endswith(("?", "？"))):
        return True
    # Unnamed folds hold sentences, unlike the menus, forms and status messages that are hidden in the same way.
    is_text = panel.select_one("p") or panel.text.rstrip().endswith((".", "。", "!"))
    if not is_text or holds(title, _MAX_TITLE) or panel.select_one("input, button, textarea"):
        return False
    if title.matches(_CLICKABLE):
        return True
    # A title that would have nothing under it, were the panel left out.
    after = beside(panel.next_siblings)
    is_last = not any(sibling.text.strip() for sibling in panel.next_siblings)
    if not (is_last or (after and _spelling(after) == _spelling(title))) or not title.text.strip():
        return False
    is_heading = title.matches("h2, h3, h4, h5, h6")
    return is_heading or (is_repeated and not title.text.rstrip().endswith((".", "。")))
