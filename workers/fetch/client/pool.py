"""Sends requests, and keeps their connections for the next ones."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from common.urls import mask, origin_of
from models.errors import PageError
from workers.fetch import redirects
from workers.fetch.client.responses import HEAD_BYTES, Response, not_http
from workers.fetch.client.tls import Tls, lacks_issuer
from workers.fetch.dialer import Dialer, Proxy, authority, destination
from workers.fetch.errors import timed_out

_IDLE_SECONDS = 15
_IDLE_ORIGINS = 256  # A scrape can meet thousands of hosts within those seconds.
_ISSUER_SECONDS = 10


class _Connection(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    proxy: Proxy | None = None  # Set if this goes to a proxy that forwards each request, and not through a tunnel.

    def close(self) -> None:
        self.writer.transport.abort()


class Client:
    def __init__(self, dialer: Dialer, tls: Tls) -> None:
        self._dialer, self._tls = dialer, tls
        self._idle: dict[str, list[tuple[float, _Connection]]] = {}  # By origin, the least recently used first.

    @asynccontextmanager
    async def request(
        self, url: str, headers: Mapping[str, str], seconds: float, body: bytes | None = None
    ) -> AsyncIterator[Response]:
        """A GET, or with `body` a POST. `seconds` covers the block too. Network faults become `PageError`."""
        try:
            async with asyncio.timeout(seconds):
                connection, response = await self._exchange(url, headers, body)
                try:
                    if connection.proxy and response.status == 407:
                        raise connection.proxy.refusal(407, origin_of(url))
                    yield response
                finally:
                    self._release(origin_of(url), connection) if response.frees_connection else connection.close()
        except TimeoutError:
            raise timed_out(seconds) from None
        except asyncio.LimitOverrunError:
            raise not_http() from None
        except (OSError, EOFError) as error:
            cause = mask(getattr(error, "strerror", None) or "closed by the site")
            raise PageError("connection_error", f"The connection was lost: {cause}.", retryable=True) from None

    def close(self) -> None:
        for origin in list(self._idle):
            self._close_idle(origin)

    async def _exchange(self, url: str, headers: Mapping[str, str], body: bytes | None) -> tuple[_Connection, Response]:
        origin = origin_of(url)
        if body is None and (connection := self._take(origin)):
            # The site may have closed it meanwhile, or have left bytes of its last reply in it.
            with suppress(OSError, EOFError, PageError):
                return connection, await _send(connection, url, headers, body)
        connection = await self._connect(origin)
        return connection, await _send(connection, url, headers, body)

    def _take(self, origin: str) -> _Connection | None:
        idle = self._idle.get(origin, [])
        while idle:
            since, connection = idle.pop()
            if time.monotonic() - since < _IDLE_SECONDS and not connection.reader.at_eof():
                return connection
            connection.close()
        return None

    def _release(self, origin: str, connection: _Connection) -> None:
        self._idle[origin] = idle = self._idle.pop(origin, [])
        idle.append((time.monotonic(), connection))
        if len(self._idle) > _IDLE_ORIGINS:
            self._close_idle(next(iter(self._idle)))

    def _close_idle(self, origin: str) -> None:
        for _, connection in self._idle.pop(origin):
            connection.close()

    async def _connect(self, origin: str) -> _Connection:
        host, port = destination(origin)
        if origin.startswith("http:"):
            sock, proxy = await self._dialer.dial_for_http(host, port)
            return _Connection(*await asyncio.open_connection(sock=sock, limit=HEAD_BYTES), proxy)
        try:
            try:
                return await self._handshake(host, port, self._tls.context(host, port))
            except ssl.SSLError as error:
                if not (lacks_issuer(error) and await self._complete_chain(host, port)):
                    raise
            return await self._handshake(host, port, self._tls.context(host, port))
        except ssl.SSLError as error:
            cause = getattr(error, "verify_message", None) or error.reason or "the handshake failed"
            raise PageError("tls_error", f"No secure connection to {authority(host, port)}: {cause}") from None

    async def _handshake(self, host: str, port: int, context: ssl.SSLContext) -> _Connection:
        sock, name = await self._dialer.dial(host, port), host.rstrip(".")
        try:
            streams = await asyncio.open_connection(sock=sock, ssl=context, server_hostname=name, limit=HEAD_BYTES)
        except UnicodeError:  # A label of the name is empty or too long.
            raise _unrequestable() from None
        return _Connection(*streams)

    async def _complete_chain(self, host: str, port: int) -> bool:
        async def get(url: str) -> bytes:
            async with self.request(url, {}, _ISSUER_SECONDS) as response:
                return await response.read()

        connection = await self._handshake(host, port, self._tls.unverified)
        leaf = connection.writer.get_extra_info("ssl_object").getpeercert(binary_form=True)
        connection.close()
        try:
            return await self._tls.complete_chain(host, port, leaf, lambda url: get(redirects.target(url, url)))
        except PageError:
            return False


async def _send(connection: _Connection, url: str, headers: Mapping[str, str], body: bytes | None) -> Response:
    """Closes the connection if it fails."""
    try:
        if connection.writer.is_closing():
            raise EOFError
        connection.writer.write(_request_bytes(url, headers, body, connection.proxy))
        return await Response.receive(connection.reader)
    except BaseException:
        connection.close()
        raise


def _request_bytes(url: str, headers: Mapping[str, str], body: bytes | None, proxy: Proxy | None) -> bytes:
    url, origin = url.partition("#")[0], origin_of(url)
    target = url if proxy else url[len(origin) :] or "/"
    lines = [f"{'GET' if body is None else 'POST'} {target} HTTP/1.1"]
    if "Host" not in headers:
        lines.append(f"Host: {origin.partition('://')[2]}")
    lines += [f"{name}: {value}" for name, value in (*headers.items(), *(proxy.headers.items() if proxy else ()))]
    if body is not None:
        lines.append(f"Content-Length: {len(body)}")
    head = "\r\n".join(lines)
    if head.count("\n") + head.count("\r") != 2 * (len(lines) - 1) or " " in target:
        raise _unrequestable()
    return f"{head}\r\n\r\n".encode(errors="surrogateescape") + (body or b"")


def _unrequestable() -> PageError:
    return PageError("connection_error", "The URL cannot be requested.")
