"""Where each page starts in the output. Layout writes a mark there, which is taken out once the text is written."""

import re

MARK = "\ufdd0"  # A noncharacter. `spelled` keeps it out of a PDF's own text.
_IN_TEXT = re.compile(rf"^({MARK}+)(?:\n\n|\Z)|({MARK}+)", re.M)
_IN_HTML = re.compile(rf"<p>{MARK}+</p>|{MARK}")
_BLANK = re.compile(r"\s*")


def without_marks(formats: dict[str, str], pages: int) -> tuple[dict[str, str], list[int]]:
    """The formats, and each page's offset in the Markdown, or in the plain text if there is no Markdown."""
    cleaned, offsets = {}, {}
    for name, written in formats.items():
        if name == "html":
            cleaned[name] = _IN_HTML.sub("", written)
        else:
            cleaned[name], offsets[name] = _located(written, pages)
    return cleaned, offsets.get("markdown") or offsets.get("text", [])


def _located(marked: str, pages: int) -> tuple[str, list[int]]:
    places, removed = [0], 0
    for match in _IN_TEXT.finditer(marked):
        places += [match.start() - removed] * len(match[1] or match[2])
        removed += len(match[0])
    text = _IN_TEXT.sub("", marked)
    offsets = [blank.end() for place in places if (blank := _BLANK.match(text, place))]
    return text, offsets + [len(text)] * (pages - len(offsets))
