"""The forward proxy that puts Chromium behind the address guard.

Request interception misses redirects, WebSockets and workers; a proxy misses nothing. A job's password picks that
job's dialer. Without one, as with Chromium's own background requests, nothing is looked up or dialled.
"""

import asyncio
import secrets
from base64 import b64encode
from contextlib import suppress
from urllib.parse import urlsplit

from models.errors import PageError
from workers.fetch.dialer import Dialer, Proxy, authority, destination

USER = "longline"
_CHALLENGE = (
    b"HTTP/1.1 407 Proxy Authentication Required\r\n"
    b'Proxy-Authenticate: Basic realm="longline"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
)
_CHUNK = 1 << 18
_IDLE_SECONDS = 30
_ERRORS_KEPT = 256


class ProxyAccount:
    """One job's password for the egress proxy, and the dialer that its connections go through."""

    def __init__(self, dialer: Dialer) -> None:
        self.dialer = dialer
        self.password = secrets.token_urlsafe()
        self.login = b"Basic " + b64encode(f"{USER}:{self.password}".encode())
        self._errors: dict[tuple[str, int], PageError] = {}

    def last_error(self, url: str) -> PageError | None:
        """Why the last connection for this URL failed. Chromium knows only that its proxy hung up."""
        if error := self._errors.get(destination(url)):
            return PageError(error.code, error.message, retryable=error.retryable)
        return None

    def record(self, address: tuple[str, int], error: PageError | None) -> None:
        self._errors.pop(address, None)
        if error:
            self._errors[address] = error
            if len(self._errors) > _ERRORS_KEPT:
                del self._errors[next(iter(self._errors))]


class EgressProxy:
    def __init__(self) -> None:
        self.url = ""
        self._server: asyncio.Server | None = None
        self._accounts: dict[bytes, ProxyAccount] = {}
        self._connections: dict[_Connection, asyncio.Task[None]] = {}

    async def open(self, address: str) -> None:
        """Listen where Chromium is told to connect: `host` or `host:port`."""
        parts = urlsplit(f"//[{address}]" if address.count(":") > 1 and "[" not in address else f"//{address}")
        host, port = parts.hostname or "", parts.port or 0
        try:
            first = (await asyncio.get_running_loop().getaddrinfo(host, port))[0][4][0]
            self._server = await asyncio.start_server(self._accept, str(first), port, limit=_CHUNK)
        except OSError:  # Not an address of this machine, so something forwards it here.
            self._server = await asyncio.start_server(self._accept, "0.0.0.0", port, limit=_CHUNK)
        self.url = f"http://{authority(host, self._server.sockets[0].getsockname()[1])}"

    def add_account(self, account: ProxyAccount) -> None:
        self._accounts[account.login] = account

    def remove_account(self, account: ProxyAccount) -> None:
        self._accounts.pop(account.login, None)
        for connection, task in self._connections.items():
            if connection.account is account:
                task.cancel()

    def close(self) -> None:
        if self._server:
            self._server.close()
        for task in self._connections.values():
            task.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = _Connection(reader, writer)
        task = self._connections[connection] = asyncio.create_task(connection.serve(self._accounts))
        task.add_done_callback(lambda _: self._forget(connection))

    def _forget(self, connection: "_Connection") -> None:
        del self._connections[connection]
        connection.close()


class _Connection:
    """One connection from Chromium: a tunnel, or a series of http requests that may be for different hosts."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.account: ProxyAccount | None = None
        self._reader = reader
        self._writer = writer
        self._destination = ("", 0)
        self._forwarder: Proxy | None = None  # Set if the upstream is another proxy, and not the site.
        self._upstream: asyncio.StreamWriter | None = None
        self._replies: asyncio.Task[None] | None = None

    async def serve(self, accounts: dict[bytes, ProxyAccount]) -> None:
        with suppress(OSError, EOFError, ValueError, RuntimeError, asyncio.LimitOverrunError):
            while True:
                async with asyncio.timeout(None if self.account else _IDLE_SECONDS):
                    line, *lines = (await self._reader.readuntil(b"\r\n\r\n"))[:-4].split(b"\r\n")
                fields = {name.lower(): value.strip() for name, _, value in (ln.partition(b":") for ln in lines)}
                account = accounts.get(fields.get(b"proxy-authorization", b""))
                if not account or self.account not in (None, account):
                    return self._writer.write(_CHALLENGE)
                self.account = account
                method, target, _ = line.decode("latin-1").split(" ")
                try:
                    if method == "CONNECT":
                        return await self._tunnel(account, target)
                    await self._relay(account, method, target, lines, int(fields.get(b"content-length", 0)))
                except PageError as error:
                    return account.record(self._destination, error)

    def close(self) -> None:
        self._hang_up()
        self._writer.close()

    async def _tunnel(self, account: ProxyAccount, target: str) -> None:
        upstream = await self._connect(account, destination(f"//{target}"), is_tunnel=True)
        self._writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while chunk := await self._reader.read(_CHUNK):
            upstream.write(chunk)
            await upstream.drain()

    async def _relay(self, account: ProxyAccount, method: str, url: str, lines: list[bytes], length: int) -> None:
        upstream = self._upstream
        if not upstream or destination(url) != self._destination:
            upstream = await self._connect(account, destination(url), is_tunnel=False)
        lines = [line for line in lines if not line.lower().startswith(b"proxy-")]
        if self._forwarder:
            lines += [f"{name}: {value}".encode() for name, value in self._forwarder.headers.items()]
        else:
            url = "/" + "".join(url.split("/", 3)[3:])
        upstream.write(b"\r\n".join([f"{method} {url} HTTP/1.1".encode("latin-1"), *lines, b"\r\n"]))
        while length > 0:
            upstream.write(await self._reader.readexactly(min(length, _CHUNK)))
            await upstream.drain()
            length -= _CHUNK

    async def _connect(self, account: ProxyAccount, address: tuple[str, int], is_tunnel: bool) -> asyncio.StreamWriter:
        self._hang_up()
        self._destination, dialer = address, account.dialer
        sock, self._forwarder = (
            (await dialer.dial(*address), None) if is_tunnel else await dialer.dial_for_http(*address)
        )
        reader, self._upstream = await asyncio.open_connection(sock=sock, limit=_CHUNK)
        account.record(address, None)
        self._replies = asyncio.create_task(self._pass_replies(account, reader))
        return self._upstream

    async def _pass_replies(self, account: ProxyAccount, reader: asyncio.StreamReader) -> None:
        with suppress(OSError, RuntimeError):  # uvloop raises the latter on a closed transport.
            while chunk := await reader.read(_CHUNK):
                if self._forwarder and chunk.startswith((b"HTTP/1.1 407", b"HTTP/1.0 407")):
                    account.record(self._destination, self._forwarder.refusal(407, self._destination[0]))
                    break
                self._writer.write(chunk)
                await self._writer.drain()
        self._writer.close()

    def _hang_up(self) -> None:
        if self._replies:
            self._replies.cancel()
        if self._upstream:
            self._upstream.transport.abort()
        self._upstream = None
