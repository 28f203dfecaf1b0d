"""Plain HTTP: one job's connections, cookies and credentials."""

import re
from collections.abc import Mapping
from functools import lru_cache

from multidict import CIMultiDict

from common.urls import origin_of
from models.errors import PageError
from models.requests.pages import PageRequest
from workers.document import Document
from workers.fetch import redirects
from workers.fetch.client import Client, Response, Tls, compression
from workers.fetch.dialer import Dialer
from workers.fetch.jar import Jar, pair

_LANGUAGES = "en-US,en;q=0.9"  # The browser sends the same, so that both get the same page.
_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_UNREADABLE = ("video/", "audio/", "image/", "font/")
_MEDIA_TYPE = re.compile(r"""(?:^|,)[\s"']*([\w.+-]+/[\w.+-]+)""", re.A)
_QUOTED_VALUE = re.compile(r'="[^"]*"')
_CHARSET = re.compile(r"""charset\s*=[\s"']*([\w.:-]+)""", re.A | re.I)


class Http:
    def __init__(self, options: PageRequest, dialer: Dialer, tls: Tls, user_agent: str) -> None:
        self.options = options
        self.dialer = dialer
        self.jar = Jar({*options.headers, *options.cookies}, signs_in=bool(getattr(options, "login", None)))
        self._client = Client(dialer, tls)
        self._headers = {
            "User-Agent": user_agent,
            "Accept": _ACCEPT,
            "Accept-Encoding": compression.ACCEPTED,
            "Accept-Language": _LANGUAGES,
        }

    async def get(self, url: str, headers: Mapping[str, str] | None = None) -> Document:
        async with self._client.request(url, self._headers_for(url, headers), self.options.page_timeout) as response:
            self.jar.receive(url, response.headers.getall("set-cookie", ()))
            if response.status in redirects.STATUSES and (location := response.headers.get("location")):
                await response.discard()
                raise redirects.Redirect(redirects.target(url, location), response.headers)
            kind, charset = content_type(response.headers)
            body = b"" if kind.startswith(_UNREADABLE) else await _body(response)
            return Document(url, body, response.status, kind, charset, response.headers)

    def close(self) -> None:
        self._client.close()

    def _headers_for(self, url: str, extra: Mapping[str, str] | None) -> CIMultiDict[str]:
        headers = CIMultiDict(self._headers)
        if (origin := origin_of(url)) in self.jar.private:
            headers.update(credential_headers(self.options, origin))
        if cookies := self.jar.for_request(url):
            renewed = {cookie.name for cookie in cookies if cookie.origin == origin}  # No other may replace the user's.
            headers["Cookie"] = merge_cookies(headers.get("Cookie", ""), list(map(pair, cookies)), renewed)
        headers.update(extra or {})
        return headers


def content_type(headers: CIMultiDict[str]) -> tuple[str, str | None]:
    """A reply's media type, in lower case or empty, and its charset."""
    return _parse_content_type(",".join(headers.getall("content-type", ()))[:1_000])


def credential_headers(options: PageRequest, origin: str) -> CIMultiDict[str]:
    """The headers that the user gave for this origin, with its cookies among them."""
    given, cookies = options.credentials_for(origin)
    headers = CIMultiDict(given)
    if cookies:
        headers["Cookie"] = "; ".join([*headers.getall("Cookie", ()), *(f"{k}={v}" for k, v in cookies.items())])
    return headers


def merge_cookies(given: str, received: list[str], replacing: set[str]) -> str:
    """A Cookie header of the user's cookies and the site's. The site's win only for the names in `replacing`."""
    pairs = {text.partition("=")[0]: text for text in map(str.strip, given.split(";")) if text}
    kept = {name: text for name, text in pairs.items() if name not in replacing}
    return "; ".join([*kept.values(), *(text for text in received if text.partition("=")[0] not in kept)])


@lru_cache(256)
def _parse_content_type(text: str) -> tuple[str, str | None]:
    """As in browsers, the last of several types counts, and one that is malformed is as good as none."""
    kinds, charsets = _MEDIA_TYPE.findall(_QUOTED_VALUE.sub("", text)), _CHARSET.findall(text)
    return kinds[-1].lower() if kinds else "", charsets[-1] if charsets else None


async def _body(response: Response) -> bytes:
    try:
        return await response.read()
    except PageError:
        if response.status < 400:
            raise
        return b""  # The status of an error says enough.
