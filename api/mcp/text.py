"""Text from the web, made fit to show: no secrets in its URLs, and nothing that steers a terminal."""

import re
from bisect import bisect_right

import orjson

from common.controls import inert
from common.urls import mask

_BREAKS = re.compile("\r\n?|[\u2028\u2029]")
# A URL, or the query of a relative one. Elsewhere, `&key=…` is somebody's code.
_URL = re.compile(r'(?:://|\?(?=[\w.%\\-]{1,60}=))(?:[^\s<>"\]]++|\](?!\())++')


def clean(text: str) -> str:
    """Clean a text before cutting it, as a cut may part a secret from its name."""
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
