"""What a site's own search found."""

from typing import NamedTuple

from common.urls import origin_of
from workers.research.pages import Mention


class SiteHit(NamedTuple):
    url: str
    strength: float  # From 0 to 1: how strongly the search points to this page rather than to others.
    mentions: list[Mention]


def site_of(url: str) -> str:
    """The host and port, without `www.`."""
    return origin_of(url).partition("//")[2].removeprefix("www.")
