"""Where a redirect leads, by the same rules for plain HTTP and for the browser."""

import string
from collections.abc import Awaitable, Callable
from urllib.parse import quote

import ada_url

from common import limits
from common.urls import mask
from models.errors import PageError

Admit = Callable[[str], Awaitable[object]]
"""Is given each redirect's target before that is requested. It raises to stop there, and gives True to defer it."""

STATUSES = frozenset({301, 302, 303, 307, 308})


class Deferred(Exception):
    """A redirect's target must wait for its host's turn. The caller waits, with no tab held and no clock running."""

    def __init__(self, url: str, *, is_file: bool = False) -> None:
        self.url = url
        self.is_file = is_file  # The browser has found it to be one for plain HTTP.


def without_anchor(url: str) -> str:
    """Drop the fragment, unless it is an application's route."""
    base, _, fragment = url.partition("#")
    return url if fragment.startswith(("/", "!")) else base


def target(url: str, location: str) -> str:
    """The normal form of `location`, as a reply from `url` gave it."""
    location = quote(location, safe=string.punctuation + " ", errors="surrogateescape")
    try:
        parsed = ada_url.URL(location, base=url)
    except ValueError:
        parsed = None
    if parsed is None or parsed.protocol not in ("http:", "https:"):
        raise PageError("bad_redirect", f"The page redirects to {mask(location)[:200]!r}, which is not an http URL.")
    parsed.username = parsed.password = ""
    if "#" not in location and "#" in url:
        parsed.hash = url[url.index("#") :]
    if len(parsed.href) > limits.URL_LENGTH:
        raise PageError("bad_redirect", f"The page redirects to a URL of over {limits.URL_LENGTH:,} characters.")
    return without_anchor(parsed.href)


def too_many() -> PageError:
    return PageError("too_many_redirects", f"The page redirects more than {limits.REDIRECTS} times.")
