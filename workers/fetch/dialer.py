"""Opens every connection, for plain HTTP and for the browser: to a checked address, through any proxy that is set."""

import asyncio
import os
import re
import socket
from base64 import b64encode
from urllib.parse import unquote_to_bytes, urlsplit

import aiohappyeyeballs

from common.proxies import proxy_for
from common.settings import Settings
from common.urls.guard import Guard
from models.errors import PageError

_REPLY_BYTES = 65_536
_TRUST_HINT = "If the proxy looks up names and keeps private addresses out by itself, set LONGLINE_TRUST_PROXY=true."


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def destination(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


class Proxy:
    """An HTTP proxy that a job or the operator has named."""

    def __init__(self, url: str, guard: Guard | None) -> None:
        """A job's proxy must pass its `guard`. The operator's may be anywhere."""
        parts = urlsplit(url)
        try:
            self._address = destination(url)
        except ValueError:
            self._address = ("", 0)
        if parts.scheme != "http" or not self._address[0]:
            raise PageError("proxy_error", "HTTP_PROXY and HTTPS_PROXY must look like http://user:password@host:port.")
        self._guard = guard or Guard([self._address[0]])
        self.headers: dict[str, str] = {}
        if parts.username is not None:
            login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
            self.headers["Proxy-Authorization"] = f"Basic {b64encode(login).decode()}"

    async def connect(self) -> socket.socket:
        try:
            return await _connect(await self._guard.resolve(*self._address), self._address[1])
        except OSError as error:
            raise self._error(f"could not be reached: {_cause(error)}", retryable=True) from None
        except PageError as error:
            if error.code == "dns_error":
                raise self._error("has a name that could not be resolved", error.retryable) from None
            raise

    async def tunnel(self, target: str) -> socket.socket:
        headers = "".join(f"{name}: {value}\r\n" for name, value in {"Host": target, **self.headers}.items())
        sock = await self.connect()
        try:
            status = await self._ask(sock, f"CONNECT {target} HTTP/1.1\r\n{headers}\r\n".encode())
            if status // 100 != 2:
                raise self.refusal(status, target)
        except BaseException:
            sock.close()
            raise
        return sock

    def refusal(self, status: int, target: str) -> PageError:
        if status == 407:
            return self._error("wants a user name and password, or refused those given")
        return self._error(f"answered {status} when asked to connect to {target}", status == 429 or status >= 502)

    async def _ask(self, sock: socket.socket, request: bytes) -> int:
        loop = asyncio.get_running_loop()
        reply = b""
        try:
            await loop.sock_sendall(sock, request)
            while b"\r\n\r\n" not in reply and len(reply) < _REPLY_BYTES and (more := await loop.sock_recv(sock, 4096)):
                reply += more
        except OSError as error:
            raise self._error(f"dropped the connection: {_cause(error)}", retryable=True) from None
        if not (status := re.match(rb"HTTP/1\.\d (\d{3})", reply)):
            raise self._error("gave no HTTP reply", retryable=not reply)
        return int(status[1])

    def _error(self, problem: str, retryable: bool = False) -> PageError:
        return PageError("proxy_error", f"The proxy at {authority(*self._address)} {problem}.", retryable=retryable)


class Dialer:
    def __init__(self, settings: Settings, trusted: set[str] | None = None, proxy: str | None = None) -> None:
        """A job's `proxy` takes the place of the operator's."""
        self._guard = Guard(settings.allow_hosts, trusted)
        self._own_proxy = Proxy(proxy, self._guard) if proxy else None
        self._trusts_proxy = settings.trust_proxy and not proxy

    async def dial(self, host: str, port: int) -> socket.socket:
        """A connection to `host` for https: direct, or a tunnel through the proxy."""
        if proxy := self._proxy("https", host, port):
            return await self._tunnel(proxy, await self._proxy_target(host, port), host, port)
        return await self._direct(host, port)

    async def dial_for_http(self, host: str, port: int) -> tuple[socket.socket, Proxy | None]:
        """The same for plain http. If a proxy is given too, the connection is to it, and it forwards each request."""
        if not (proxy := self._proxy("http", host, port)):
            return await self._direct(host, port), None
        if (target := await self._proxy_target(host, port)) == host:
            return await proxy.connect(), proxy
        return await self._tunnel(proxy, target, host, port), None

    def _proxy(self, scheme: str, host: str, port: int) -> Proxy | None:
        url = None if self._own_proxy else proxy_for(scheme, host, port)
        return Proxy(url, None) if url else self._own_proxy

    async def _proxy_target(self, host: str, port: int) -> str:
        """What to ask a proxy for. Given a name it would look that up again, so usually it gets a checked address."""
        if self._guard.allows_name(host):
            return host
        try:
            addresses = await self._guard.resolve(host, port)
        except PageError as error:
            if error.code == "dns_error" and self._trusts_proxy:
                return host
            if error.code == "dns_error" and not self._own_proxy:
                error.message += f" {_TRUST_HINT}"
            raise
        # IPv4 first, since many proxies have no other route.
        return host if self._trusts_proxy else min(addresses, key=lambda address: ":" in address)

    async def _tunnel(self, proxy: Proxy, target: str, host: str, port: int) -> socket.socket:
        try:
            return await proxy.tunnel(authority(target, port))
        except PageError as error:
            if target != host and not (error.retryable or self._own_proxy):  # It may admit sites by name only.
                error.message += f" {_TRUST_HINT}"
            raise

    async def _direct(self, host: str, port: int) -> socket.socket:
        addresses = await self._guard.resolve(host, port)
        try:
            return await _connect(addresses, port)
        except ConnectionRefusedError:
            message = f"{authority(host, port)} refused the connection."
            raise PageError("connection_refused", message, retryable=True) from None
        except OSError as error:
            message = f"Could not connect to {authority(host, port)}: {_cause(error)}."
            raise PageError("connection_error", message, retryable=True) from None


async def _connect(addresses: list[str], port: int) -> socket.socket:
    infos: list[aiohappyeyeballs.AddrInfoType] = [
        (socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, port))
        for address in addresses
    ]
    return await aiohappyeyeballs.start_connection(infos, happy_eyeballs_delay=0.25)


def _cause(error: OSError) -> str:
    return os.strerror(error.errno).lower() if error.errno else "none of its addresses answered"
