"""The address guard: only public addresses, and those that the operator allows, may be reached."""

import asyncio
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from models.errors import PageError

_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Not public, though `is_global` says so in some Pythons. The last IPv4 entry is Azure's host agent.
_SPECIAL = [
    ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2001::/23", "3fff::/20")
]
# A separate pool, so that slow name servers do not delay other work in threads.
_LOOKUPS = ThreadPoolExecutor(32, thread_name_prefix="dns")


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        inner = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address.sixtofour
        if inner:
            return is_public(inner)
        if address not in _UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in block for block in _SPECIAL)


class Guard:
    def __init__(self, allow_hosts: Sequence[str], trusted: set[str] | None = None) -> None:
        """`trusted` holds further hosts that may be reached. The caller may add to it at any time."""
        self.trusted = set() if trusted is None else trusted
        self._names: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for entry in allow_hosts:
            try:
                self._networks.append(ip_network(entry.strip("[]"), strict=False))
            except ValueError:
                self._names.add(entry.lower().rstrip("."))

    def allows_name(self, host: str) -> bool:
        """Whether `host` may be reached wherever it points."""
        return host in self.trusted or host.rstrip(".") in self._names

    async def resolve(self, host: str, port: int) -> list[str]:
        """The addresses of `host` that may be reached. Connect to these: a second look-up could give others."""
        host = host.strip("[]").lower()
        found = await _look_up(host, port)
        allowed = [str(address) for address in found if self.allows_name(host) or self._allows(address)]
        if not allowed:
            raise PageError(
                "blocked_address", f"{host} is not a public address. To reach it, add it to LONGLINE_ALLOW_HOSTS."
            )
        return allowed

    def _allows(self, address: IPv4Address | IPv6Address) -> bool:
        return is_public(address) or any(address in network for network in self._networks)


async def _look_up(host: str, port: int) -> list[IPv4Address | IPv6Address]:
    try:
        found = [ip_address(host)]
    except ValueError:
        try:
            answers = await asyncio.get_running_loop().run_in_executor(
                _LOOKUPS, socket.getaddrinfo, host, port, socket.AF_UNSPEC, socket.SOCK_STREAM
            )
        except (OSError, ValueError) as error:
            temporary = getattr(error, "errno", None) == socket.EAI_AGAIN
            raise PageError("dns_error", f"The name {host} could not be resolved.", retryable=temporary) from None
        found = [ip_address(answer[4][0]) for answer in answers]
    return list(dict.fromkeys(getattr(address, "ipv4_mapped", None) or address for address in found))
