"""URLs as users give them and as we show them. Parsing is WHATWG's, so it agrees with the browser."""

import re
from urllib.parse import urlsplit

import ada_url

from common import limits

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)  # "localhost:8000" has none.
_USERINFO = re.compile(r"(?<=://)[^/?#\s]*@")
_AFTER_WWW = re.compile(r"https?://(?:www\.)?([^?#]*)(.*)")
_TOKEN = re.compile(
    r"([?&#;](?:[\w.-]{0,40}(?:token|secret|passw(?:or)?d|signature|credential|api[_-]?key|session(?:_?id)?)"
    r"|key|sig|auth|authorization|code|jwt|pwd|sid|access[_-]?key)=)[^&#\s\"'<>)]+",
    re.I,
)


def parse_url(text: str) -> str:
    """The normal form of a URL that a user typed. With no scheme it means https."""
    text = text.strip()
    if len(text) > limits.URL_LENGTH:
        raise ValueError(f"a URL may have at most {limits.URL_LENGTH:,} characters")
    try:
        if text.startswith((".", "/")) and not text.startswith("//"):
            raise ValueError(text)
        url: str = ada_url.normalize_url(text if _SCHEME.match(text) else f"https://{text}")
    except ValueError:
        raise ValueError(f"{mask(text)!r} is not a URL") from None
    if not url.startswith(("http://", "https://")):
        raise ValueError(f"{mask(text)!r} is not an http or https URL")
    if "@" in origin_of(url):
        raise ValueError(f"{mask(text)!r} holds credentials; send them in `headers` instead")
    return url


def origin_of(url: str) -> str:
    """`https://example.org:8443` for any URL there. Takes a URL in normal form."""
    return "/".join(url.split("/", 3)[:3])


def host_of(url: str) -> str:
    return urlsplit(origin_of(url)).hostname or ""


def folded(url: str) -> str:
    """A key that is equal for URLs that differ only in scheme, `www.`, a trailing slash or `index.html`."""
    if not (match := _AFTER_WWW.match(url)):
        return url
    place, rest = match.groups()
    return (place.rpartition("/")[0] if place.endswith(("/", "/index.html", "/index.php")) else place) + rest


def mask(text: str) -> str:
    """Hide credentials and token-like parameters of every URL in `text`."""
    return _TOKEN.sub(r"\1***", _USERINFO.sub("***@", text))
