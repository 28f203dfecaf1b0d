"""Which spellings of a URL are the same page."""

import re
from functools import cache
from urllib.parse import unquote

from common.urls import folded

_TRACKING = re.compile(
    r"(?:utm_\w+|gclid|gclsrc|dclid|gbraid|wbraid|fbclid|msclkid|yclid|twclid|igshid|srsltid|mc_[ce]id|_ga|_gl|_hsenc|_hsmi"
    r"|mkt_tok|phpsessid|jsessionid)(?:=|$)",
    re.I,
)
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^;/?#]*", re.I)
# All escapes but the commonest that are in normal form already, such as `%2F` and `%C3`.
_ESCAPE = re.compile(r"%(?!2[0-9A-CF]|3[A-F]|[89A-F][0-9A-F])[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[\w.~-]", re.A)


def tidy(url: str) -> str:
    """A URL without the parameters that only track its visitor."""
    if ";" in url:
        url = _SESSION_IN_PATH.sub("", url)
    if "?" not in url:
        return url
    address, mark, route = url.partition("#")
    if "?" not in address:
        return url
    path, _, query = address.partition("?")
    kept = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    return f"{path}{'?' if kept else ''}{kept}{mark}{route}"


def identity(url: str, ignore_query: bool = False) -> str:
    """A key that is equal for all spellings of one page's URL."""
    if not ("?" in url or "%" in url or "#" in url or ";" in url):
        return url
    address, mark, route = tidy(url).partition("#")
    if "%" in address:
        address = _ESCAPE.sub(lambda escape: _normal_escape(escape[0]), address)
    path, _, query = address.partition("?")
    if query and not ignore_query:
        path += "?" + "&".join(sorted(query.split("&"), key=lambda pair: pair.partition("=")[0]))
    return path + mark + route if route.startswith(("/", "!")) and route.strip("/!") else path


def page_of(url: str, ignore_query: bool, fold_similar: bool) -> str:
    """A URL's identity in a crawl that has these options."""
    page = identity(url, ignore_query)
    return folded(page) if fold_similar else page


@cache
def _normal_escape(escape: str) -> str:
    char = unquote(escape)
    return char if _UNRESERVED.match(char) else escape.upper()
