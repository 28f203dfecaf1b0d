"""Firecrawl's rules for paths as our patterns. Theirs see a URL's path alone, and ours see its query too."""

import re
import string
from functools import lru_cache

from common.urls.patterns import Matcher

_END = r"(?:[?#].*)?$"
_IN_URLS = string.ascii_letters + string.digits + string.punctuation  # All else is percent-encoded.
_TOKEN = re.compile(
    r"""
      (?P<quoted> \\Q .*? (?: \\E | \Z ) )
    | (?P<end> \$ | \\z )
    | \( \? [^:)>]* [:)>] | \\[AbB]
    | (?P<atom> \[ \^? \]? (?: \[:\^?\w+:\] | \\. | [^\]] )* \]
              | \\ (?: [pPx]\{.*?\} | [pP]. | x.. | [0-7]{1,3} | . ) | [.\#] )
    """,
    re.X | re.S,
)


def on_url(regex: str) -> str:
    """Raises `ValueError` for a bad expression."""
    pattern = f"re:(?url){regex}"
    try:
        Matcher([pattern])
    except ValueError as error:
        raise ValueError(str(error).replace("re:(?url)", "", 1)) from None
    return pattern


def on_path(regex: str) -> str:
    """Rewrite a regex so that it matches only within a URL's path, with `$` meaning the end of the path."""
    return f"re:^[^?#]*(?:{_TOKEN.sub(_confine, regex)})"


def outside(prefix: str) -> list[str]:
    """Patterns that match every path outside `prefix`. The prefix without its last slash counts as inside."""
    patterns = []
    for at, char in enumerate(prefix[1:], 1):
        head = re.escape(prefix[:at])
        patterns.append(f"re:^{head}[^/?#]" if prefix[at:] == "/" else f"re:^{head}(?:[^{re.escape(char)}]|$)")
    return patterns


def _confine(token: re.Match[str]) -> str:
    if token["quoted"]:
        return _TOKEN.sub(_confine, re.escape(token[0][2:].removesuffix(r"\E")))
    return _END if token["end"] else _narrow(token[0]) if token["atom"] else token[0]


@lru_cache(maxsize=256)
def _narrow(atom: str) -> str:
    """Rewrite a one-character pattern so that it does not match `?` or `#`, which end a path."""
    test = Matcher([f"re:^/{atom}"])
    taken = {char for char in _IN_URLS if test(f"https://x/{char}")}
    if taken.isdisjoint("?#"):
        return atom
    # A negated class stays negated, as `(?i)` must widen what it leaves out.
    if atom.startswith("[^") or atom in (".", r"\S", r"\D"):
        return f"[^{_listed(set(_IN_URLS) - taken | set('?#'))}]"
    return f"[{_listed(taken - set('?#'))}]" if taken - set("?#") else r"\x00"


def _listed(chars: set[str]) -> str:
    return "".join(char if char.isalnum() or char in "?#/" else f"\\{char}" for char in sorted(chars))
