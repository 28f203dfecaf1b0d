"""Score PDF extraction against the HTML edition of the same manual, beside pdf-inspector.

    apt-get download debian-reference-en debian-policy developers-reference maint-guide debian-faq bzip2-doc
    for package in *.deb; do dpkg-deb -x "$package" root; done
    python -m bench.pdfs root

Each score is an F1 over the parts of the two editions: runs of four words, headings, pairs of neighbouring table
cells, and lines of code blocks.
"""

import argparse
import gzip
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import mean

import pdf_inspector
import turbohtml
from turbohtml import Element

from bench.harness import show
from bench.manuals import COMMONMARK, HEADINGS, NOT_BODY, letters
from models.requests.pages import ReadOptions
from workers.document import Document
from workers.extract import extract

# Under usr/share: the PDF, and the pages of the HTML edition.
MANUALS = {
    "Debian Reference": ("debian-reference/debian-reference.en.pdf", "debian-reference/*.en.html"),
    "Debian Policy": ("doc/debian-policy/policy.pdf", "doc/debian-policy/policy.html/*.html"),
    "Developer's Reference": ("developers-reference/developers-reference.pdf", "developers-reference/*.html"),
    "New Maintainers' Guide": ("doc/maint-guide/maint-guide.en.pdf", "doc/maint-guide/html/*.html"),
    "Debian FAQ": ("doc/debian/FAQ/debian-faq.en.pdf", "doc/debian/FAQ/*.en.html"),
    "File Hierarchy Standard": ("doc/debian-policy/fhs/fhs-3.0.pdf", "doc/debian-policy/fhs/*.html"),
    "bzip2": ("doc/bzip2/manual.pdf", "doc/bzip2/manual.html"),
}
READERS: dict[str, Callable[[bytes], str]] = {
    "Longline": lambda pdf: extract(Document("https://manual.example/", pdf), ReadOptions()).formats["markdown"],
    "pdf-inspector": lambda pdf: pdf_inspector.process_pdf_bytes(pdf).markdown or "",
}
KINDS = ("text", "headings", "table cells", "code")
_ONE_PAGE_COPY = "developers-reference.html"
_NUMBERING = re.compile(r"^\s*(?:(?:chapter|appendix)\s+\w+\W*|(?:[A-Z]\.)?[\d.]+)", re.I)


def parts(body: Element) -> dict[str, Counter[object]]:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", " ".join(body.strings)).lower())
    rows = ([text for cell in row.select("td, th") if (text := letters(cell))] for row in body.select("tr"))
    titles = (re.sub(r"[\W_]+", "", _NUMBERING.sub("", heading.text)).lower() for heading in body.select(HEADINGS))
    found = (
        zip(words, words[1:], words[2:], words[3:], strict=False),
        titles,
        (pair for row in rows for pair in pairwise(row)),
        (re.sub(r"[\W_]+", "", line) for pre in body.select("pre") for line in pre.text.split("\n")),
    )
    return {kind: Counter(filter(None, items)) for kind, items in zip(KINDS, found, strict=True)}


def reference(pages: list[Path]) -> dict[str, Counter[object]]:
    whole = Element("div")
    for path in pages:
        tree = turbohtml.parse(path.read_bytes())
        if body := tree.select_one("[role=main]") or tree.select_one("body"):
            # DocBook lays out its notes as tables, which the PDF edition does not.
            for note in body.select(":is(.note, .tip, .caution, .warning, .important) :is(table, tr)"):
                note.tag = "div"
            whole.append(body.remove(NOT_BODY).extract())
    return parts(whole)


def f1(found: Counter[object], wanted: Counter[object]) -> float | None:
    """None where the manual has too few such parts to judge by."""
    return 2 * (found & wanted).total() / (found.total() + wanted.total()) if wanted.total() >= 20 else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("root", type=Path, help="where the packages are unpacked, or / if they are installed")
    parser.add_argument("--readers", nargs="+", choices=READERS, default=list(READERS))
    arguments = parser.parse_args()
    share, rows = arguments.root / "usr/share", []
    for name, (file, pages) in MANUALS.items():
        path = share / file
        pdf = path.read_bytes() if path.exists() else gzip.decompress(path.with_suffix(".pdf.gz").read_bytes())
        wanted = reference([page for page in sorted(share.glob(pages)) if page.name != _ONE_PAGE_COPY])
        for reader in arguments.readers:
            start = time.process_time()
            markdown = READERS[reader](pdf)
            seconds = time.process_time() - start
            found = parts(turbohtml.parse_fragment(COMMONMARK.render(markdown)))
            rows.append([name, reader, *(f1(found[kind], wanted[kind]) for kind in KINDS), seconds])
    for reader in arguments.readers:
        columns = zip(*(row[2:] for row in rows if row[1] == reader), strict=True)
        rows.append(["Mean", reader, *(mean(value for value in column if value is not None) for column in columns)])
    shown = [[*row[:2], *("" if value is None else f"{value:.2f}" for value in row[2:])] for row in rows]
    show("PDFs against their HTML editions", ["Manual", "Reader", *KINDS, "CPU seconds"], shown)


if __name__ == "__main__":
    main()
