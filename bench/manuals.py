"""Check that a manual loses nothing: every heading, code block and table of each page's body is in its Markdown.

    python -m bench.manuals /usr/share/doc/postgresql-doc-15/html /usr/share/doc/python3.11/html

The Markdown is read back with a CommonMark parser. Exits with 1 if anything is missing.
"""

import argparse
import re
import sys
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import turbohtml
from markdown_it import MarkdownIt
from turbohtml import Element

from models.errors import PageError
from models.requests.pages import ReadOptions
from workers.document import Document
from workers.extract import extract

HEADINGS = "h1, h2, h3, h4, h5, h6"
NOT_BODY = "script, style, noscript, nav, [role=navigation], .navheader, .navfooter, .headerlink, .linenos"
COMMONMARK = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


def letters(element: Element) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", element.text))


def lines(element: Element) -> tuple[str, ...]:
    """Code as it must come through: every line, with its indentation."""
    return tuple(line.rstrip() for line in element.text.replace("\xa0", " ").split("\n") if line.strip())


def check(html: bytes, markdown: str) -> Iterator[tuple[str, str, bool]]:
    """For each part of the body: its kind, its start, and whether it came through."""
    tree = turbohtml.parse(html)
    body = tree.select_one("[role=main]") or tree.select_one("main") or tree.select_one("body") or Element("body")
    body.remove(NOT_BODY)
    output = turbohtml.parse_fragment(COMMONMARK.render(markdown))
    text = letters(output)

    headings = Counter(map(letters, output.select(HEADINGS)))
    for heading in body.select(HEADINGS):
        if name := letters(heading):
            headings[name] -= 1
            yield "headings", heading.text, headings[name] >= 0 or (bool(heading.closest("td, th")) and name in text)

    blocks = Counter(map(lines, output.select("pre")))
    spans = {code.text.replace("\xa0", " ").strip() for code in output.select("table code")}
    for pre in body.select("pre"):
        if code := lines(pre):
            blocks[code] -= 1
            in_cell = bool(pre.closest("td")) and all(line.strip() in spans for line in code)
            yield "code blocks", pre.text, blocks[code] >= 0 or in_cell

    cells = set(map(letters, output.select("td, th")))
    for table in body.select("table"):
        wanted = {letters(cell) for cell in table.select("td, th") if not cell.select_one("table")} - {""}
        # A table with headings and several columns must still be a table. Any other may have been layout.
        is_data = table.select_one("th") and table.select_one("td + td") and not table.select_one("table")
        yield "tables", table.text, wanted <= cells if is_data else all(cell in text for cell in wanted)


def measure(folder: Path, every: int) -> int:
    total: Counter[str] = Counter()
    missing: Counter[str] = Counter()
    paths, seconds = sorted(folder.rglob("*.html"))[::every], 0.0
    for path in paths:
        html = path.read_bytes()
        document = Document(f"https://manual.example/{path.relative_to(folder)}", html, content_type="text/html")
        start = time.process_time()
        try:
            page = extract(document, ReadOptions())
            fault = "an empty shell" if page.is_shell else None
        except PageError as error:
            fault = error.code
        seconds += time.process_time() - start
        total["pages"] += 1
        if fault:
            missing["pages"] += 1
            print(f"  {path}: read as {fault}")
            continue
        for kind, text, found in check(html, page.formats["markdown"]):
            total[kind] += 1
            if not found:
                missing[kind] += 1
                print(f"  {path}: missing from {kind}: {' '.join(text.split())[:70]!r}")
    counts = ", ".join(f"{count - missing[kind]:,} of {count:,} {kind}" for kind, count in total.items())
    print(f"{folder}: {counts}; {seconds / len(paths) * 1000:.2f} ms of CPU a page" if paths else f"{folder}: no HTML")
    return missing.total() if paths else 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, help="folders of HTML files")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="read only every Nth page")
    arguments = parser.parse_args()
    sys.exit(1 if sum(measure(folder, arguments.every) for folder in arguments.folders) else 0)


if __name__ == "__main__":
    main()
