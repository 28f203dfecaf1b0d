"""The two sets of labelled pages, and their measures. docs/content-model.md credits their makers."""

import json
import lzma
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import turbohtml
from markdown_it import MarkdownIt
from publicsuffixlist import PublicSuffixList

from workers.document import Document

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@dataclass
class Record:
    document: Document
    domain: str
    kind: str | None  # WCXB gives each page a kind and its whole content. The articles have only snippets.
    reference: str | None
    wanted: list[str]
    unwanted: list[str]
    metadata: dict[str, str | None]


def read(*paths: Path) -> list[Record]:
    suffixes, records = PublicSuffixList(), []
    for path in paths:
        with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
            for number, row in enumerate(map(json.loads, lines)):
                url = row["url"] if (row["url"] or "").startswith("http") else f"https://page-{number}.example/"
                host, is_wcxb = urlsplit(url).hostname or url, "main_content" in row
                body = row["html"] if is_wcxb else row["html"].encode("latin-1")
                author = ", ".join(row["author"]) if isinstance(row["author"], list) else row["author"]
                record = Record(
                    document=Document(url, body, content_type="text/html"),
                    domain=suffixes.privatesuffix(host) or host,
                    kind=row.get("page_type"),
                    reference=row["main_content"] or "" if is_wcxb else None,
                    wanted=[one_line(snippet) for snippet in row["with"] or ()],
                    unwanted=[one_line(snippet) for snippet in row["without"] or ()],
                    metadata={"title": row["title"], "date": row.get("date"), "author": author},
                )
                records.append(record)
    return records


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def one_line(text: str) -> str:
    return " ".join(text.split())


def plain_text(markdown: str) -> str:
    return one_line(turbohtml.parse_fragment(_MARKDOWN.render(markdown)).text)


def word_f1(text: str, reference: str) -> float:
    """Compare two bags of words. Two empty bags agree."""
    found, wanted = Counter(words(text)), Counter(words(reference))
    return 2 * (found & wanted).total() / (found.total() + wanted.total()) if found or wanted else 1.0
