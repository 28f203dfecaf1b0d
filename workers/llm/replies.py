"""What a model's JSON must look like, and how its replies for the parts of one page become one."""

import json
from typing import Any

import orjson

from models.records import is_filled
from models.requests.records import schema_validator

Json = dict[str, Any]

_WRAPPER = "records"


class ReplyFormat:
    """A request's schema, as the model is shown it and as its replies are checked."""

    def __init__(self, schema: Json | None) -> None:
        self._schema = schema
        self._validator = schema_validator(schema or {"type": ["object", "array"]})
        self._is_list = bool(schema and schema.get("type") == "array")
        self.shown = self._wrapped(schema or {"type": "object", "additionalProperties": True})

    def for_a_part(self) -> "ReplyFormat":
        """A part of a page may lack a required value, and the model must not be made to invent it."""
        return ReplyFormat(_optional(self._schema))

    def read(self, reply: str) -> Any:
        """The JSON in a reply, without any words or code fence around it. Raises `ValueError` with what is wrong."""
        starts = [start for start in map(reply.find, "{[") if start >= 0]
        try:
            value, _ = json.JSONDecoder(strict=False).raw_decode(reply, min(starts, default=0))
            value = orjson.loads(orjson.dumps(value))  # Refuses what a result could not hold.
        except (ValueError, RecursionError, orjson.JSONEncodeError) as error:
            raise ValueError(f"it is not valid JSON: {error}") from None
        if self._is_list and isinstance(value, dict):
            value = value.get(_WRAPPER, value)
        return self.check(value)

    def check(self, value: Any) -> Any:
        if self._validator.is_valid(value):
            return value
        value = _without_nulls(value)  # Models write null for an optional value that they did not find.
        if error := next(self._validator.iter_errors(value), None):
            place = "/".join(map(str, error.instance_path))
            raise ValueError(f"{place}{': ' if place else ''}{error.message[:300]}")
        return value

    def _wrapped(self, schema: Json) -> Json:
        """OpenAI takes only an object at the top. Definitions stay there, where references look for them."""
        if not self._is_list:
            return schema
        definitions: Json = {name: schema[name] for name in ("$defs", "definitions") if name in schema}
        inner = {name: value for name, value in schema.items() if name not in (*definitions, "$schema", "$id")}
        return {"type": "object", "properties": {_WRAPPER: inner}, "required": [_WRAPPER], **definitions}


def merge(first: Any, second: Any) -> Any:
    """Lists are joined, and of two other values the first counts."""
    if isinstance(first, dict) and isinstance(second, dict):
        return {name: merge(first.get(name), second.get(name)) for name in first | second}
    if isinstance(first, list) and isinstance(second, list):
        seen = set(map(_spelled, first))
        return first + [item for item in second if _spelled(item) not in seen]
    return first if is_filled(first) or second is None else second


def _spelled(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def _optional(schema: Any) -> Any:
    """The schema with nothing required of the page as a whole. An item of a list must still be complete."""
    if not isinstance(schema, dict):
        return schema
    relaxed = {name: value for name, value in schema.items() if name not in ("required", "minItems", "minProperties")}
    if "properties" in schema:
        relaxed["properties"] = {name: _optional(inner) for name, inner in schema["properties"].items()}
    return relaxed


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(inner) for name, inner in value.items() if inner is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
