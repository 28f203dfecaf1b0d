"""Opens every connection, for plain HTTP and for the browser: to a checked address, through the job's proxy."""

import asyncio
import os
import re
import socket
from base64 import b64encode
from urllib.parse import unquote_to_bytes, urlsplit

import aiohappyeyeballs

from common.urls.guard import Guard
from models.errors import PageError

_REPLY_BYTES = 65_536


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Dialer:
    def __init__(self, guard: Guard, proxy: str | None = None) -> None:
        self.guard = guard
        self.proxy: tuple[str, int] | None = None
        self.proxy_headers: dict[str, str] = {}
        if proxy:
            parts = urlsplit(proxy)
            self.proxy = (parts.hostname or "", parts.port or 80)
            if parts.username is not None:
                login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
                self.proxy_headers["Proxy-Authorization"] = f"Basic {b64encode(login).decode()}"

    async def dial(self, host: str, port: int) -> socket.socket:
        """A connection to `host`: direct, or tunnelled if the job has a proxy."""
        addresses = await self.guard.resolve(host, port)
        if self.proxy:
            # IPv4 first: many proxies have no other route.
            return await self._tunnel(min(addresses, key=lambda address: ":" in address), port)
        try:
            return await _connect(addresses, port)
        except ConnectionRefusedError:
            message = f"{authority(host, port)} refused the connection."
            raise PageError("connection_refused", message, retryable=True) from None
        except OSError as error:
            message = f"Could not connect to {authority(host, port)}: {_cause(error)}."
            raise PageError("connection_error", message, retryable=True) from None

    async def may_forward(self, host: str, port: int) -> bool:
        """Whether the proxy may be asked for an http URL of this host as it stands, with no tunnel.

        The proxy would look the name up again, so that is safe only where its answer cannot matter.
        """
        return bool(self.proxy) and (self.guard.allows_name(host) or [host] == await self.guard.resolve(host, port))

    async def dial_proxy(self) -> socket.socket:
        assert self.proxy
        try:
            return await _connect(await self.guard.resolve(*self.proxy), self.proxy[1])
        except OSError as error:
            raise self._proxy_error(f"could not be reached: {_cause(error)}", retryable=True) from None
        except PageError as error:
            if error.code == "dns_error":
                raise self._proxy_error("has a name that could not be resolved", error.retryable) from None
            raise

    def refusal(self, status: int, target: str) -> PageError:
        if status == 407:
            return self._proxy_error("wants a user name and password, or refused those given")
        return self._proxy_error(f"answered {status} when asked to connect to {target}", status == 429 or status >= 502)

    async def _tunnel(self, address: str, port: int) -> socket.socket:
        target = authority(address, port)
        headers = "".join(f"{name}: {value}\r\n" for name, value in {"Host": target, **self.proxy_headers}.items())
        sock = await self.dial_proxy()
        try:
            status = await self._ask(sock, f"CONNECT {target} HTTP/1.1\r\n{headers}\r\n".encode())
            if status // 100 != 2:
                raise self.refusal(status, target)
        except BaseException:
            sock.close()
            raise
        return sock

    async def _ask(self, sock: socket.socket, request: bytes) -> int:
        loop = asyncio.get_running_loop()
        reply = b""
        try:
            await loop.sock_sendall(sock, request)
            while b"\r\n\r\n" not in reply and len(reply) < _REPLY_BYTES and (more := await loop.sock_recv(sock, 4096)):
                reply += more
        except OSError as error:
            raise self._proxy_error(f"dropped the connection: {_cause(error)}", retryable=True) from None
        if not (status := re.match(rb"HTTP/1\.\d (\d{3})", reply)):
            raise self._proxy_error("gave no HTTP reply", retryable=not reply)
        return int(status[1])

    def _proxy_error(self, problem: str, retryable: bool = False) -> PageError:
        assert self.proxy
        return PageError("proxy_error", f"The proxy at {authority(*self.proxy)} {problem}.", retryable=retryable)


async def _connect(addresses: list[str], port: int) -> socket.socket:
    infos: list[aiohappyeyeballs.AddrInfoType] = [
        (socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, port))
        for address in addresses
    ]
    return await aiohappyeyeballs.start_connection(infos, happy_eyeballs_delay=0.25)


def _cause(error: OSError) -> str:
    return os.strerror(error.errno).lower() if error.errno else "none of its addresses answered"
