"""The `include` and `exclude` patterns of a crawl."""

import re
from collections.abc import Callable, Sequence

import re2

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_WHOLE_URL = re.compile(r"(?:re:\^?)?https?\??:|re:\(\?url\)")


def _compile(pattern: str) -> Callable[[str], object]:
    if pattern.startswith("re:"):
        source = pattern.removeprefix("re:").removeprefix("(?url)")
    else:
        glob = pattern if pattern.startswith(("/", "*")) or _WHOLE_URL.match(pattern) else f"/{pattern}"
        source = "^" + ".*".join(map(re2.escape, re.split(r"\*+", glob))) + r"(?:\?.*)?$"
    try:
        return re2.compile(source, _OPTIONS).search  # type: ignore[no-any-return]
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ValueError(f"{pattern!r} is not a valid pattern: {reason}") from None


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Tell whether any pattern matches a URL.

    A pattern sees the path and query, or the whole URL if it starts with the scheme or with `re:(?url)`.
    A glob's `*` matches anything, and it must match from the start to the end of the path or of the query.
    A `re:` pattern may match anywhere.
    """
    tests = [(_compile(pattern), bool(_WHOLE_URL.match(pattern))) for pattern in patterns]

    def matches(url: str) -> bool:
        path = url[url.index("/", 8) :]
        return any(test(url if whole else path) for test, whole in tests)

    return matches
