"""Pydantic's validation errors as one sentence that names the fields."""

from collections.abc import Sequence
from typing import Any

from models.errors import Invalid

_SHOWN = 5


def explain(errors: Sequence[Any]) -> Invalid:
    sentences = list(dict.fromkeys(map(_sentence, errors)))
    more = f"; and {len(sentences) - _SHOWN:,} more" if len(sentences) > _SHOWN else ""
    return Invalid("invalid_request", "; ".join(sentences[:_SHOWN]) + more)


def _sentence(error: Any) -> str:
    if error["type"] == "json_invalid":
        return f"The body is not valid JSON: {error['ctx']['error']}"
    message = "no such option" if error["type"] == "extra_forbidden" else error["msg"].removeprefix("Value error, ")
    # The names of a union's branches mean nothing to a user.
    field = ".".join(str(part)[:100] for part in error["loc"] if "[" not in str(part))
    return f"{field}: {message}" if field else message
