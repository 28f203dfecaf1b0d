"""Raised digits. anydoc ignores that they are raised, so 10³ would read as 103: they become superscript characters."""

import re

from workers.extract.office.package import Parts

_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_DIGITS = rb"(?P<digits>(?:[-+0-9, ]|\xe2\x88\x92)++)"  # With the minus sign, in UTF-8.
# Each matches from the mark of raised text to the start of that text.
_RAISED = (
    rb'"superscript"/>(?:<[^<>]*/>)*+</w:rPr>(?:<[^<>]*/>)*+<w:t\b[^<>]*>',  # Word
    rb'"superscript"/>(?:<[^<>]*/>)*+</rPr><t\b[^<>]*>',  # Excel
    rb'baseline="[1-9][^<>]*>(?:<(?!a:t>|/a:r>|/a:p>)[^<>]*>){0,50}+<a:t>',  # PowerPoint
    rb"<sup\b[^<>]*>(?:<[^/<>][^<>]*>)?",  # EPUB
)
# OpenDocument names a style instead.
_RAISED_STYLE = re.compile(rb'style:name="([^"<>]+)"[^<>]*><style:text-properties [^<>]*position="(?:super|[1-9])')
_IN_RTF = re.compile(rb"(\\super\b(?:\\(?!nosupersub|plain|sub)[a-z]++-?\d*+|\s){0,50}+)([-+0-9]++)(?=[}\\])")


def in_parts(parts: Parts) -> Parts:
    """The parts that have raised digits, rewritten."""
    changed = {}
    for name, part in parts.items():
        styles = b"|".join(map(re.escape, _RAISED_STYLE.findall(part)))
        for start in (*_RAISED, rb'<text:span text:style-name="(?:%s)">' % styles) if styles else _RAISED:
            part = re.sub(rb"(%s)%s(?=<)" % (start, _DIGITS), _in_utf8, part)
        if part != parts[name]:
            changed[name] = part
    return changed


def in_rtf(body: bytes) -> bytes:
    return _IN_RTF.sub(_as_escapes, body)


def _in_utf8(match: re.Match[bytes]) -> bytes:
    return match[1] + match["digits"].decode().translate(_SUPERSCRIPTS).encode()


def _as_escapes(match: re.Match[bytes]) -> bytes:
    escapes = b"".join(rb"\u%d " % ord(char) for char in match[2].decode().translate(_SUPERSCRIPTS))
    return rb"%s{\uc0%s}" % (match[1], escapes)
