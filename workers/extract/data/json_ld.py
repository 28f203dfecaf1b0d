"""JSON-LD blocks. Each is read alone, so a broken one costs only itself."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson
from turbohtml import Document, Element

from workers.extract.data.items import DEPTH, Item, listed, short_name

# What templates leave in and around the JSON. Strings are matched first, so that their insides are kept.
_NOT_JSON = re.compile(
    r"""("(?:[^"\\]++|\\.)*+"?)|/\*.*?(?:\*/|\Z)|//[^\n]*|<!--|-->|<!\[CDATA\[|\]\]>|,(?=\s*+[]}])|;""", re.S
)


def read(tree: Document) -> tuple[list[Item], list[str]]:
    """The nodes of all blocks, with `@graph` unwrapped, and what is wrong with the blocks that cannot be read."""
    items: list[Item] = []
    problems = []
    for number, block in enumerate(blocks(tree), 1):
        if text := block.text.strip():
            try:
                items += _nodes(_normal(parse(text), 0))
            except (ValueError, RecursionError) as error:
                problems.append(f"JSON-LD block {number} is not valid JSON: {error}")
    return items, problems


def blocks(tree: Document) -> list[Element]:
    return tree.select("script[type*='ld+json' i]")


def parse(text: str) -> Any:
    """Accepts comments, trailing commas and line breaks in strings. A block that is cut short is not guessed at."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        value = json.loads(_NOT_JSON.sub(r"\1", text), strict=False, parse_constant=lambda _: None)
        # This parser also accepts half a character and integers of any size, which could not be stored.
        return orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _normal(value: Any, depth: int) -> Any:
    """Without `@context`, and with schema.org's names in their short form."""
    if depth > DEPTH:
        return None
    if isinstance(value, list):
        return [_normal(inner, depth + 1) for inner in value]
    if not isinstance(value, dict):
        return value
    node = {short_name(name): _normal(inner, depth + 1) for name, inner in value.items() if name != "@context"}
    if types := [short_name(name) for name in listed(node.get("@type")) if isinstance(name, str)]:
        node["@type"] = types if len(types) > 1 else types[0]
    return node


def _nodes(value: Any) -> Iterator[Item]:
    if isinstance(value, list):
        for inner in value:
            yield from _nodes(inner)
    elif isinstance(value, dict):
        graph = value.pop("@graph", None)
        if value and (graph is None or "@type" in value):
            yield value
        yield from _nodes(graph)
