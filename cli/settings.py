"""The settings, as a command reads them."""

import contextlib
from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from dotenv import dotenv_values

from models.errors import Invalid
from models.settings import Settings, config_file, load
from models.urls import host_of

if TYPE_CHECKING:
    from models.providers import Providers

T = TypeVar("T")


def settings() -> Settings:
    return _read(lambda: load(Settings), f"{config_file()}")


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
