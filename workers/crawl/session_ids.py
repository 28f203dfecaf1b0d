"""Finds the parameters in which a site writes a session id, so that they do not make each page into many."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable

from common.urls import origin_of
from common.urls.shapes import without
from models.errors import PageError

_PARAMETER = re.compile(r"[?&;]([\w.-]{1,40})=([^&;#/?]*\d[^&;#/?]*|[A-Za-z]{8,})(?=[&;#/?]|$)")
_USUAL_NAME = re.compile(r"s|\w*(?:sid|sess|session|sess(?:ion)?_?id)|zenid", re.I)
_TOKEN_LENGTH = 16


class SessionIds:
    def __init__(self, start_url: str) -> None:
        self.names: set[str] = set()
        self._checked = {name for name, _ in _PARAMETER.findall(start_url)}  # The user may have signed in with it.

    def strip(self, url: str) -> str:
        for name in self.names:
            if name in url:
                url = without(url, name)
        return url

    async def learn(self, url: str, links: list[str], read_again: Callable[[], Awaitable[list[str]]]) -> None:
        """Look for session ids in the links of a page.

        A session id is on many links within the site without telling them apart, and has another value when the page is
        read again. One that a cookie keeps steady is known by its name and length.
        """
        if 4 * sum("=" in link for link in links) < len(links):  # As on most pages, which this spares the rest.
            return
        links = [link for link in links if link.startswith(f"{origin_of(url)}/")]
        suspects = {name: values for name, values in _carried(links).items() if name not in self._checked | self.names}
        for name, values in list(suspects.items()):
            if _USUAL_NAME.fullmatch(name) and len(values) == 1 and len(min(values)) >= _TOKEN_LENGTH:
                self.names.add(name)
                del suspects[name]
        if not suspects:
            return
        try:
            again = await read_again()
        except PageError:
            return
        self._checked |= suspects.keys()
        later = {pair for link in again for pair in _PARAMETER.findall(link)}
        for name, values in suspects.items():
            pages, later_pages = ({without(link, name) for link in side} for side in (links, again))
            if not any((name, value) in later for value in values) and 2 * len(pages & later_pages) > len(pages):
                self.names.add(name)


def _carried(links: list[str]) -> dict[str, set[str]]:
    """The values of each parameter that at least a quarter of the links have, while they lead to different pages."""
    carriers: dict[str, dict[str, str]] = defaultdict(dict)
    for link in links:
        for name, value in _PARAMETER.findall(link) if "=" in link else ():
            carriers[name][link] = value
    return {
        name: set(values.values())
        for name, values in carriers.items()
        if 4 * len(values) >= len(links) and 2 * len({without(link, name) for link in values}) > max(len(values), 2)
    }
