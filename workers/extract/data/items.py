"""The shape that all declared data is read into."""

import re
from typing import Any

from common import limits
from models.errors import PageError

Item = dict[str, Any]

DEPTH = 64  # Deeper values are left out. Real items stay under 20.
_SCHEMA_ORG = re.compile(r"^(?:https?://(?:www\.)?schema\.org/|schema:)", re.I)


def short_name(name: str) -> str:
    """`https://schema.org/Product` is `Product`. The names of other vocabularies stay whole."""
    return _SCHEMA_ORG.sub("", name) if ":" in name else name


def add(item: Item, name: str, value: Any) -> None:
    """A property that is given more than once becomes a list."""
    if name not in item:
        item[name] = value
    elif isinstance(item[name], list):
        item[name].append(value)
    else:
        item[name] = [item[name], value]


def too_large() -> PageError:
    return PageError("too_large", f"the page's records or data come to over {limits.RECORD_CHARS:,} characters")


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
