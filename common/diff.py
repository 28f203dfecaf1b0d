"""Line and word diffs in close to linear time.

This is patience diff: items that occur once on each side anchor the match. `difflib` is quadratic or worse on long
tables and lists.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from common.words import UNSPACED

_CONTEXT = 2  # Unchanged lines around each change.
_DEPTH = 8  # Each level of recursion reads the text at most once, so this bounds the time.
_RUN = 6  # Items. Three words with their spaces seldom recur by chance.
_SHORT = 100  # Items. In less than this, single items are good enough anchors, even if they repeat.
_TOKEN = re.compile(rf"[{UNSPACED}]|(?:[^\W{UNSPACED}]|(?<=\d)[.,:](?=\d))+|\s+|.")


class Edit(NamedTuple):
    """`old[old_start:old_end]` became `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class Diff(NamedTuple):
    """The same hunks in two notations."""

    lines: list[str]  # Unified.
    words: list[str]  # As by `git diff --word-diff`: `[-old-]{+new+}`.


def diff(old: list[str], new: list[str], label: str = "", key: Callable[[str], str] = str) -> Diff:
    """Lines with equal `key` count as unchanged. `label` follows the header of each hunk."""
    result = Diff([], [])
    for hunk in _hunks(edits(list(map(key, old)), list(map(key, new)))):
        first, last = hunk[0], hunk[-1]
        lead, trail = min(_CONTEXT, first.old_start), min(_CONTEXT, len(old) - last.old_end)
        position = first.old_start - lead
        old_range, new_range = (
            _range(position, last.old_end + trail),
            _range(first.new_start - lead, last.new_end + trail),
        )
        header = f"@@ -{old_range} +{new_range} @@ {label}".rstrip()
        result.lines.append(header)
        result.words.append(header)
        for edit in (*hunk, Edit(last.old_end + trail, last.old_end + trail, 0, 0)):
            context = old[position : edit.old_start]
            removed, added = old[edit.old_start : edit.old_end], new[edit.new_start : edit.new_end]
            for sign, lines in ((" ", context), ("-", removed), ("+", added)):
                result.lines.extend(sign + line for line in lines)
            result.words.extend([*context, *_mark_lines(removed, added)])
            position = edit.old_end
    return result


def _hunks(found: Iterator[Edit]) -> list[list[Edit]]:
    hunks: list[list[Edit]] = []
    for edit in found:
        if not hunks or edit.old_start - hunks[-1][-1].old_end > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(edit)
    return hunks


def _range(start: int, end: int) -> str:
    return str(start + 1) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _mark_lines(old: list[str], new: list[str]) -> list[str]:
    if len(old) == len(new):  # Such as the rows of a table, each edited in place.
        return list(map(_mark_words, old, new))
    return _mark_words("\n".join(old), "\n".join(new)).split("\n")


def _mark_words(old_text: str, new_text: str) -> str:
    old, new = _TOKEN.findall(old_text), _TOKEN.findall(new_text)
    phrases: list[Edit] = []
    for edit in edits(old, new):
        if phrases and old[phrases[-1].old_end : edit.old_start] == [" "]:  # Neighbouring words get one mark.
            phrases[-1] = phrases[-1]._replace(old_end=edit.old_end, new_end=edit.new_end)
        else:
            phrases.append(edit)
    parts, position = [], 0
    for edit in phrases:
        parts += old[position : edit.old_start]
        parts.append(_marked("[-", old[edit.old_start : edit.old_end], "-]"))
        parts.append(_marked("{+", new[edit.new_start : edit.new_end], "+}"))
        position = edit.old_end
    return "".join(parts + old[position:])


def _marked(opening: str, tokens: list[str], closing: str) -> str:
    return "\n".join(line and f"{opening}{line}{closing}" for line in "".join(tokens).split("\n"))


def edits(old: Sequence[str], new: Sequence[str], within: Edit | None = None, depth: int = _DEPTH) -> Iterator[Edit]:
    """What turns `old` into `new`, in order."""
    old_start, old_end, new_start, new_end = within or (0, len(old), 0, len(new))
    while old_start < old_end and new_start < new_end and old[old_start] == new[new_start]:
        old_start, new_start = old_start + 1, new_start + 1
    while old_start < old_end and new_start < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    old_size, new_size = old_end - old_start, new_end - new_start
    anchors = _anchors(old[old_start:old_end], new[new_start:new_end]) if depth and old_size * new_size > 1 else []
    if not anchors:
        if old_size or new_size:
            yield Edit(old_start, old_end, new_start, new_end)
        return
    old_at = new_at = 0
    for old_next, new_next in (*anchors, (old_size, new_size)):
        if old_next > old_at or new_next > new_at:
            gap = Edit(old_start + old_at, old_start + old_next, new_start + new_at, new_start + new_next)
            yield from edits(old, new, gap, depth - 1)
        old_at, new_at = old_next + 1, new_next + 1


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Positions of equal items, rising on both sides.

    Unique items are best, then unique runs of items. Failing both, the nth copy of an item is paired with the nth.
    """
    shared, unique = _shared(old, new)
    if not unique and min(len(old), len(new)) > _SHORT:
        old_runs, new_runs = _runs(old), _runs(new)
        shared_runs, unique = _shared(old_runs, new_runs)
        if not shared_runs:  # It was rewritten, and the items that it shares are chance.
            return []
        if unique:
            old, new = old_runs, new_runs
    places: dict[Hashable, list[int]] = {item: [] for item in unique or shared}
    for position in reversed(range(len(new))):
        if new[position] in places:
            places[new[position]].append(position)
    return _longest_rising([(position, places[item].pop()) for position, item in enumerate(old) if places.get(item)])


def _shared(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[set[Hashable], set[Hashable]]:
    """The items that are on both sides, and those of them that are on each side once."""
    old_counts, new_counts = Counter(old), Counter(new)
    shared = old_counts.keys() & new_counts.keys()
    return shared, {item for item in shared if old_counts[item] == new_counts[item] == 1}


def _runs(items: Sequence[Hashable]) -> list[Hashable]:
    """The run that starts at each position."""
    return list(zip(*(items[start:] for start in range(_RUN)), strict=False))


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence whose second members rise, by patience sorting."""
    ends: list[int] = []  # For each length, the pair that ends a subsequence lowest.
    previous: list[int] = []
    values = [value for _, value in pairs]
    for index, value in enumerate(values):
        length = bisect_left(ends, value, key=values.__getitem__)
        previous.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [index]
    chosen, index = [], ends[-1] if ends else -1
    while index >= 0:
        chosen.append(pairs[index])
        index = previous[index]
    return chosen[::-1]
