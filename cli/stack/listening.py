"""The TCP sockets that parts listen on."""

import socket
from ipaddress import ip_address
from typing import Any

from cli.database import transaction
from common.settings import Settings
from models.errors import Invalid, Precondition
from models.store.callers import keys


def listen(host: str, port: int) -> socket.socket:
    family, address = _resolve(host, port)
    try:
        return socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise Precondition("cannot_listen", f"Cannot listen on {host}:{port}: {reason}. Try another --port") from None


def listen_for_api(settings: Settings, host: str, port: int) -> socket.socket:
    if not ip_address(_resolve(host, port)[1][0]).is_loopback and not settings.api_key:
        with transaction(settings) as conn:
            if not keys.exist(conn):
                message = f"Others can reach {host}, so set LONGLINE_API_KEY or run `longline keys create NAME` first"
                raise Precondition("key_required", message)
    return listen(host, port)


def url_of(listener: socket.socket) -> str:
    """The URL at which this machine reaches a listening socket."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Invalid("invalid_host", f"--host: {host!r} is not an address or a known name") from None
    family, *_, address = min(found, key=lambda entry: entry[0])  # IPv4 first.
    return family, address
