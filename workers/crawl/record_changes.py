"""Which fields of a page's records have changed since the earlier job, with their old and new values."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import orjson

from common.urls.noise import without_noise
from models.records import is_model_error, rows_of

Fields = dict[str, Any]


class _Row(NamedTuple):
    number: int
    url: str | None
    values: Fields


def record_changes(before: Fields, after: Fields) -> list[Fields]:
    """`{record, field, old, new}` for each value that differs. For a whole record that came or went, `field` is null.

    `record` is its place on the page now, and null if it is gone. Records that only moved have not changed.
    """
    has_model_failed = any(is_model_error(error["code"]) for error in after.get("record_errors", ()))
    has_no_answer = has_model_failed and not after.get("records")
    if "records" not in after or has_no_answer or before.get("records") == after["records"]:
        return []
    old, new = _rows(before), _rows(after)
    pairs: list[tuple[_Row, _Row]] = []
    shared = {link for rows in (old, new) for link, count in Counter(map(_link, rows)).items() if count > 1}
    # From the surest sign that two records are one thing to the weakest. A link that several have names none of them.
    for key in (_all_values, _link_and_name, lambda row: _link(row) if row.url and _link(row) not in shared else None):
        old, new = _pair(old, new, key, pairs)
    if len(old) == len(new):
        old, new = _pair(old, new, lambda row: (row.number, row.url), pairs)
    changes = [
        _change(now.number, now.url, name, was.values.get(name), now.values.get(name))
        for was, now in sorted(pairs, key=lambda pair: pair[1].number)
        for name in now.values | was.values
        if _without_noise(was.values.get(name)) != _without_noise(now.values.get(name))
    ]
    changes += [_change(row.number, row.url, None, None, row.values) for row in new]
    return changes + [_change(None, row.url, None, row.values, None) for row in old]


def _rows(result: Fields) -> list[_Row]:
    rows = rows_of(result)
    urls = result.get("record_urls") or [None] * len(rows)
    return [_Row(number, url, values) for number, (url, values) in enumerate(zip(urls, rows, strict=True))]


def _pair(
    old: list[_Row], new: list[_Row], key: Callable[[_Row], Hashable], pairs: list[tuple[_Row, _Row]]
) -> tuple[list[_Row], list[_Row]]:
    """Add the rows with equal keys to `pairs`, and give the rest."""
    waiting: defaultdict[Hashable, deque[_Row]] = defaultdict(deque)
    for row in old:
        waiting[key(row)].append(row)
    unpaired = []
    for row in new:
        if (value := key(row)) is not None and waiting[value]:
            pairs.append((waiting[value].popleft(), row))
        else:
            unpaired.append(row)
    return sorted((row for rows in waiting.values() for row in rows), key=lambda row: row.number), unpaired


def _without_noise(value: Any) -> Any:
    """An address may carry a session id or a cache buster that is new on each visit."""
    if isinstance(value, list):
        return list(map(_without_noise, value))
    return without_noise(value) if isinstance(value, str) else value


def _all_values(row: _Row) -> Hashable:
    values = {name: _without_noise(value) for name, value in row.values.items()}
    return _without_noise(row.url), orjson.dumps(values, option=orjson.OPT_SORT_KEYS)


def _link(row: _Row) -> Hashable:
    return _without_noise(row.url), str(row.values.get("sku"))


def _link_and_name(row: _Row) -> Hashable:
    """Without a `name`, its first text usually is one."""
    texts = (value for value in (row.values.get("name"), *row.values.values()) if isinstance(value, str))
    name = next(texts, None)
    return (_link(row), _without_noise(name)) if name else None


def _change(record: int | None, url: str | None, field: str | None, old: Any, new: Any) -> Fields:
    return {"record": record, "url": url, "field": field, "old": old, "new": new}
