"""Plain HTTP: one job's connections, cookies and credentials."""

import asyncio
import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from multidict import CIMultiDict
from yarl import URL

from common import limits
from common.urls import mask, origin_of
from models.errors import PageError
from models.requests.pages import PageRequest
from models.store.cookies import Cookie
from workers.document import Document
from workers.fetch import redirects
from workers.fetch.dialer import Dialer, authority
from workers.fetch.jar import Jar, pair

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_UNREADABLE = ("video/", "audio/", "image/", "font/")
_HEADER_BYTES = 131_072  # Security policies outgrow aiohttp's 8 KB.
_IDLE_HOSTS = 256


class Connector(aiohttp.BaseConnector):
    """A pool whose every connection, to a name or to a bare address, comes from the dialer."""

    allowed_protocol_schema_set = frozenset({"http", "https"})

    def __init__(self, dialer: Dialer, tls: Callable[[], ssl.SSLContext]) -> None:
        super().__init__(limit=0)
        self._dialer = dialer
        self._tls = tls

    def _release(self, *args: Any, **kwargs: Any) -> None:
        """aiohttp bounds idle connections by age alone, and a scrape can meet thousands of hosts in that time."""
        super()._release(*args, **kwargs)
        if len(self._conns) > _IDLE_HOSTS:
            for protocol, _ in self._conns.pop(next(iter(self._conns))):
                protocol.abort()

    async def _create_connection(self, req: aiohttp.ClientRequest, *_: Any, **__: Any) -> ResponseHandler:
        host, port = req.url.raw_host or "", req.url.port or 0
        sock = await (self._dialer.dial_proxy() if req.proxy else self._dialer.dial(host, port))
        tls: dict[str, Any] = {"ssl": self._tls(), "server_hostname": host.rstrip(".")} if req.is_ssl() else {}
        try:
            return (await self._loop.create_connection(self._factory, sock=sock, **tls))[1]
        except ssl.SSLError as error:
            cause = getattr(error, "verify_message", None) or error.reason or "the handshake failed"
            raise PageError("tls_error", f"No secure connection to {authority(host, port)}: {cause}") from None


def client(connector: Connector, headers: Mapping[str, str]) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector,
        connector_owner=False,
        headers=headers,
        timeout=aiohttp.ClientTimeout(),
        max_line_size=_HEADER_BYTES,
        max_field_size=_HEADER_BYTES,
        max_headers=1_000,
        cookie_jar=aiohttp.DummyCookieJar(),
    )


@contextmanager
def page_errors(seconds: float) -> Iterator[None]:
    """Turn network faults into ours. The originals are dropped, as they hold the request's headers."""
    try:
        yield
    except TimeoutError:
        raise timed_out(seconds) from None
    except aiohttp.ClientResponseError:
        raise PageError("connection_error", "The site's reply is not valid HTTP.") from None
    except aiohttp.InvalidURL:
        raise PageError("connection_error", "The URL cannot be requested.") from None
    except (aiohttp.ClientPayloadError, aiohttp.http.HttpProcessingError):
        raise PageError("connection_error", "The site's reply was cut short or corrupt.", retryable=True) from None
    except (aiohttp.ClientError, OSError) as error:
        cause = mask(getattr(error, "strerror", None) or "closed by the site")
        raise PageError("connection_error", f"The connection was lost: {cause}.", retryable=True) from None


def timed_out(seconds: float) -> PageError:
    return PageError("timeout", f"The page took over {seconds:g} s.", retryable=True)


def too_large() -> PageError:
    return PageError("too_large", f"The page is larger than {limits.BODY_BYTES // limits.MIB} MiB.")


def media_type(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


class Http:
    def __init__(self, options: PageRequest, dialer: Dialer, tls: Callable[[], ssl.SSLContext], agent: str) -> None:
        self.options = options
        self.dialer = dialer
        self._agent = agent
        self._connector = Connector(dialer, tls)
        self.jar = Jar({*options.headers, *options.cookies}, signs_in=bool(getattr(options, "login", None)))
        self._clients: dict[str, aiohttp.ClientSession] = {}

    async def get(self, url: str, headers: Mapping[str, str] | None = None) -> Document:
        with page_errors(self.options.page_timeout):
            async with asyncio.timeout(self.options.page_timeout), await self._request(url, headers) as response:
                self.jar.receive(url, response.headers.getall("set-cookie", ()))
                if response.status in redirects.STATUSES and (location := response.headers.get("location")):
                    raise redirects.Redirect(redirects.target(url, location), response.headers)
                return await _read(url, response)

    async def close(self) -> None:
        for session in self._clients.values():
            session.detach()
        await self._connector.close(abort_ssl=True)

    async def _request(self, url: str, headers: Mapping[str, str] | None) -> aiohttp.ClientResponse:
        session, dialer, address = self._client(origin_of(url)), self.dialer, URL(url, encoded=True)
        host, port = address.raw_host or "", address.port or 0
        if cookies := self.jar.for_request(url):
            headers = {**(headers or {}), "Cookie": _cookie_header(session.headers.get("Cookie", ""), cookies)}
        if not (dialer.proxy and address.scheme == "http" and await dialer.may_forward(host, port)):
            return await session.get(address, headers=headers, allow_redirects=False)
        response = await session.get(
            address,
            headers={**(headers or {}), **dialer.proxy_headers},
            proxy=f"http://{authority(*dialer.proxy)}",
            allow_redirects=False,
        )
        if response.status == 407:
            response.close()
            raise dialer.refusal(407, host)
        return response

    def _client(self, origin: str) -> aiohttp.ClientSession:
        key = origin if origin in self.jar.private else ""
        if key not in self._clients:
            headers = CIMultiDict({"User-Agent": self._agent, "Accept": _ACCEPT})
            headers.update(credential_headers(self.options, key))
            self._clients[key] = client(self._connector, headers)
        return self._clients[key]


def credential_headers(options: PageRequest, origin: str) -> CIMultiDict[str]:
    """The headers that were given for this origin, with its cookies among them."""
    given, cookies = options.credentials_for(origin)
    headers = CIMultiDict(given)
    if cookies:
        headers["Cookie"] = "; ".join([*headers.getall("Cookie", ()), *(f"{k}={v}" for k, v in cookies.items())])
    return headers


def merge_cookies(given: str, received: list[str], replacing: set[str]) -> str:
    """A Cookie header of the user's cookies and the site's. The site's win only for the names in `replacing`."""
    pairs = {pair.partition("=")[0]: pair for pair in map(str.strip, given.split(";")) if pair}
    kept = {name: pair for name, pair in pairs.items() if name not in replacing}
    return "; ".join([*kept.values(), *(pair for pair in received if pair.partition("=")[0] not in kept)])


def _cookie_header(given: str, cookies: list[Cookie]) -> str:
    return merge_cookies(given, list(map(pair, cookies)), {cookie.name for cookie in cookies if cookie.origin})


async def _read(url: str, response: aiohttp.ClientResponse) -> Document:
    kind = media_type(response.headers)
    chunks, size = [], 0
    if not kind.startswith(_UNREADABLE):
        if response.status != 304 and (response.content_length or 0) > limits.BODY_BYTES:
            raise too_large()
        while chunk := await response.content.readany():
            chunks.append(chunk)
            size += len(chunk)
            if size > limits.BODY_BYTES:
                raise too_large()
    return Document(url, b"".join(chunks), response.status, kind, response.charset, response.headers)
