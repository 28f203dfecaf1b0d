"""What a reader of the page gets to see, at once or with a click."""

import re

from turbohtml import Comment, Element

from workers.extract.html.dom import HEADINGS, KEPT, Classes, attr, beside, names, strings, words

MACHINERY = (
    "script, style, template, noscript, noframes, noembed, title, link, meta, svg, canvas, iframe, object, embed, "
    "video, audio, map, select, datalist, textarea, rp"
)
DIALOGS = "dialog, [role$=dialog], [aria-modal=true]"
_CONSENT_IDS = names(
    "onetrust-consent-sdk onetrust-banner-sdk CybotCookiebotDialog cookie-law-info-bar cookie-notice didomi-host "
    "usercentrics-root qc-cmp2-container truste-consent-track cmplz-cookiebanner-container moove_gdpr_cookie_info_bar "
    "cookie-banner cookie-consent cookieConsent"
)
_DIALOG_CLASSES = names(
    "cc-window cky-consent-container cky-modal cli-modal osano-cm-window fc-consent-root cookie-banner cookie-consent"
)
_HIDDEN_CLASSES = names("hidden d-none is-hidden")
_SPOKEN_CLASSES = names(
    "sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only show-for-sr element-invisible"
)
_HIDDEN_STYLE = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse))", re.I)
_SHOWN_WHEN_WIDE = re.compile(r":(?:block|flex|grid|inline|table|contents)|\bd-\w\w-(?!none)")
_PANEL = re.compile(
    r"(?<![a-z])tabs?(?![a-z])|tab-?(?:pane|content|item)|accordion|collaps|faq|answer|spoiler|toggle|expand|read-?more"
)
_TOGGLE = "[aria-expanded], [aria-controls], [data-toggle=collapse], [data-bs-toggle=collapse], summary"
_SWAP = re.compile(r"""\$R([CS])\(\s*["']([^"']+)["']\s*,\s*["']([^"']+)["']""")


def reveal(body: Element, *, rendered: bool) -> None:
    """Put in place the content that a page carries in templates, streamed blocks and `noscript`."""
    if templates := body.select("template"):
        _place_streamed(body, templates)
        for template in reversed(templates):
            if "shadowrootmode" in template.attrs:
                _flatten_shadow(template)
    for noscript in body.select("noscript"):
        if not rendered and noscript.select_one(f"p, article, table, li, {HEADINGS}") and _is_fallback(noscript, body):
            noscript.tag = "div"
            break


def remove_machinery(body: Element) -> None:
    for noscript in body.select("noscript"):
        image = noscript.select_one("img[src]")
        if image and attr(image, "alt") and not _has_lazy_twin(noscript, image):
            noscript.insert_before(image)
    for embedded in body.select("object"):  # A document or a drawing that is embedded shows its fallback.
        if embedded.select_one("img, p"):
            embedded.tag = "span"
    body.remove(MACHINERY)


def remove_hidden(body: Element, classes: Classes) -> None:
    dialogs = classes.select(_DIALOG_CLASSES)
    hidden = [
        element for element in classes.select(_HIDDEN_CLASSES) if not _SHOWN_WHEN_WIDE.search(attr(element, "class"))
    ]
    for element in body.select(f"[hidden], [style*=none i], [style*=visibility i], {DIALOGS}"):
        if element.matches(DIALOGS):
            dialogs.append(element)
        elif "hidden" in element.attrs or _HIDDEN_STYLE.search(attr(element, "style")):
            hidden.append(element)
    if consent := _CONSENT_IDS.intersection(strings(body, "./*/@id | ./*/*/@id")):
        dialogs += body.select(",".join(f"#{name}" for name in consent))
    if hidden:
        controlled = _controlled(body)
        hidden = [element for element in hidden if not _opens(element, controlled)]
    unseen = dialogs + hidden + classes.select(_SPOKEN_CLASSES, "{}:not(h1)")
    total = 0
    for element in unseen:
        if KEPT in element.attrs:
            continue
        if len(element) and element.select_one("main, h1, article, [role=main]"):
            # Some pages hide everything until their scripts have run.
            total = total or len(words(body))
            if len(words(element)) > total * (0.9 if element.matches(DIALOGS) else 0.5):
                continue
        element.extract()


def _controlled(body: Element) -> set[str]:
    """The ids that some control of the page shows and hides."""
    found: set[str] = set()
    for control in body.select("[aria-controls], [data-toggle=collapse], [data-bs-toggle=collapse]"):
        if not control.matches("[aria-haspopup]:not([aria-haspopup=false]), [role=combobox]"):
            for name in ("aria-controls", "data-target", "data-bs-target", "href"):
                found.update(attr(control, name).replace("#", "").split())
    return found


def _opens(element: Element, controlled: set[str]) -> bool:
    """Whether a hidden element is a tab or a fold of the content."""
    if element.attr("role") == "tabpanel" or element.attr("hidden") == "until-found":
        return True
    if element.tag in ("span", "a", "img", "input", "button") and attr(element, "id") not in controlled:
        return False
    if element.closest("nav, header, footer, [role=menu], [role=navigation], [role=listbox], [role=tooltip]"):
        return False
    if attr(element, "id") in controlled or _PANEL.search(f"{attr(element, 'class')} {attr(element, 'id')}".lower()):
        return True
    before = beside(element.previous_siblings)
    return bool(
        before
        and (
            before.matches(_TOGGLE)
            or (before.matches(f"dt, button, {HEADINGS}") and before.select_one(_TOGGLE))
            or (before.tag == "dt" and element.tag == "dd")
            or (not before.matches("p") and before.text.rstrip().endswith(("?", "？")))
        )
    )


def _has_lazy_twin(noscript: Element, image: Element) -> bool:
    for twin in (beside(noscript.previous_siblings), beside(noscript.next_siblings)):
        twin = twin and (twin if twin.tag == "img" else twin.select_one("img"))
        if twin and attr(twin, "alt") == attr(image, "alt"):
            if attr(twin, "src").startswith("data:") or not attr(twin, "src"):
                twin.attrs["src"] = attr(image, "src")
            return True
    return False


def _is_fallback(noscript: Element, body: Element) -> bool:
    """Whether `noscript` holds the page for readers without scripts, as forums serve it, and not just a plea."""
    text = words(noscript)
    if len(text) < 200 or (len(text) < 1_000 and "javascript" in text.lower() and not noscript.select_one("article")):
        return False
    outside = strings(body, ".//text()[not(ancestor::noscript or parent::script or parent::style or ancestor::a)]")
    return len(text) > sum(len(piece.strip()) for piece in outside)


def _place_streamed(body: Element, templates: list[Element]) -> None:
    """Do what React's inline scripts do: swap each placeholder for the hidden block that was streamed later."""
    slots = {name: template for template in templates if ":" in (name := attr(template, "id"))}
    if not slots:
        return
    blocks = {attr(block, "id"): block for block in body.select("[id*=':']:not(template)")}
    pairs = {name.replace("B:", "S:").replace("P:", "S:"): name for name in slots}
    for script in body.select("script:not([src])"):
        for kind, first, second in _SWAP.findall(script.text):
            pairs.update({second: first} if kind == "C" else {first: second})
    for source, target in pairs.items():
        block, slot = blocks.get(source), slots.get(target)
        if not block or not slot or not slot.parent or not block.closest("[hidden]") or block in slot.ancestors:
            continue
        opening = slot.previous_sibling
        if "B:" in target:
            _remove_placeholder(slot, bounded=isinstance(opening, Comment))
        if slot.parent and block.parent:
            slot.replace_with(*block.children)
            block.extract()


def _remove_placeholder(slot: Element, *, bounded: bool) -> None:
    depth = 0
    while node := slot.next_sibling:
        if isinstance(node, Comment):
            depth += node.data.startswith("$") - (node.data == "/$")
        if depth < 0 or (isinstance(node, Element) and "hidden" in node.attrs):
            return
        node.extract()
        if not bounded and isinstance(node, Element):
            return


def _flatten_shadow(template: Element) -> None:
    host = template.parent
    if not isinstance(host, Element) or not len(template):
        return
    light: dict[str, list[Element]] = {}
    for child in host.children:
        if child != template:
            light.setdefault(attr(child, "slot") if isinstance(child, Element) else "", []).append(child)  # type: ignore[arg-type]
    for slot in template.select("slot"):
        if assigned := light.pop(attr(slot, "name"), None):
            slot.replace_with(*assigned)
    template.replace_with(*template[0].children)
