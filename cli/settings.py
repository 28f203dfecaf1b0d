"""The settings, as a command reads them. Their schema is slow to import, so that happens on first use."""

import contextlib
import os
from ipaddress import ip_address
from typing import TYPE_CHECKING

from common.config import config_file, read_file
from common.urls import host_of

if TYPE_CHECKING:
    from common.settings import Settings


def variables() -> dict[str, str]:
    """The config file's variables, overridden by the environment's. They are not validated."""
    layers = (read_file(config_file()), os.environ)
    return {name.upper(): value for layer in layers for name, value in layer.items() if value}


def settings() -> "Settings":
    from common.settings import Settings, load

    return load(Settings)


def is_loopback(url: str) -> bool:
    with contextlib.suppress(ValueError):
        return host_of(url) == "localhost" or ip_address(host_of(url)).is_loopback
    return False
