"""The operator's proxy, from `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY` as curl reads them."""

import os
from contextlib import suppress
from ipaddress import ip_address, ip_network


def proxy_for(scheme: str, host: str, port: int) -> str | None:
    """The URL of the proxy that a request must go through, if any."""
    url = _variable(f"{scheme}_proxy") or _variable("all_proxy")
    exceptions = _variable("no_proxy").lower().replace(",", " ").split() if url else []
    if not url or any(_covers(entry, host.lower().rstrip("."), port) for entry in exceptions):
        return None
    return url if "://" in url else f"http://{url}"


def _variable(name: str) -> str:
    return (os.environ.get(name) or os.environ.get(name.upper(), "")).strip()


def _covers(entry: str, host: str, port: int) -> bool:
    """`urllib` reads NO_PROXY too, but it knows no address ranges."""
    name = entry.removesuffix(f":{port}").lstrip("*.").strip("[]")
    with suppress(ValueError):
        return ip_address(host) in ip_network(name, strict=False)
    return entry == "*" or f".{host}".endswith(f".{name}")
