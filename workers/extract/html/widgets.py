"""Tabs, folds, admonitions and the small controls of site generators, as plain document structure."""

import re

from turbohtml import Element

from workers.extract.html.anchors import is_permalink
from workers.extract.html.dom import (
    HEADINGS,
    KEPT,
    ElementIndex,
    attr,
    become,
    beside,
    elements,
    make,
    names,
    remove,
    stands_alone,
    words,
)

_TAB_BARS = names(
    "tabbed-labels nav-tabs nav-pills tabs tab-nav tab-list tabs-nav tab-buttons ui-tabs-nav tabs-menu w-tab-menu "
    "et_pb_tabs_controls"
)
_PANELS = (
    "[role=tabpanel], .tabbed-block, .tab-pane, .tab-panel, .tabs-pane, .tabcontent, .vp-code-group > .blocks > div, "
    ".w-tab-pane, .et_pb_tab, .tab-content:not(:has(.tab-pane, .tab-panel, [role=tabpanel]))"
)
_CONTROLS = names(
    "mw-editsection mw-cite-backlink mw-jump-link viewcode-link viewcode-back footnote-backref footnote-back "
    "reversefootnote data-footnote-backref copybutton hideme test-arrow srclink out-of-band bbCodeBlock-expandLink "
    "bbCodeBlock-shrinkLink material-icons material-icons-outlined material-symbols-outlined material-symbols-rounded"
)
_ADMONITIONS = names(
    "admonition admonitionblock theme-admonition callout custom-block markdown-alert starlight-aside book-hint hint "
    "confluence-information-macro notecard note tip warning caution important"
)
_TITLE = (
    ".admonition-title, .custom-block-title, .markdown-alert-title, .starlight-aside__title, .callout-title, "
    "[class*=admonitionHeading], .title"
)
_ICON_CELL = ":scope > table > tbody > tr:first-child > td:first-child:is(.icon, [rowspan='2']:has(> img))"
_TAB_LABELS = names("sd-tab-label tab-label")
_FOOTNOTES = names("footnote footnotes footnote-list")
_SIGNATURES = names("sig")
_SECTION_LISTS = names("summary-list details-list member-list block-list blockList blockListLast")
_CONTENTS = names("toc indexdiv")
_KEPT_LINES = names("whitespace-pre-wrap whitespace-pre-line whitespace-break-spaces")
_TITLE_BARS = names("headertitle")
_FLAT_GRIDS = names("summary-table details-table")
_CLOSED = "div:is([hidden], [x-show], [style*='display:none'], [style*='display: none'])"
_FOLD = re.compile(r"accordion|faq|question|collaps", re.I)


def label_tabs(body: Element, index: ElementIndex) -> None:
    """Move each tab's label to the top of its panel, so that all the panels read in order."""
    for group in dict.fromkeys(field.parent for field in index.tags["input"] if field.attr("type") == "radio"):
        if isinstance(group, Element):
            _label_radio_tabs(group)
    bars = dict.fromkeys(index.roles["tablist"] + index.select(_TAB_BARS))
    if not bars:
        return
    by_id = {attr(element, "id"): element for element in body.select("div[id], section[id]")}
    for bar in reversed(bars):
        if not bar.parent or bar.select_one(_PANELS):
            continue
        tabs = bar.select("[role=tab]") or bar.select("label, button, a") or bar.select("li")
        panels = [_target(tab, by_id) for tab in tabs]
        if not all(panels):
            panels = [*_panels_near(bar)]
        if not tabs or len(tabs) != len(panels):
            continue
        is_tabbed = len(set(panels)) == len(panels)  # Tabs that share a panel only filter it.
        for tab, panel in zip(tabs, panels, strict=True):
            if panel and is_tabbed:
                panel.attrs["role"] = "tabpanel"
                label = words(tab)
                if (twin := beside(panel.previous_siblings)) and twin.matches("[role=tab]") and words(twin) == label:
                    twin.extract()  # The label again, for narrow screens.
                if label and len(panel) and label != words(panel.select_one(HEADINGS)):
                    _add_label(panel, label)
        if not any(panel and bar in panel.ancestors for panel in panels):
            bar.extract()


def _label_radio_tabs(group: Element) -> None:
    """Tabs that need no script: radio buttons with their labels, and then as many panels."""
    labels, panels = elements(group, "label"), elements(group, "label[last()]/following-sibling::*")
    if len(labels) == len(panels) > 1 and all(panel.matches("div, section") for panel in panels):
        for label, panel in zip(labels, panels, strict=True):
            text = words(label.extract())
            is_icon = not any(map(str.isalnum, text))
            _add_label(panel, attr(label, "title") if is_icon else text)


def _add_label(panel: Element, label: str) -> None:
    panel.insert(0, Element("p", None, [make("strong", label)]))


def normalise(index: ElementIndex) -> None:
    remove(index.select(_CONTROLS))
    for signature in index.select(_SIGNATURES, "dt{}"):
        remove(filter(is_permalink, signature.select("a")))
        signature.set_text(words(signature))
        signature.wrap_children(Element("code"))
    for box in index.select(_ADMONITIONS, ":is(div, aside, section){}"):
        _quote(box)
    for note in index.select(_FOOTNOTES, "aside{}"):  # Part of the text, whatever the tag suggests.
        note.tag = "div"
    for heading in index.roles["heading"]:
        level = attr(heading, "aria-level")
        if heading.tag in ("div", "span", "p"):
            heading.tag = f"h{level if level in tuple('123456') else 2}"
    for title in index.select(_TITLE_BARS, "{} > div.title"):  # Doxygen's, which also holds its breadcrumbs.
        title.remove(".ingroups, .mlabels").tag = "h1"
    for label in index.select(_TAB_LABELS, "label{}"):  # These stand before their panels already.
        label.tag = "p"
        label.wrap_children(Element("strong"))
    for button in index.tags["button"]:
        _convert_button(button)
    for sections in index.select(_SECTION_LISTS, "ul{}"):
        for element in (sections, *elements(sections, "li")):
            element.tag = "div"
    for contents in index.select(_CONTENTS, "{0} dl, dl{0}"):
        _list_from_terms(contents)
    for text in index.select(_KEPT_LINES, "{}:not([style])"):
        text.attrs["style"] = "white-space: pre-wrap"
    for grid in index.roles["table"] + index.roles["grid"]:
        _table_from_roles(grid)
    for grid in index.select(_FLAT_GRIDS, "div{}"):
        _table_from_cells(grid)


def _list_from_terms(contents: Element) -> None:
    """DocBook nests its table of contents and its index in definition lists, whose levels Markdown would lose."""
    contents.tag, item = "ul", None
    for part in elements(contents, "dt | dd"):
        if part.tag == "dd" and item:
            part.tag = "div"
            item.append(part)
        else:
            part.tag, item = "li", part


def _table_from_roles(grid: Element) -> None:
    rows = grid.select("[role=row]")
    if grid.tag == "table" or not rows or grid.select_one("table, [role=row] [role=row]"):
        return
    cells = [row.select("[role$=cell], [role$=header]") for row in rows]
    if all(cells):
        _tabulate(grid, cells, "[role$=header]")


def _table_from_cells(grid: Element) -> None:
    """Javadoc lays a run of cells out as a grid, as wide as it has header cells."""
    cells = elements(grid, "div")
    if width := sum(cell.has_class("table-header") for cell in cells):
        _tabulate(grid, [cells[start : start + width] for start in range(0, len(cells), width)], ".table-header")


def _tabulate(grid: Element, rows: list[list[Element]], header: str) -> None:
    grid.clear()
    grid.tag = "table"
    for cells in rows:
        row = Element("tr")
        grid.append(row)
        for cell in cells:
            cell.tag = "th" if cell.matches(header) else "td"
            row.append(cell)


def _target(tab: Element, by_id: dict[str, Element]) -> Element | None:
    for name in ("aria-controls", "data-bs-target", "data-target", "href", "data-tab"):
        target = attr(tab, name).removeprefix("#")
        if target and target in by_id:
            return by_id[target]
    return None


def _panels_near(bar: Element) -> list[Element]:
    """The first run of sibling panels after the bar, or after one of its close wrappers."""
    node = bar
    for _ in range(4):
        after = beside(node.next_siblings)
        panel = after and (after if after.matches(_PANELS) else after.select_one(_PANELS))
        panels = []
        while panel and panel.matches(_PANELS):
            panels.append(panel)
            panel = beside(panel.next_siblings)
        if panels or not isinstance(node.parent, Element):
            return panels
        node = node.parent
    return []


def _quote(box: Element) -> None:
    """An admonition becomes a quotation under a bold title. One with a real heading is a section already."""
    if box.select_one(HEADINGS) or not box.select_one("p, td") or box.closest("blockquote"):
        return
    box.tag = "blockquote"
    if icon := box.select_one(_ICON_CELL):
        _drop_icon(icon)
    title = box.select_one(_TITLE)
    if title and (text := words(title)) and not title.select_one("a[href], code"):
        become(title, "p", text)
        title.wrap_children(Element("strong"))


def _drop_icon(icon: Element) -> None:
    """DocBook and AsciiDoc lay an admonition out as a table of an icon, a title and the text."""
    table = icon.closest("table")
    assert table is not None
    picture = icon.select_one("[title], [alt]") or icon
    cells = [cell for cell in elements(table, "tbody/tr/*") if cell != icon]
    if not cells or cells[0].tag != "th":
        cells.insert(0, make("th", words(icon) or attr(picture, "title") or attr(picture, "alt")))
    cells[0].attrs["class"] = "title"
    for cell in cells:
        cell.tag = "div"
    table.replace_with(*cells)


def _convert_button(button: Element) -> None:
    """Most buttons are controls. Some are a fold's question, a word of a sentence, or a picture's frame."""
    parent = button.parent
    if not isinstance(parent, Element):
        return
    if button.closest(HEADINGS + ", dt, summary, th"):
        keep = bool(button.matches("[aria-expanded]") or stands_alone(button))
    elif button.select_one(f"img, {HEADINGS}") or KEPT in button.attrs:
        keep = True
    elif parent.tag == "p":
        keep = not stands_alone(button)
    else:
        is_fold = button.matches("[aria-expanded]:not([aria-haspopup])") or _FOLD.search(attr(button, "class"))
        panel = beside(button.next_siblings)  # What is still hidden by now is a fold.
        keep = bool(is_fold or (panel and panel.matches(_CLOSED)) or button.text.rstrip().endswith(("?", "？")))
        button.tag = "div"
    if not keep:
        button.extract()
    elif button.tag == "button":
        button.tag = "span"
