"""Pydantic's validation errors as one sentence that names the fields."""

from collections.abc import Sequence
from typing import Any

from models.errors import Invalid

_SHOWN = 5
_NO_OBJECT = ("missing", "model_type", "model_attributes_type", "dict_type")


def explain(errors: Sequence[Any]) -> Invalid:
    sentences = list(dict.fromkeys(map(_sentence, errors)))
    more = f"; and {len(sentences) - _SHOWN:,} more" if len(sentences) > _SHOWN else ""
    return Invalid("invalid_request", "; ".join(sentences[:_SHOWN]) + more)


def message_of(error: Any) -> str:
    """What is wrong, without the name of the field."""
    if error["type"] == "json_invalid":
        return f"The body is not valid JSON: {error['ctx']['error']}"
    return "no such option" if error["type"] == "extra_forbidden" else str(error["msg"].removeprefix("Value error, "))


def _sentence(error: Any) -> str:
    if error["type"] in _NO_OBJECT and not error["loc"]:
        return "The body must be a JSON object"
    # The names of a union's branches mean nothing to a user. Nor does the position that invalid JSON has as its `loc`.
    field = ".".join(str(part)[:100] for part in error["loc"] if "[" not in str(part))
    return f"{field}: {message_of(error)}" if field and error["type"] != "json_invalid" else message_of(error)
