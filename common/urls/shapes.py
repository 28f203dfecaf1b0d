"""The parts of a URL, and its shape: what it has in common with the URLs that the same page template serves."""

import re
from urllib.parse import unquote

_NUMBERED = re.compile(r"(?<![^\W_])[^\W_]*\d[^\W_]*")
_NAMESPACE = re.compile(r"([^\W\d_]{2,30})(?::|%3[Aa])(?!//|%2[Ff])")  # As in `Help:Contents`.
_EXTENSION = re.compile(r"\.[a-z]{2,5}$")
_LENGTH = 300


def split(url: str) -> tuple[str, list[str], str]:
    """The origin, the path's segments and the query."""
    address, _, query = url.partition("#")[0].partition("?")
    scheme, _, host, *segments = address.split("/")
    return f"{scheme}//{host}", [segment for segment in segments if segment], query


def path_of(url: str) -> str:
    """The URL up to its query."""
    return url.partition("#")[0].partition("?")[0]


def parameters(url: str) -> list[tuple[str, str]]:
    """The query's names and values, as they are spelled."""
    query = url.partition("#")[0].partition("?")[2]
    return [pair.partition("=")[::2] for pair in query.split("&") if pair]


def without(url: str, name: str) -> str:
    """The URL without a parameter, whether that follows `?`, `&` or `;`."""
    address, mark, route = url.partition("#")
    path, _, query = address.partition("?")
    in_path = re.compile(rf";{re.escape(name)}=[^;/]*")
    pairs = (in_path.sub("", pair) for pair in query.split("&") if pair and pair.partition("=")[0] != name)
    query = "&".join(pairs)
    return f"{in_path.sub('', path)}{'?' if query else ''}{query}{mark}{route}"


def shape_of(url: str) -> str:
    """`https://example.org/shop/*?colour&size` for `https://example.org/shop/boats?size=2&colour=red`.

    The first segment stays where it is a folder or takes a query, and so does the name of a script with a query.
    """
    origin, segments, query = split(url)
    parts = [_wildcard(segment) for segment in segments]
    if parts and (query or len(parts) > 1):
        parts[0] = _NUMBERED.sub("0", segments[0]) if parts[0] in ("*", "0") else parts[0]
    if parts and query and _EXTENSION.search(segments[-1]):
        parts[-1] = _NUMBERED.sub("0", segments[-1])
    shape = f"{origin}/{'/'.join(parts)}"
    if query:
        names = {_NUMBERED.sub("0", name) + _namespace(value) for name, value in parameters(url)}
        shape += "?" + "&".join(sorted(names))
    return shape[:_LENGTH]


def _wildcard(segment: str) -> str:
    return "0" if segment.isdigit() else f"*{_namespace(segment)}"


def _namespace(text: str) -> str:
    match = (":" in text or "%" in text) and _NAMESPACE.match(unquote(text))
    return f":{match[1]}" if match else ""
