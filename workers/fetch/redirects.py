"""Following redirects, by the same rules for plain HTTP and for the browser."""

import string
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar
from urllib.parse import quote

import ada_url

from common import limits
from common.urls import mask
from models.errors import PageError

T = TypeVar("T")

Admit = Callable[[str], Awaitable[None]]
"""Is given each redirect's target before that is requested, and raises `PageError` to stop there."""

STATUSES = frozenset({301, 302, 303, 307, 308})


class Redirect(Exception):
    """The page is at another URL."""

    def __init__(self, url: str, headers: Mapping[str, str] | None = None) -> None:
        self.url, self.headers = url, headers


class NotAPage(Exception):
    """The browser has met a file, which plain HTTP must fetch."""

    def __init__(self, url: str) -> None:
        self.url = url


async def follow(url: str, request: Callable[[str], Awaitable[T]], admit: Admit | None = None) -> T:
    """Call `request` for `url`, and again for the target of each `Redirect` that it raises."""
    first = url = without_anchor(url)
    try:
        for hop in range(1 + limits.REDIRECTS):
            if hop and admit:
                await admit(url)
            try:
                return await request(url)
            except Redirect as redirect:
                url = redirect.url
        raise too_many()
    except PageError as error:
        if url != first:
            error.url = error.url or url
        raise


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
