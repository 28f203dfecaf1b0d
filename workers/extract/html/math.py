"""Formulas. Whatever the typesetter, each becomes a `math` element whose text is TeX between dollar signs."""

import re

from turbohtml import Document, Element, Namespace, Node, Text

from workers.extract.html.dom import ElementIndex, attr, elements, make, names, words
from workers.extract.html.mathml import to_tex

_WRAPPERS = (
    ".katex-display, .katex, mjx-container, .mwe-math-element, .MathJax_Display, .MathJax, .MathJax_CHTML, .MathJax_SVG"
)
_DISPLAYED = "[display=block], [display=true], .katex-display, .MathJax_Display, .display, .math-display, div"
_TYPESET = ".MathJax_Preview, .MathJax, .MathJax_Display, .MathJax_SVG, .MathJax_SVG_Display, .MathJax_CHTML"
_SOURCES = names("math arithmatex math-container js-inline-math js-display-math mathjax-latex math-tex")
_IMAGES = names(
    "math latex tex formulaInl formulaDsp mwe-math-fallback-image-inline mwe-math-fallback-image-display "
    "ql-img-inline-formula ql-img-displayed-equation equation_image texrender"
)
# A formula holds no opener of its own kind, so an unclosed one costs a scan only as far as the next.
_BRACKETED = r"\$\$(?P<a>[^$]+)\$\$|\\\[(?P<b>(?:[^\\]|\\[^][])++)\\\]|\\\((?P<c>(?:[^\\]|\\[^()])++)\\\)"
_DELIMITED = re.compile(_BRACKETED)
_DOLLARED = re.compile(_BRACKETED + r"|(?<![\w\\$])\$(?P<d>[^\s$](?:[^$]*[^\s$\\])?)\$(?!\d)")
_SINGLE_DOLLAR = re.compile(r"""["']\$["']""")
_COMMENT = re.compile(r"(?<!\\)%.*\n")
_LIVE = re.compile(r"<(?=[a-zA-Z/!?])|\](?=\()")


def read_scripts(tree: Document) -> re.Pattern[str] | None:
    """Convert formulas kept in scripts. If the page typesets its own text, give the pattern of a formula there."""
    formulas = tree.select("script[type^='math/tex']")
    for script in formulas:
        script.replace_with(_formula(script.text, displayed="display" in attr(script, "type")))
    if formulas:
        tree.remove(_TYPESET)
    if not (tree.select("script[src*=mathjax i]") or tree.select("script[src*=katex i]")):
        return None
    scripts, dollars = tree.select("script"), False
    for script in scripts:
        text = script.text + attr(script, "onload")
        dollars = dollars or (("inlineMath" in text or "delimiters" in text) and bool(_SINGLE_DOLLAR.search(text)))
    return _DOLLARED if dollars else _DELIMITED


def normalise(body: Element, index: ElementIndex, delimiters: re.Pattern[str] | None) -> None:
    for math in reversed(index.tags["math"]):
        if math.namespace is Namespace.MATHML:  # Ours are plain elements.
            _convert_mathml(math)
    for image in index.select(_IMAGES, "img{0}, {0} > img, div{0} > p > img"):
        if tex := attr(image, "alt").removeprefix("LaTeX:").strip():
            displayed = bool(image.closest("div.math, .formulaDsp, .ql-img-displayed-equation"))
            image.replace_with(_formula(_undelimited(tex), displayed=displayed))
    for source in index.select(_SOURCES):
        if source.select_one("math, img, p") or source.closest("pre"):
            continue
        label = words(source.select_one(".eqno"))
        tex = source.remove(".eqno").text.strip()
        inner = _undelimited(tex)
        if inner != tex or tex.startswith("\\begin") or source.matches(".math-inline, .math-display"):
            displayed = tex.startswith(("$$", "\\[", "\\begin")) or source.matches(_DISPLAYED)
            source.clear()
            source.tag = "span"
            source.append(_formula(inner + (f" \\tag{{{label.strip('()¶# ')}}}" if label else ""), displayed=displayed))
    if delimiters:
        for parent in elements(body, r".//*[text()[contains(., '$') or contains(., '\')]]"):
            if not parent.closest("pre, code, math, kbd, samp"):
                _convert_text(parent, delimiters)


def _convert_mathml(math: Element) -> None:
    annotation = math.select_one("annotation[encoding*=tex i]")
    tex = annotation.text if annotation else attr(math, "alttext") or to_tex(math)
    outer, displayed = math, math.matches(_DISPLAYED)
    while isinstance(outer.parent, Element) and (wrapper := outer.parent.closest(_WRAPPERS)):
        outer, displayed = wrapper, displayed or wrapper.matches(_DISPLAYED)
    if outer.parent:
        tex = tex.strip()
        if tex.startswith("{\\displaystyle ") and tex.endswith("}"):
            tex = tex[15:-1]
        outer.replace_with(_formula(tex, displayed=displayed))


def _convert_text(parent: Element, delimiters: re.Pattern[str]) -> None:
    for node in parent.children:
        if isinstance(node, Text):
            text, end = node.data, 0
            pieces: list[Node] = []
            for match in delimiters.finditer(text):
                group = match.lastgroup or "a"
                pieces += [Text(text[end : match.start()]), _formula(match[group], displayed=group in "ab")]
                end = match.end()
            if pieces:
                node.replace_with(*pieces, Text(text[end:]))


def _undelimited(tex: str) -> str:
    for opening, closing in (("$$", "$$"), ("\\[", "\\]"), ("\\(", "\\)"), ("$`", "`$"), ("$", "$")):
        if tex.startswith(opening) and tex.endswith(closing):
            return tex[len(opening) : -len(closing)]
    return tex


def _formula(tex: str, *, displayed: bool) -> Element:
    # TeX ignores spaces, and a space keeps `<b` and `](` from meaning anything to a Markdown reader.
    tex = _LIVE.sub(r"\g<0> ", " ".join(_COMMENT.sub(" ", tex).split()))
    if not tex:
        return Element("span")
    math = make("math", f"$${tex}$$" if displayed else f"${tex}$")
    return Element("p", None, [math]) if displayed else math
