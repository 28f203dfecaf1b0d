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
from workers.fetch.dialer import Dialer, authority

USER = "longline"
_CHALLENGE = (
    b"HTTP/1.1 407 Proxy Authentication Required\r\n"
    b'Proxy-Authenticate: Basic realm="longline"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
)
_CHUNK = 1 << 18
_IDLE_SECONDS = 30
_FAULTS_KEPT = 256


class Permit:
    """One job's way through the gate."""

    def __init__(self, dialer: Dialer) -> None:
        self.dialer = dialer
        self.password = secrets.token_urlsafe()
        self.login = b"Basic " + b64encode(f"{USER}:{self.password}".encode())
        self._faults: dict[tuple[str, int], PageError] = {}

    def fault(self, url: str) -> PageError | None:
        """Why the last connection for this URL failed. Chromium knows only that its proxy hung up."""
        if error := self._faults.get(_destination(url)):
            return PageError(error.code, error.message, retryable=error.retryable)
        return None

    def note(self, destination: tuple[str, int], error: PageError | None) -> None:
        self._faults.pop(destination, None)
        if error:
            self._faults[destination] = error
            if len(self._faults) > _FAULTS_KEPT:
                del self._faults[next(iter(self._faults))]


class Gate:
    def __init__(self) -> None:
        self.url = ""
        self._server: asyncio.Server | None = None
        self._permits: dict[bytes, Permit] = {}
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

    def grant(self, permit: Permit) -> None:
        self._permits[permit.login] = permit

    def revoke(self, permit: Permit) -> None:
        self._permits.pop(permit.login, None)
        for connection, task in self._connections.items():
            if connection.permit is permit:
                task.cancel()

    def close(self) -> None:
        if self._server:
            self._server.close()
        for task in self._connections.values():
            task.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = _Connection(reader, writer)
        task = self._connections[connection] = asyncio.create_task(connection.serve(self._permits))
        task.add_done_callback(lambda _: self._forget(connection))

    def _forget(self, connection: "_Connection") -> None:
        del self._connections[connection]
        connection.close()


class _Connection:
    """One connection from Chromium: a tunnel, or a series of http requests that may be for different hosts."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.permit: Permit | None = None
        self._reader = reader
        self._writer = writer
        self._destination = ("", 0)
        self._forwarding = False  # To the job's own proxy, rather than to the site.
        self._upstream: asyncio.StreamWriter | None = None
        self._replies: asyncio.Task[None] | None = None

    async def serve(self, permits: dict[bytes, Permit]) -> None:
        with suppress(OSError, EOFError, ValueError, RuntimeError, asyncio.LimitOverrunError):
            while True:
                async with asyncio.timeout(None if self.permit else _IDLE_SECONDS):
                    line, *lines = (await self._reader.readuntil(b"\r\n\r\n"))[:-4].split(b"\r\n")
                fields = {name.lower(): value.strip() for name, _, value in (ln.partition(b":") for ln in lines)}
                permit = permits.get(fields.get(b"proxy-authorization", b""))
                if not permit or self.permit not in (None, permit):
                    return self._writer.write(_CHALLENGE)
                self.permit = permit
                method, target, _ = line.decode("latin-1").split(" ")
                try:
                    if method == "CONNECT":
                        return await self._tunnel(permit, target)
                    await self._relay(permit, method, target, lines, int(fields.get(b"content-length", 0)))
                except PageError as error:
                    return permit.note(self._destination, error)

    def close(self) -> None:
        self._hang_up()
        self._writer.close()

    async def _tunnel(self, permit: Permit, target: str) -> None:
        upstream = await self._connect(permit, _destination(f"//{target}"), may_forward=False)
        self._writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while chunk := await self._reader.read(_CHUNK):
            upstream.write(chunk)
            await upstream.drain()

    async def _relay(self, permit: Permit, method: str, url: str, lines: list[bytes], length: int) -> None:
        upstream = self._upstream
        if not upstream or _destination(url) != self._destination:
            upstream = await self._connect(permit, _destination(url), may_forward=True)
        lines = [line for line in lines if not line.lower().startswith(b"proxy-")]
        if self._forwarding:
            lines += [f"{name}: {value}".encode() for name, value in permit.dialer.proxy_headers.items()]
        else:
            url = "/" + "".join(url.split("/", 3)[3:])
        upstream.write(b"\r\n".join([f"{method} {url} HTTP/1.1".encode("latin-1"), *lines, b"\r\n"]))
        while length > 0:
            upstream.write(await self._reader.readexactly(min(length, _CHUNK)))
            await upstream.drain()
            length -= _CHUNK

    async def _connect(self, permit: Permit, destination: tuple[str, int], may_forward: bool) -> asyncio.StreamWriter:
        self._hang_up()
        self._destination, dialer = destination, permit.dialer
        self._forwarding = may_forward and await dialer.may_forward(*destination)
        sock = await (dialer.dial_proxy() if self._forwarding else dialer.dial(*destination))
        reader, self._upstream = await asyncio.open_connection(sock=sock, limit=_CHUNK)
        permit.note(destination, None)
        self._replies = asyncio.create_task(self._pass_replies(permit, reader))
        return self._upstream

    async def _pass_replies(self, permit: Permit, reader: asyncio.StreamReader) -> None:
        with suppress(OSError, RuntimeError):  # uvloop raises the latter on a closed transport.
            while chunk := await reader.read(_CHUNK):
                if self._forwarding and chunk.startswith((b"HTTP/1.1 407", b"HTTP/1.0 407")):
                    permit.note(self._destination, permit.dialer.refusal(407, self._destination[0]))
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


def _destination(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
