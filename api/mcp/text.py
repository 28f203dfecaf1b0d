"""Text from the web, made safe to show: secrets in URLs are masked, and control characters are replaced."""

import re
from bisect import bisect_right

import orjson

from common.controls import inert
from common.urls import mask

_BREAKS = re.compile("\r\n?|[\u2028\u2029]")
# A URL, or the query of a relative one. Outside URLs, `&key=…` may be source code, and is left alone.
_URL = re.compile(r'(?:://|\?(?=[\w.%\\-]{1,60}=))(?:[^\s<>"\]]++|\](?!\())++')


def clean(text: str) -> str:
    """Clean a text before cutting it, since a secret is recognised by the parameter name before it."""
    return _URL.sub(_masked, inert(_BREAKS.sub("\n", text)))


def _masked(url: re.Match[str]) -> str:
    if "=" not in url[0] and "@" not in url[0]:
        return url[0]
    bare = url[0].replace("\\", "")  # Markdown may have escaped `api_key`.
    return masked if (masked := mask(bare)) != bare else url[0]


def line(text: str, size: int = 500) -> str:
    """One clean line of at most about `size` bytes."""
    text = " ".join(clean(text).split())
    if len(orjson.dumps(text)) <= size:
        return text
    return text[: bisect_right(range(size), size, key=lambda end: len(orjson.dumps(text[:end]))) - 1] + "…"
