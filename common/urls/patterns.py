"""The `include` and `exclude` patterns of a crawl.

URLs are stored percent-encoded, with punycode hosts, and users type patterns either way. So both sides are decoded and
put in Unicode's NFC form before they are compared.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import ada_url
import re2

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True
_OPTIONS.max_mem = 64 << 20
_WHOLE_URL = re.compile(r"(?:re:\^?)?https?\??:|re:\(\?url\)")
_ORIGIN = re.compile(r"^https?://[^/]*")
_PUNYCODE = re.compile(r"xn--[a-z0-9-]+")
# The percent-encoding of one character in UTF-8, or of one stray byte.
_ESCAPE = re.compile(r"%[cd][0-9a-f]%[89ab][0-9a-f]|%[ef][0-9a-f](?:%[89ab][0-9a-f]){2,3}|%[0-9a-f]{2}", re.I)
# Decoding these would change a URL's structure. Control characters and bytes that are not UTF-8 stay encoded too.
_STAYS_ENCODED = re.compile(r"[/?#&=+%\x00-\x1f\x7f\ufffd]")
# Signs that a regular expression was written for the encoded URL, as in `%[0-9A-F]{2}`.
_EXPECTS_ENCODING = re.compile(r"%(?![0-9A-F]{2})|%[89A-F]|\\S")


class _View(NamedTuple):
    """What a pattern sees of a URL."""

    whole: bool  # Otherwise the path and query.
    decoded: bool


class Matcher:
    """Call it with a URL to learn whether any pattern matches. Raises `ValueError` if a pattern is not valid.

    A pattern sees the path and query, or the whole URL if it starts with the scheme or with `re:(?url)`.
    A glob's `*` matches anything, and it must match from the start to the end of the path or of the query.
    A `re:` pattern may match anywhere.
    """

    def __init__(self, patterns: Sequence[str]) -> None:
        self.patterns = list(patterns)
        groups: dict[tuple[_View, str], dict[str, str]] = {}
        for pattern in patterns:
            view, regex = _translate(pattern)
            alone = pattern if r"\Q" in pattern else ""  # An unclosed \Q would quote the patterns joined after it.
            groups.setdefault((view, alone), {})[pattern] = regex
        self._searches = [
            (search, view) for (view, _), group in groups.items() for search in _compile(list(group.items()))
        ]

    def __call__(self, url: str) -> bool:
        spellings = _decoded_spellings(url)
        for search, view in self._searches:
            for spelling in spellings if view.decoded else (url,):
                if search((spelling if view.whole else spelling[spelling.index("/", 8) :]).encode()):
                    return True
        return False

    def matching(self, url: str) -> list[str]:
        """The patterns that match a URL. It halves the list to find them, so a URL that matches none costs one call."""
        if not self(url):
            return []
        if len(self.patterns) == 1:
            return self.patterns[:]
        return [pattern for half in self._halves for pattern in half.matching(url)]

    @cached_property
    def _halves(self) -> "tuple[Matcher, Matcher]":
        middle = len(self.patterns) // 2
        return Matcher(self.patterns[:middle]), Matcher(self.patterns[middle:])


def _translate(pattern: str) -> tuple[_View, str]:
    """What a pattern sees, and its regular expression."""
    whole = bool(_WHOLE_URL.match(pattern))
    if pattern.startswith("re:"):
        regex = pattern.removeprefix("re:").removeprefix("(?url)")
        decoded = _decode(re.sub(r"(\\\\)|\\(?=%)", r"\1", regex), quote=re2.escape)  # `\%` is the same as `%`.
        if regex.isascii() and _EXPECTS_ENCODING.search(decoded):
            return _View(whole, decoded=False), regex
        return _View(whole, decoded=True), decoded
    glob = pattern if pattern.startswith(("/", "*")) or whole else f"/{pattern}"
    glob = _ORIGIN.sub(lambda origin: origin[0].lower(), glob)
    literals = (re2.escape(_decode(part)) for part in re.split(r"\*+", glob))
    return _View(whole, decoded=True), "^" + ".*".join(literals) + r"(?:\?.*)?$"


def _compile(regexes: list[tuple[str, str]]) -> list[Callable[[bytes], object]]:
    """Join pairs of pattern and regex into as few searches as RE2 will take, so that a URL is usually read once."""
    try:
        joined = regexes[0][1] if len(regexes) == 1 else "|".join(f"(?:{regex})" for _, regex in regexes)
        return [re2.compile(joined.encode(), _OPTIONS).search]
    except re2.error as error:
        if half := len(regexes) // 2:
            return _compile(regexes[:half]) + _compile(regexes[half:])
        reason = error.args[0].decode(errors="replace")
        raise ValueError(f"{regexes[0][0]!r} is not a valid pattern: {reason}") from None


def _decode(text: str, quote: Callable[[str], str] = str) -> str:
    """Decode escapes and compose accents. `quote` keeps a decoded character from being read as syntax."""

    def character(escape: re.Match[str]) -> str:
        char = bytes.fromhex(escape[0].replace("%", "")).decode(errors="replace")
        return escape[0].upper() if _STAYS_ENCODED.search(char) else quote(char) if char.isascii() else char

    return unicodedata.normalize("NFC", _ESCAPE.sub(character, text))


def _decoded_spellings(url: str) -> list[str]:
    """The decoded URL, with its host in punycode and in Unicode, and with its query's spaces as `+` and as spaces."""
    spellings = [_decode(url) if "%" in url else url]
    if "+" in url or "%20" in url:
        address, mark, query = spellings[0].partition("?")
        spellings += [address + mark + query.replace(*pair) for pair in ("+ ", " +") if pair[0] in query]
    if "xn--" in url:
        spellings += [_ORIGIN.sub(_in_unicode, spelling) for spelling in spellings]
    return spellings


def _in_unicode(origin: re.Match[str]) -> str:
    return _PUNYCODE.sub(lambda label: ada_url.idna_to_unicode(label[0]), origin[0])
