"""Parts of a page that only a browser would fill in: tables and boxes that scripts write, and frames."""

import re
from itertools import islice

from turbohtml import Element

from workers.extract.html.dom import attr, words

WAITING = re.compile(
    r"\W*(?:loading|please wait|one moment|initiali[sz]ing|fetching|cargando|chargement|carregando|caricamento|"
    r"wird geladen|laden|lade|загрузка|読み込み中|加载中|로딩)\b(?:[\w ,]{0,30}(?:\.\.\.|…)|\W*(?:please wait\W*)?)",
    re.I,
)

_HIDDEN = "[hidden], [aria-hidden=true], .hidden, .d-none, [style*='display:none'], [style*='display: none']"
_CONTROLS = "form, button, a, label"
_EXTRA = re.compile(
    r"(?<![a-z])ads?(?![a-z])|advert|banner|sponsor|widget|sidebar|comment|related|recommend|modal|popup|search|cart|more",
    re.I,
)
# Scripts are long, and a search skips ahead quickly only if each alternative starts with a fixed character.
_REQUESTS = re.compile(
    r"fetch\((?<!\w.{6})|XMLHttpRequest|\$\.(?:get|getJSON|ajax)\(|\.load\(\s*['\"]|axios\b(?<!\w.{5})"
)
_REDIRECTS = re.compile(r"location(?<!\w.{8})(?:(?:\.href)?\s*=[^=]|\.(?:replace|assign)\s*\()")
_NOT_TEXT = re.compile(r"embed|player|video|maps?\b|captcha|plugins?/|widget|\.(?:pdf|mp[34]|svg)\b", re.I)
_SMALLEST_FRAME = {"width": 400, "height": 200}  # Pixels. Adverts and buttons are smaller.


def is_empty_table(table: Element) -> bool:
    """It has headings or an id, and at most a "Loading…" cell."""
    cells = list(islice(table.iter_elements(("td",)), 2))
    if len(cells) > 1 or (cells and not WAITING.fullmatch(words(cells[0]))):
        return False
    is_prepared = cells or table.attr("id") or table.select_one("th, tbody[id]")
    return bool(is_prepared) and len(table.select("tr:has(th)")) <= 1 and is_in_view(table)


def has_waiting_box(content: Element, scripts: list[Element]) -> bool:
    """A box says that it is loading, or is empty and named by a script that makes requests."""
    texts = [script.text for script in scripts]
    for box in content.iter_elements(("div", "section", "p", "span", "ul", "ol")):
        if len(box) > 3:
            continue
        if text := box.text.strip():
            is_waiting = len(text) < 60 and bool(WAITING.fullmatch(text))
        else:
            name = attr(box, "id")
            is_waiting = bool(name) and not box.select_one("*") and any(_fills(script, name) for script in texts)
        if is_waiting and is_in_view(box):
            return True
    return False


def _fills(script: str, box_id: str) -> bool:
    if box_id not in script or not _REQUESTS.search(script):
        return False
    name = re.escape(box_id)
    return bool(re.search(rf"""["'#]{name}["' ]|\b{name}\.(?:inner|append|text)""", script))


def may_hold_text(frame: Element) -> bool:
    address = attr(frame, "src")
    if not frame.attr("srcdoc") and (not address or address.startswith(("about:", "javascript:"))):
        return False
    if _NOT_TEXT.search(address) or "allowfullscreen" in frame.attrs:
        return False
    sizes = ((attr(frame, name).removesuffix("px"), least) for name, least in _SMALLEST_FRAME.items())
    return not any(size.isdecimal() and int(size[:9]) < least for size, least in sizes) and is_in_view(frame)


def redirects(scripts: list[Element]) -> bool:
    return any(_REDIRECTS.search(script.text) for script in scripts)


def is_in_view(element: Element) -> bool:
    """It is shown, and is no part of a control, an advert or the like."""
    if element.closest(f"{_HIDDEN}, {_CONTROLS}, template, noscript"):
        return False
    near = [element, *(ancestor for ancestor in list(element.ancestors)[:2] if isinstance(ancestor, Element))]
    return not any(_EXTRA.search(f"{attr(box, 'id')} {attr(box, 'class')}") for box in near if box.tag != "body")
