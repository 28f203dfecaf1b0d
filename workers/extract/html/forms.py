"""Form fields. What is filled in or ticked becomes text, and empty fields go."""

import re

from turbohtml import Element, Text

from workers.extract.html.dom import ElementIndex, attr, become, beside, make, words

_UNSHOWN_TYPES = frozenset({"password", "hidden", "submit", "reset", "button", "image", "file", "range", "color"})
# A "show password" switch turns a password field into a text field.
_SECRET = re.compile(r"passw|passphrase|pwd|one-time-code|cc-(?:number|csc)", re.I)


def normalise(index: ElementIndex) -> None:
    boxes = []
    for field in index.tags["input"]:
        kind = attr(field, "type").strip().lower()
        if kind in ("checkbox", "radio"):
            boxes.append(field)
        else:
            _replace(field, "" if kind in _UNSHOWN_TYPES else attr(field, "value"))
    for menu in index.tags["select"]:
        _replace(menu, ", ".join(map(words, menu.select("option[selected]:not([disabled], [value=''])"))))
    for area in index.tags["textarea"]:
        text = area.text.strip()
        if "\n" in text and not _is_secret(area):
            become(area, "pre", area.text)
        else:
            _replace(area, text)
    filled_forms = {box.closest("form, fieldset") for box in boxes if "checked" in box.attrs} - {None}
    for box in boxes:
        _place_box(box, is_filled=box.closest("form, fieldset") in filled_forms)


def _is_secret(field: Element) -> bool:
    return any(_SECRET.search(attr(field, name)) for name in ("name", "id", "autocomplete"))


def _replace(field: Element, value: str) -> None:
    if value.strip() and field.parent and not _is_secret(field):
        field.replace_with(Text(f" {value} "))
    else:
        field.extract()


def _place_box(box: Element, *, is_filled: bool) -> None:
    """Keep the state of a task or a choice. Other boxes only switch menus and tabs, through a style sheet."""
    holder = box.closest("li, td, p, label")
    after = beside(box.next_siblings)
    is_switch = after is not None and after.tag == "label" and "disabled" not in box.attrs
    is_task = holder is not None and not is_switch and (holder.tag != "label" or holder.closest("li, td") is not None)
    is_ticked = "checked" in box.attrs
    if box.parent and (is_filled or (is_task and (is_ticked or "disabled" in box.attrs or not box.closest("form")))):
        box.replace_with(make("check-box", "[x]" if is_ticked else "[ ]"), Text(" "))
    else:
        box.extract()
