"""A flag as plain data, and the parsers that turn its text into a field's value."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from cli.options import is_file


class Syntax(NamedTuple):
    metavar: str | None  # None for a switch, which takes no value.
    repeats: bool = False
    parser: str = "text"  # A key of `PARSERS`.


class Flag(NamedTuple):
    field: str
    names: list[str]
    help: str
    section: str | None
    syntax: Syntax


def flag(field: str) -> str:
    return f"--{field.replace('_', '-')}"


def _json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not valid JSON: {error}") from None


def _pairs(texts: list[str], sign: str, between: str | None = None) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for text in map(str.strip, texts):
        if text.startswith("{"):
            found |= _json(text)
            continue
        for pair in filter(str.strip, text.split(between) if between else [text]):
            name, has_sign, value = pair.partition(sign)
            if not has_sign:
                raise ValueError(f"give name{sign}value, or a JSON object")
            found[name.strip()] = value.strip()
    return found


def _json_items(texts: list[str]) -> list[Any]:
    return [step for given in map(_json, texts) for step in (given if isinstance(given, list) else [given])]


def _json_or_file(text: str) -> Any:
    if text.lstrip().startswith("{"):
        return _json(text)
    try:
        return _json(Path(text).expanduser().read_bytes())
    except OSError as error:  # The text is not quoted, since it may be a password in broken JSON.
        raise ValueError(f"give a JSON object, or a file that holds one ({error.strerror})") from None


def _extract(text: str) -> Any:
    """JSON, a file of JSON, or a prompt. JSON that has neither `schema` nor `prompt` is the schema itself."""
    if not (text.lstrip().startswith("{") or is_file(text) or re.fullmatch(r"\S+\.json", text, re.I)):
        return {"prompt": text}
    given = _json_or_file(text)
    return given if isinstance(given, dict) and given.keys() & {"schema", "prompt"} else {"schema": given}


PARSERS: dict[str, Callable[[Any], Any]] = {
    "text": lambda given: given,
    "words": lambda texts: re.findall(r"[^,\s]+", " ".join(texts)),
    "json": _json,
    "json_or_file": _json_or_file,
    "json_items": _json_items,
    "headers": lambda texts: _pairs(texts, ":"),
    "cookies": lambda texts: _pairs([re.sub(r"(?i)^\s*cookie:", "", text) for text in texts], "=", ";"),
    "fields": lambda texts: _pairs(texts, "="),
    "extract": _extract,
    "webhook": lambda text: _json(text) if text.lstrip().startswith("{") else {"url": text},
}
