"""Whether two versions of a page differ, and how."""

import asyncio
from typing import Any

import orjson

from common.diff import diff
from common.urls.noise import without_noise
from workers.crawl.record_changes import record_changes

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
    }


def _record_lines(changes: list[Fields], side: str) -> str:
    """The `old` or the `new` values, for the diff."""
    lines = []
    for change in changes:
        values = {change["field"]: change[side]} if change["field"] else change[side] or {}
        lines += [f"{name}: {orjson.dumps(value).decode()}" for name, value in values.items()]
    return "\n".join(lines)


async def compare(before: Fields, after: Fields) -> Fields:
    """The result's `change`, with its diffs if it has changed."""
    old, new = watched(before), watched(after)
    if changes := record_changes(before, after):
        old["records"], new["records"] = _record_lines(changes, "old"), _record_lines(changes, "new")
    if old == new and not changes:
        return {"change": "same"}
    found = await asyncio.to_thread(_differences, old, new)
    return found | {"change": "changed", "record_changes": changes} if changes else found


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
