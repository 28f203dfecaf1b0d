"""What pages declare: the format `data` against extruct, in what each finds and in CPU time.

    python -m bench.declared wcxb-dev.jsonl.xz articles-dev.jsonl.xz

extruct gives an `itemscope` without properties, such as a page's header, its whole text as `value`. The page does not
declare that, so on both sides an item's lone `value` is not counted.

It needs the `bench` dependency group. docs/content-model.md credits the makers of both sets.
"""

import argparse
import contextlib
import time
from collections import Counter
from pathlib import Path

from bench.harness import show
from bench.train.data import read
from workers.extract.data import read_items
from workers.extract.data.items import listed, short_name
from workers.extract.html import parse
from workers.extract.links import Resolver

SYNTAXES = ["json-ld", "microdata", "opengraph"]


def longline(document):
    return read_items(parse(document), Resolver(document.url))[0]


def peer(document):
    import extruct

    with contextlib.suppress(ValueError):  # lxml refuses some documents.
        return extruct.extract(document.body, document.url, syntaxes=SYNTAXES, errors="ignore", uniform=True)
    return {}


def properties(value):
    """Each property that has a value, at any depth, as its item's type and its name."""
    if isinstance(value, dict):
        if value.keys() - {"@context", "@type", "@id", "id"} == {"value"}:  # See the note at the top.
            value = value | {"value": None}
        types = [short_name(str(name)).rpartition("/")[2] for name in listed(value.get("@type"))]
        for name, inner in value.items():
            if name not in ("@context", "@graph", "@source") and inner not in (None, "", [], {}):
                yield min(types, default=""), short_name(name).removeprefix("@")
            if name != "@context":
                yield from properties(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from properties(inner)


def found(items, syntax):
    if syntax == "opengraph":  # A page has one such item, whatever its type.
        return {name.lower().removeprefix("og:") for _, name in properties(items)}
    return set(properties(items))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--misses", action="store_true", help="list what only extruct finds")
    options = parser.parse_args()
    documents = [record.document for record in read(*options.paths)]
    peer(documents[0])
    seconds, counts = Counter(), Counter()
    for document in documents:
        start = time.process_time()
        items = longline(document)
        middle = time.process_time()
        by_syntax = peer(document)
        seconds.update(ours=middle - start, theirs=time.process_time() - middle)
        for syntax in SYNTAXES:
            ours = found([item for item in items if item["@source"] == syntax], syntax)
            theirs = found(by_syntax.get(syntax, []), syntax)
            figures = [bool(ours), bool(theirs), len(ours & theirs), len(ours - theirs), len(theirs - ours)]
            counts.update({(syntax, column): figure for column, figure in enumerate(figures)})
            if options.misses and theirs - ours:
                print(document.url, syntax, sorted(theirs - ours)[:5])
    header = ["", "Pages, Longline", "Pages, extruct", "Properties, both", "Only Longline", "Only extruct"]
    rows = [[syntax, *(f"{counts[syntax, column]:,}" for column in range(5))] for syntax in SYNTAXES]
    show(f"{len(documents):,} pages", header, rows)
    ours, theirs = (1_000 * seconds[name] / len(documents) for name in ("ours", "theirs"))
    print(f"CPU for a page, parsing included: Longline {ours:.2f} ms, extruct {theirs:.2f} ms ({theirs / ours:.1f}x)")


if __name__ == "__main__":
    main()
