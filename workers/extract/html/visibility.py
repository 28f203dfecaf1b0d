"""What a reader of the page gets to see, at once or with a click."""

import copy
import re

from turbohtml import Comment, Document, Element, Node, Text, parse_fragment

from workers.extract.html import icons, media
from workers.extract.html.dom import KEPT, ElementIndex, attr, beside, body_of, names, strings, words
from workers.extract.html.folds import without_folds
from workers.extract.html.styles import StyleSheet, hides

_EMBEDS = ("iframe", "object", "embed", "video", "audio")
_NON_TEXT = (
    *("script", "style", "template", "noscript", "noframes", "noembed", "title", "link", "meta", "svg", "canvas"),
    *("map", "datalist", "rp", *_EMBEDS),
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
_SCREEN_READER_CLASSES = names(
    "sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only show-for-sr element-invisible"
)
_SHOWN_WHEN_WIDE = re.compile(r":(?:block|flex|grid|inline|table|contents)|\bd-\w\w-(?!none)")
_MASKED = "/cdn-cgi/l/email-protection#"
_SWAP = re.compile(r"""\$R([CS])\(\s*["']([^"']+)["']\s*,\s*["']([^"']+)["']""")


def reveal(tree: Document, *, rendered: bool) -> None:
    """Do what a page's scripts would: put in place what it carries in templates, `noscript` and masked text."""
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
    for masked in tree.select(f"a[href^='{_MASKED}']") + tree.select("[data-cfemail]"):
        _unmask(masked)


def _unmask(element: Element) -> None:
    """Cloudflare hides whatever looks like an email address, `name@1.2` included, by XOR with its first byte."""
    code = element.attr("data-cfemail")
    try:
        key, *masked = bytes.fromhex(code or attr(element, "href").partition(_MASKED)[2])
    except ValueError:
        return
    text = bytes(byte ^ key for byte in masked).decode(errors="replace")
    if code:
        element.replace_with(Text(text))
    else:
        element.attrs["href"] = f"mailto:{text}"


def remove_non_text(body: Element) -> None:
    """Remove scripts, drawings and embeds. Lazy images, players and icons in table cells leave what they stand for."""
    for element in list(body.iter_elements(_NON_TEXT)):
        tag = element.tag
        if tag == "noscript" and "<img" in (markup := element.text) and "alt=" in markup:
            _restore_image(element)
        if tag == "object" and element.select_one("img, p"):  # An embedded file shows its fallback.
            element.tag = "span"
        elif tag == "svg" and _is_cell_value(element) and (label := icons.label(element)):
            element.replace_with(Text(label))
        elif tag not in _EMBEDS or not media.mark_player(element):
            element.extract()


def label_icon_fonts(index: ElementIndex) -> None:
    for icon in index.select(icons.FONT_CLASSES, "td {}:empty"):
        if _is_cell_value(icon) and (label := icons.label(icon)):
            icon.replace_with(Text(label))


def remove_hidden(body: Element, index: ElementIndex, sheet: StyleSheet) -> None:
    dialogs = index.tags["dialog"] + index.roles["dialog"] + index.roles["alertdialog"]
    dialogs += index.select(_DIALOG_CLASSES)
    if consent := _CONSENT_IDS.intersection(strings(body, "./*/@id") + strings(body, "./*/*/@id")):
        dialogs += body.select(",".join(f"#{name}" for name in consent))
    hidden = body.select("[hidden]") + [element for element, style in index.styles if hides(style)]
    hidden += [box for box in index.select(_HIDDEN_CLASSES) if not _SHOWN_WHEN_WIDE.search(attr(box, "class"))]
    hidden += [box for box in sheet.hidden(body, index) if box.tag != "h1"]
    if hidden:
        hidden = without_folds(body, hidden)
    labels = [element for element in index.select(_SCREEN_READER_CLASSES, "{}:not(h1)") if not _is_cell_value(element)]
    page_length = 0
    for element in dialogs + hidden + labels:
        if KEPT in element.attrs:
            continue
        # Some pages hide their whole content until their scripts have run, or show it in a dialog.
        if element.select_one("main, h1, article, [role=main]"):
            page_length = page_length or len(words(body)) or 1
            share = len(words(element)) / page_length
            has_title = len(index.tags["h1"]) == 1 and element.select_one("h1")
            if share > (0.9 if element.matches(DIALOGS) else 0.1 if has_title else 0.5):
                continue
        element.extract()


def _is_cell_value(label: Element) -> bool:
    """Whether the label of an icon, such as a tick, is all that its table cell says."""
    cell = label.closest("td")
    return cell is not None and not label.closest("a, button") and cell.text.strip() == label.text.strip()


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
    """Whether `noscript` holds the page for readers without scripts, as forums serve it, and is no mere notice."""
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
