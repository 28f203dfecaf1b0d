"""What a reader of the page gets to see, at once or with a click."""

import copy
import re

from turbohtml import Comment, Document, Element, Node, Text, parse_fragment

from workers.extract.html.dom import HEADINGS, KEPT, Survey, attr, beside, body_of, names, strings, words

_MACHINERY = (
    *("script", "style", "template", "noscript", "noframes", "noembed", "title", "link", "meta", "svg", "canvas"),
    *("iframe", "object", "embed", "video", "audio", "map", "select", "datalist", "textarea", "rp"),
)
DIALOGS = "dialog, [role$=dialog]"
_CONSENT_IDS = names(
    "onetrust-consent-sdk onetrust-banner-sdk CybotCookiebotDialog cookie-law-info-bar cookie-notice didomi-host "
    "usercentrics-root qc-cmp2-container truste-consent-track cmplz-cookiebanner-container moove_gdpr_cookie_info_bar "
    "cookie-banner cookie-consent cookieConsent iubenda-cs-banner BorlabsCookieBox klaro cc-main cmpbox ccc "
    "hs-eu-cookie-confirmation shopify-pc__banner termly-code-snippet-support cookiescript_injected tarteaucitronRoot"
)
_DIALOG_CLASSES = names(
    "cc-window cky-consent-container cky-modal cli-modal osano-cm-window fc-consent-root cookie-banner cookie-consent "
    "klaro eu-cookie-compliance-banner govuk-cookie-banner iubenda-cs-container sqs-cookie-banner-v2 cookie-notice"
)
_HIDDEN_CLASSES = names("hidden d-none is-hidden")
_SPOKEN_CLASSES = names(
    "sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only show-for-sr element-invisible"
)
_HIDDEN_STYLE = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_SHOWN_WHEN_WIDE = re.compile(r":(?:block|flex|grid|inline|table|contents)|\bd-\w\w-(?!none)")
_PANEL = re.compile(
    r"(?<![a-z])tabs?(?![a-z])|tab-?(?:pane|content|item)|accordion|collaps|faq|answer|spoiler|toggle|expand|read-?more"
)
_TOGGLE = "[aria-expanded], [aria-controls], [data-toggle=collapse], [data-bs-toggle=collapse], summary"
_SWAP = re.compile(r"""\$R([CS])\(\s*["']([^"']+)["']\s*,\s*["']([^"']+)["']""")


def reveal(tree: Document, *, rendered: bool) -> None:
    """Put in place the content that a page carries in templates, streamed blocks and `noscript`."""
    templates, noscripts, body = tree.select("template"), tree.select("noscript"), body_of(tree)
    if templates:
        _place_streamed(body, templates)
        for template in reversed(templates):
            if "shadowrootmode" in template.attrs:
                _flatten_shadow(template)
    if noscripts and not rendered:
        longest = max(noscripts, key=lambda noscript: len(noscript.text))
        if len(longest.text) > 300 and _is_fallback(fallback := parse_fragment(longest.text), body):
            longest.replace_with(fallback)


def remove_machinery(body: Element) -> None:
    for element in list(body.iter_elements(_MACHINERY)):
        tag = element.tag
        if tag == "noscript" and "<img" in element.text and "alt=" in element.text:
            _restore_image(element)
        if tag == "object" and element.select_one("img, p"):  # An embedded file shows its fallback.
            element.tag = "span"
        elif tag == "svg" and (label := element.attr("aria-label")) and _is_cell_value(element):
            element.replace_with(Text(label))
        else:
            element.extract()


def remove_hidden(body: Element, survey: Survey) -> None:
    dialogs = survey.tags["dialog"] + survey.roles["dialog"] + survey.roles["alertdialog"]
    dialogs += survey.select(_DIALOG_CLASSES)
    if consent := _CONSENT_IDS.intersection(strings(body, "./*/@id") + strings(body, "./*/*/@id")):
        dialogs += body.select(",".join(f"#{name}" for name in consent))
    hidden = [
        element
        for element in body.select("[hidden], [style*=none i], [style*=hidden i]")
        if "hidden" in element.attrs or _HIDDEN_STYLE.search(attr(element, "style"))
    ]
    hidden += [box for box in survey.select(_HIDDEN_CLASSES) if not _SHOWN_WHEN_WIDE.search(attr(box, "class"))]
    if hidden:
        controlled = _controlled(body)
        hidden = [element for element in hidden if not _opens(element, controlled)]
    spoken = [element for element in survey.select(_SPOKEN_CLASSES, "{}:not(h1)") if not _is_cell_value(element)]
    page_length = 0
    for element in dialogs + hidden + spoken:
        if KEPT in element.attrs:
            continue
        # Some pages hide their whole content until their scripts have run, or show it in a dialog.
        if element.select_one("main, h1, article, [role=main]"):
            page_length = page_length or len(words(body)) or 1
            share = len(words(element)) / page_length
            has_title = len(survey.tags["h1"]) == 1 and element.select_one("h1")
            if share > (0.9 if element.matches(DIALOGS) else 0.1 if has_title else 0.5):
                continue
        element.extract()


def _is_cell_value(label: Element) -> bool:
    """Whether the label of an icon, such as a tick, is all that its table cell says."""
    cell = label.closest("td")
    return cell is not None and not label.closest("a, button") and cell.text.strip() == label.text.strip()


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
    if "data-cfsrc" in element.attrs:  # A lazy image.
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
            or (before.tag == "button" and element.select_one("p") and not element.select_one("input, button"))
            or (not before.matches("p") and before.text.rstrip().endswith(("?", "？")))
        )
    )


def _restore_image(noscript: Element) -> None:
    """A lazy image often has its real address only in a `noscript` beside it."""
    image = parse_fragment(noscript.text).select_one("img[src]")
    if not image or not attr(image, "alt"):
        return
    for twin in (beside(noscript.previous_siblings), beside(noscript.next_siblings)):
        twin = twin and (twin if twin.tag == "img" else twin.select_one("img"))
        if twin and attr(twin, "alt") == attr(image, "alt"):
            if attr(twin, "src").startswith("data:") or not attr(twin, "src"):
                twin.attrs["src"] = attr(image, "src")
            return
    noscript.insert_before(image)


def _is_fallback(fallback: Element, body: Element) -> bool:
    """Whether `noscript` holds the page for readers without scripts, as forums serve it, and not just a plea."""
    text = words(fallback.remove("style, script, iframe"))
    if len(text) < 200 or (len(text) < 600 and "javascript" in text.lower() and not fallback.select_one("article")):
        return False
    return len(text) > len(words(copy.deepcopy(body).remove("noscript, script, style, template, svg, a")))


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
    light: dict[str, list[Node]] = {}
    for child in host.children:
        if child != template:
            light.setdefault(attr(child, "slot") if isinstance(child, Element) else "", []).append(child)
    for slot in template.select("slot"):
        if assigned := light.pop(attr(slot, "name"), None):
            slot.replace_with(*assigned)
    template.replace_with(*template[0].children)
