"""Code blocks. Whatever the highlighter, each becomes `<pre><code class="language-x">text</code></pre>`."""

import re
from functools import lru_cache
from itertools import chain, islice

from turbohtml import Element, Text

from workers.extract.html.dom import ElementIndex, attr, become, beside, elements, names, remove, stands_alone, words

_GUTTERS = names(
    "linenos lineno linenodiv lnt ln gutter rouge-gutter line-numbers-wrapper line-numbers-rows line-number linenumber "
    "lineNumber line-num hljs-ln-numbers blob-num react-syntax-highlighter-line-number code-line-number "
    "src-line-numbers example-line-numbers source-line-no cm-gutters CodeMirror-gutter-wrapper CodeMirror-gutters "
    "crayon-nums urvanov-syntax-highlighter-nums gl"
)
# Blocks that are written without `pre`, with one element to a line.
_LINED_BLOCKS = names(
    "fragment syntaxhighlighter js-file-line-container cm-content CodeMirror-code crayon-pre enlighter "
    "urvanov-syntax-highlighter-pre react-code-lines"
)
_LINES = names(
    "line token-line code-line cm-line ec-line CodeMirror-line blob-code crayon-line urvanov-syntax-highlighter-line "
    "react-file-line highlight-line"
)
_LINE_SELECTOR = ", ".join(f".{name}" for name in _LINES)
_SIGNATURES = names("member-signature type-signature memproto")
_CONTROLS = names(
    "ttc tooltip twoslash-popup-container copybutton copy-button code-copy clipboard-copy md-clipboard md-code__nav"
)
_DIFFS = names("diff")
_BADGES = names("lang language code-lang code-language language-label example-header")
_BREAKING = ("br", "div", "p", "li", "tr", "button", "pre")
_NUMBERS = re.compile(r"[\d\s.:|]*")
_NAMED = re.compile(
    r"(?:^|[\s;])(?:language-|lang-|highlight-(?:source-|text-)?|mw-highlight-lang-|src-|brush: ?|lang:|"
    r"sourceCode (?!number))([\w+#-]+)"
)
_NAME = re.compile(r"[a-z][\w+#.-]{0,24}", re.A)
_UNNAMED = names(
    "default none plain plaintext text txt auto undefined null nohighlight generic wrapper container line lines block "
    "code content en en-us"
)
_KNOWN = names(
    "bash c clojure console cpp csharp css dart diff dockerfile elixir erlang go graphql groovy haskell html ini java "
    "javascript js json jsx julia kotlin lua makefile matlab nginx ocaml perl php powershell python py r ruby rust "
    "scala sh shell sql swift toml ts tsx typescript xml yaml yml zsh"
)


def normalise(body: Element, index: ElementIndex) -> None:
    for gutter in index.select(_GUTTERS):
        if _NUMBERS.fullmatch(gutter.text) and _is_by_code(gutter):
            gutter.extract()
    _promote(body, index)
    remove(index.select(_CONTROLS, "pre {}"))
    for line in index.select(_DIFFS, "pre .line:is(.add, .remove){}"):  # A style sheet draws these signs.
        line.insert(0, Text("+ " if line.has_class("add") else "- "))
    lined = not index.classes.isdisjoint(_LINES)
    for pre in reversed(body.select("pre")):
        if pre.parent:
            rewrite(pre, lined=lined)
    for badge in index.select(_BADGES):
        block = beside(badge.next_siblings) or beside(badge.previous_siblings)
        if block and block.tag == "pre" and len(words(badge)) < 20:
            badge.extract()


def _is_by_code(gutter: Element) -> bool:
    parent = gutter.parent
    if not isinstance(parent, Element):
        return False
    near = beside(gutter.next_siblings) or beside(gutter.previous_siblings)
    return bool(
        gutter.closest(f"pre, code, {_LINE_SELECTOR}")
        or (near and (near.matches(f"pre, .code, {_LINE_SELECTOR}") or near.select_one(f"pre, {_LINE_SELECTOR}")))
    )


def _promote(body: Element, index: ElementIndex) -> None:
    """Make a `pre` of each block that only a style sheet shows as code."""
    for block in index.select(_LINED_BLOCKS):
        if lines := block.select(_LINE_SELECTOR):
            texts = [line.text.strip("\n") for line in lines if not line.select_one(_LINE_SELECTOR)]
            become(block, "pre", "\n".join(texts))
            if language := block.attr("data-tagsearch-lang"):
                block.attrs["data-lang"] = language
    for block in index.select(_SIGNATURES):
        if block.has_class("memproto"):
            become(block, "pre", " ".join(" ".join(map(words, block.select("td:not(:has(td))"))).split()))
        else:
            block.tag = "pre"
    for block in index.tags["xmp"] + index.tags["listing"] + index.tags["plaintext"]:
        block.tag = "pre"
    for code in body.select("code:is(div > *, figure > *, :only-child):not(pre > *)"):
        if ("\n" in code.text or (len(code) > 1 and code.select_one("br, div"))) and _is_block(code):
            code.wrap(Element("pre"))


def _is_block(code: Element) -> bool:
    parent = code.parent
    if not isinstance(parent, Element) or parent.closest("pre") or not stands_alone(code):
        return False
    if code.select_one("br, div"):
        return parent.tag in ("div", "figure", "p")
    return parent.tag in ("div", "figure") and "\n" in code.text.strip()


def rewrite(pre: Element, *, lined: bool) -> None:
    code = pre.select_one("code")
    if code and code.next_sibling:
        _split_variants(pre, code, lined=lined)
    language = _language(pre, code)
    if lined or next(pre.iter_elements(_BREAKING), None) or pre.select_one("[data-line], [style*=user-select]"):
        _break_lines(pre)
    text = pre.text.replace("\xa0", " ").rstrip()
    text = text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]
    if not text:
        if not pre.select_one("img"):
            pre.extract()
        else:
            pre.tag = "div"
        return
    pre.clear()
    pre.append(Element("code", {"class": f"language-{language}"} if language else None, [Text(text)]))
    if outer := pre.closest("code, td"):
        if outer.tag == "code":
            outer.tag = "div"
        elif stands_alone(pre):
            _drop_number_cell(outer)


def _split_variants(pre: Element, first: Element, *, lined: bool) -> None:
    """One `pre` may hold the same example in several dialects, of which a switch shows one."""
    for other in reversed(elements(first, "following-sibling::code")):
        if _named_by(other, bare=False) and attr(other, "class") != attr(first, "class"):
            pre.insert_after(variant := Element("pre"))
            variant.append(other)
            rewrite(variant, lined=lined)


def _break_lines(pre: Element) -> None:
    """Write out the line ends that the page leaves to `br` and to block layout."""
    pre.remove("button")
    remove(span for span in pre.select("[style*=user-select]") if span.text.strip().isdigit())
    for line_break in pre.select("br"):
        line_break.replace_with(Text("\n"))
    for line in reversed(pre.select(f"div, p, li, tr, pre, [data-line], {_LINE_SELECTOR}")):
        after, text = line.next_sibling, line.text
        if not text and not line.matches(f"li, tr, [data-line], {_LINE_SELECTOR}"):
            continue
        if not text.endswith("\n") and not (isinstance(after, Text) and after.data.startswith("\n")):
            line.append(Text("\n"))


def _drop_number_cell(cell: Element) -> None:
    """Remove an unnamed gutter: the cell of numbers beside the code, in a table of one row."""
    row, table = cell.parent, cell.closest("table")
    if not (table and isinstance(row, Element)) or beside(row.next_siblings) or beside(row.previous_siblings):
        return
    gutter = beside(cell.previous_siblings)
    if gutter and re.fullmatch(r"[\d\s]*", gutter.text) and not table.select_one("th") and len(row.select("td")) == 2:
        gutter.extract()


def _language(pre: Element, code: Element | None) -> str:
    if found := _named_by(code, bare=True) or _named_by(pre, bare=True):
        return found
    if (lang := attr(pre, "lang").lower()) in _KNOWN:
        return lang
    node = pre
    for wrapper in islice(pre.ancestors, 8):
        if not isinstance(wrapper, Element) or wrapper.tag not in ("div", "figure", "td", "tr", "tbody", "table"):
            break
        if found := _named_by(wrapper, bare=wrapper.has_class("highlight")):
            return found
        if next(islice(chain(node.previous_siblings, node.next_siblings), 8, None), None):
            break  # No longer this block's own wrapper.
        node = wrapper
    return ""


def _named_by(element: Element | None, *, bare: bool) -> str:
    if element is None or not element.attrs:
        return ""
    get = element.attr
    if len(element.attrs) < 2 and (hints := get("class")):
        return _name_in(hints[:300], bare)
    declared = get("data-language") or get("data-lang") or get("data-code-language") or get("data-enlighter-language")
    hints = get("data-syntaxhighlighter-params") or get("class") or ""
    return _name_in(f"lang-{declared[:30].lower()}" if declared else hints[:300], bare)


@lru_cache(maxsize=2_048)
def _name_in(hints: str, bare: bool) -> str:
    for name in _NAMED.findall(hints):
        name = name.lower()
        if name not in _UNNAMED and _NAME.fullmatch(name):
            return str(name)
    return next((name for name in hints.lower().split() if name in _KNOWN), "") if bare else ""
