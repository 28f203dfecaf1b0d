"""Which hosts belong to one site, by the Public Suffix List."""

from functools import cache
from typing import Any


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def is_address(host: str) -> bool:
    return ":" in host or host.rpartition(".")[2].isdigit()


def domain_of(host: str) -> str:
    """The registered domain."""
    return host if is_address(host) else _suffixes().privatesuffix(host) or host
