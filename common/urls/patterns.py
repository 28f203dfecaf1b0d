"""The `include` and `exclude` patterns of a crawl."""

import re
from collections.abc import Callable, Sequence

import re2

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True
_OPTIONS.max_mem = 64 << 20
_WHOLE_URL = re.compile(r"(?:re:\^?)?https?\??:|re:\(\?url\)")


def _source(pattern: str) -> str:
    if pattern.startswith("re:"):
        return pattern.removeprefix("re:").removeprefix("(?url)")
    glob = pattern if pattern.startswith(("/", "*")) or _WHOLE_URL.match(pattern) else f"/{pattern}"
    return "^" + ".*".join(map(re2.escape, re.split(r"\*+", glob))) + r"(?:\?.*)?$"


def _compile(patterns: list[str]) -> list[Callable[[bytes], object]]:
    """As few expressions as RE2 will take, so that a URL is read once however many patterns there are."""
    sources = list(map(_source, patterns))
    try:
        joined = sources[0] if len(sources) == 1 else "|".join(f"(?:{source})" for source in sources)
        return [re2.compile(joined.encode(), _OPTIONS).search]
    except re2.error as error:
        if half := len(patterns) // 2:
            return _compile(patterns[:half]) + _compile(patterns[half:])
        reason = error.args[0].decode(errors="replace")
        raise ValueError(f"{patterns[0]!r} is not a valid pattern: {reason}") from None


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Tell whether any pattern matches a URL.

    A pattern sees the path and query, or the whole URL if it starts with the scheme or with `re:(?url)`.
    A glob's `*` matches anything, and it must match from the start to the end of the path or of the query.
    A `re:` pattern may match anywhere.
    """
    groups: dict[tuple[bool, str], list[str]] = {}
    for pattern in patterns:
        alone = pattern if r"\Q" in pattern else ""  # An open quote would swallow its neighbours.
        groups.setdefault((bool(_WHOLE_URL.match(pattern)), alone), []).append(pattern)
    tests = [(test, whole) for (whole, _), group in groups.items() for test in _compile(group)]

    def matches(url: str) -> bool:
        address = url.encode()
        path = address[address.index(b"/", 8) :]
        return any(test(address if whole else path) for test, whole in tests)

    return matches
