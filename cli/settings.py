"""The settings, as a command reads them."""

import contextlib
from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from dotenv import dotenv_values

from models.errors import Invalid
from models.settings import Settings, config_file, load
from models.urls import host_of

if TYPE_CHECKING:
    from models.providers import Providers

T = TypeVar("T")


def settings() -> Settings:
    found = _read(lambda: load(Settings), f"{config_file()}")
    for name in ("database_url", "broker_url"):
        try:  # The drivers' own complaints would quote a part of the password.
            _ = (url := getattr(found, name)) and urlsplit(url.get_secret_value()).port
        except ValueError:
            reason = "its host or port is malformed. In a password, write / # ? [ ] as %2F %23 %3F %5B %5D"
            raise Invalid("invalid_setting", f"LONGLINE_{name.upper()}: {reason}") from None
    return found


def providers() -> "Providers":
    from models.providers import Providers

    return _read(Providers, "The .env in this folder")


def read_file(path: Path) -> dict[str, str | None]:
    return _read(lambda: dotenv_values(path, encoding="utf-8-sig") if path.is_file() else {}, str(path))


def _read(reader: Callable[[], T], file: str) -> T:
    try:
        return reader()
    except UnicodeError:
        raise Invalid("invalid_setting", f"{file} is not UTF-8 text: save it again as UTF-8") from None


def is_loopback(url: str) -> bool:
    with contextlib.suppress(ValueError):
        return host_of(url) == "localhost" or ip_address(host_of(url)).is_loopback
    return False
