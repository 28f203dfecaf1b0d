"""MathML that comes without its source, written as TeX."""

import re

from turbohtml import Element

from workers.extract.html.dom import attr, words

_FORMS = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "munder": "{0}_{{{1}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
    "semantics": "{0}",
}
_ACCENTS = {"^": "hat", "ˆ": "hat", "¯": "bar", "‾": "bar", "―": "overline", "→": "vec", "~": "tilde", "˙": "dot"}
_FUNCTIONS = frozenset({"sin", "cos", "tan", "log", "ln", "exp", "lim", "min", "max", "det", "sup", "inf"})
_SYMBOLS = str.maketrans(
    {"−": "-", "\\": r"\backslash ", "∑": r"\sum ", "∏": r"\prod ", "∫": r"\int ", "∞": r"\infty ", "±": r"\pm "}
    | {"×": r"\times ", "⋅": r"\cdot ", "≤": r"\le ", "≥": r"\ge ", "≠": r"\ne "}
    | {sign: "\\" + sign for sign in "{}%#&$_"}
    | dict.fromkeys("\u2061\u2062\u2063\u2064", "")
)
_ATOM = re.compile(r".|\\\w+ ?|\d+")
_DEPTH = 100


def to_tex(element: Element, depth: int = 0) -> str:
    tag = element.tag
    children = [child for child in element.children if isinstance(child, Element)]
    if not children or depth > _DEPTH:
        text = words(element).translate(_SYMBOLS)
        if text in _FUNCTIONS:
            return f"\\{text} "
        return (
            f"\\text{{{text}}}" if text and (tag == "mtext" or (tag == "mi" and text.isalpha() and text[1:])) else text
        )
    parts = [to_tex(child, depth + 1) for child in children]
    if tag == "mover" and (accent := _ACCENTS.get(words(children[-1]))):
        return f"\\{accent}{{{parts[0]}}}"
    if form := _FORMS.get(tag):
        if form.startswith(("{0}^", "{0}_")) and not _ATOM.fullmatch(parts[0]):
            parts[0] = f"{{{parts[0]}}}"
        return form.format(*parts, "", "")
    match tag:
        case "msqrt":
            return f"\\sqrt{{{''.join(parts)}}}"
        case "mtable":
            return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
        case "mtr":
            return " & ".join(parts)
        case "mfenced":
            opening, closing = attr(element, "open") or "(", attr(element, "close") or ")"
            return opening.translate(_SYMBOLS) + ",".join(parts) + closing.translate(_SYMBOLS)
    return "".join(parts)
