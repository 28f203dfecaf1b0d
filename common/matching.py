"""Finding what a user typed in titles, notes and addresses, however either is spelled."""

import re
import unicodedata
from collections.abc import Callable
from urllib.parse import unquote

import ada_url

_PUNYCODE = re.compile(r"xn--[a-z0-9-]+")
_ACCENT = re.compile("[\u0300-\u036f]")


def unaccented(text: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text))


def fold(text: str) -> str:
    """The text without case and accents."""
    return text.lower() if text.isascii() else unaccented(text).casefold()


def finder(query: str) -> Callable[..., bool]:
    """A test of whether some texts hold, between them, every word of `query`. URLs are compared decoded."""
    words = _decoded(query).split()

    def matches(*texts: str | None) -> bool:
        whole = _decoded(" ".join(filter(None, texts)))
        return all(word in whole for word in words)

    return matches


def _decoded(text: str) -> str:
    return fold(_PUNYCODE.sub(lambda label: ada_url.idna_to_unicode(label[0]), unquote(text)))
