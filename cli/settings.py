"""The settings, as a command reads them."""

import contextlib
from ipaddress import ip_address
from typing import TYPE_CHECKING

from common.settings import Settings, load, read_file
from common.urls import host_of

if TYPE_CHECKING:
    from common.providers import Providers

__all__ = ["is_loopback", "providers", "read_file", "settings"]


def settings() -> Settings:
    return load(Settings)


def providers() -> "Providers":
    from common.providers import Providers

    return Providers()


def is_loopback(url: str) -> bool:
    with contextlib.suppress(ValueError):
        return host_of(url) == "localhost" or ip_address(host_of(url)).is_loopback
    return False
