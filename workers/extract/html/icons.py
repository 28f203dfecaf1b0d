"""Icons that are all that a table cell says, such as the ticks and crosses of a feature table."""

import re
from itertools import pairwise

from turbohtml import Element

from workers.extract.html.dom import attr, names, words

_TICK, _CROSS = "✓", "✗"
FONT_CLASSES = names("fa fas far fa-solid fa-regular bi glyphicon icon mdi dashicons octicon")
_NAMES = {
    _CROSS: re.compile(
        r"(?<![a-z])(?:cross|close|times|xmark|cancel|(?<=[a-z]-)x(?![\w-])|x-(?:mark|circle|lg))(?![a-z])"
    ),
    _TICK: re.compile(r"(?<![a-z])(?:check|checkmark|tick|done)(?![a-z])"),
}
# The strokes of each sign, in a unit square. A point is x + yj, with y growing downwards.
_STROKES = {_CROSS: ((0, 1 + 1j), (1j, 1)), _TICK: ((0.55j, 0.35 + 1j), (0.35 + 1j, 1))}
_TOLERANCE = 0.2
_COMMAND = re.compile(r"([a-df-z])([^a-df-z]*)", re.I)
_NUMBER = re.compile(r"-?(?:\d*\.\d+|\d+)")
_ARGUMENTS = {"m": 2, "l": 2, "t": 2, "h": 1, "v": 1, "s": 4, "q": 4, "c": 6, "a": 7}
_MAX_PATH = 2_000  # Characters. A longer path draws a picture.


def label(icon: Element) -> str:
    """What the icon says: its own label, or else the sign that its name or its shape shows. Empty if unknown."""
    if text := attr(icon, "aria-label") or words(icon.select_one("title")) or attr(icon, "title"):
        return text
    parts = (icon, *icon.select("use"))
    name = " ".join(attr(part, key) for part in parts for key in ("class", "data-icon", "href", "xlink:href")).lower()
    for sign, pattern in _NAMES.items():
        if pattern.search(name):
            return sign
    lines = [line for path in icon.select("path")[:4] for line in _subpaths(attr(path, "d")[:_MAX_PATH])]
    # A sign may be drawn in several strokes, or stand inside a circle.
    drawings = [lines, *([line] for line in lines)]
    return next((sign for each in drawings for sign, strokes in _STROKES.items() if _follows(each, strokes)), "")


def _subpaths(path: str) -> list[list[complex]]:
    """The corners of each line of an SVG path. A curve counts as a straight step to its end."""
    lines: list[list[complex]] = [[0j]]
    for command, arguments in _COMMAND.findall(path):
        kind, numbers = command.lower(), list(map(float, _NUMBER.findall(arguments)))
        if kind not in _ARGUMENTS:
            lines[-1].append(lines[-1][0])
            continue
        for end in range(_ARGUMENTS[kind], len(numbers) + 1, _ARGUMENTS[kind]):
            here, last = lines[-1][-1], numbers[end - 1]
            origin = here if command.islower() else 0j
            x = here.real if kind == "v" else origin.real + (last if kind == "h" else numbers[end - 2])
            y = here.imag if kind == "h" else origin.imag + last
            if kind == "m" and end == 2:
                lines.append([])
            lines[-1].append(complex(x, y))
    return lines[1:]


def _follows(lines: list[list[complex]], strokes: tuple[tuple[complex, complex], ...]) -> bool:
    """Whether a drawing, scaled to the unit square, stays near the strokes and reaches all their ends."""
    points = [point for line in lines for a, b in pairwise(line) for point in (a, (a + b) / 2, b)]
    xs, ys = [point.real for point in points], [point.imag for point in points]
    if not points or min(xs) == max(xs) or min(ys) == max(ys):
        return False
    left, top, width, height = min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
    points = [complex((x - left) / width, (y - top) / height) for x, y in zip(xs, ys, strict=True)]
    samples = [a + (b - a) * step / 8 for a, b in strokes for step in range(9)]
    ends = [end for stroke in strokes for end in stroke]
    return _all_near(points, samples) and _all_near(ends, points)


def _all_near(points: list[complex], others: list[complex]) -> bool:
    return all(any(abs(point - other) <= _TOLERANCE for other in others) for point in points)
