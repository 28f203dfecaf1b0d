"""Whether two versions of a page differ, and how."""

import asyncio
from typing import Any

import orjson

from common.diff import diff
from common.urls.noise import without_noise

Fields = dict[str, Any]

# The first of these that a result has stands for its content. The others show the same, or more than was selected.
_CONTENT = ("markdown", "text", "html", "raw_html", "links", "screenshot")
_HEADER = ("--- before", "+++ after")


def watched(fields: Fields) -> dict[str, str]:
    """The parts of a result in which a difference is a change, as text, by the label of their hunks in a diff."""
    content = next((fields[name] for name in _CONTENT if fields.get(name) is not None), "")
    return {
        "": content if isinstance(content, str) else "\n".join(content),
        "title": fields.get("title") or "",
        "url": fields["url"],
        "records": "\n\n".join(map(_record_lines, fields.get("records") or ())),
    }


def _record_lines(record: Any) -> str:
    pairs = sorted(record.items()) if isinstance(record, dict) else [("value", record)]
    return "\n".join(f"{name}: {orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()}" for name, value in pairs)


async def compare(before: Fields, after: Fields) -> Fields:
    """The result's `change`, with its diffs if it has changed."""
    old, new = watched(before), watched(after)
    if old == new:
        return {"change": "same"}
    return await asyncio.to_thread(_differences, old, new)


def _differences(old: dict[str, str], new: dict[str, str]) -> Fields:
    diffs = [diff(_lines(old[part]), _lines(new[part]), part, without_noise) for part in new if old[part] != new[part]]
    if not any(found.lines for found in diffs):
        return {"change": "same"}
    return {
        "change": "changed",
        "diff": "\n".join([*_HEADER, *(line for found in diffs for line in found.lines)]),
        "word_diff": "\n".join(line for found in diffs for line in found.words),
    }


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
