"""The pages of WCXB, the Web Content Extraction Benchmark by Murrough Foley (CC BY 4.0), and its measure."""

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
    url: str
    domain: str
    kind: str
    html: str
    reference: str

    @property
    def document(self) -> Document:
        return Document(self.url, self.html, content_type="text/html")


def read(path: Path) -> list[Record]:
    suffixes, records = PublicSuffixList(), []
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            url = row["url"] or f"https://page-{row['id']}.example/"
            host = urlsplit(url).hostname or url
            domain = suffixes.privatesuffix(host) or host
            records.append(Record(url, domain, row["page_type"], row["html"], row["main_content"] or ""))
    return records


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def f1(markdown: str, reference: str) -> float:
    """Compare the bags of words of the rendered Markdown and the reference. Two empty bags agree."""
    found = Counter(words(turbohtml.parse_fragment(_MARKDOWN.render(markdown)).text))
    wanted = Counter(words(reference))
    return 2 * (found & wanted).total() / (found.total() + wanted.total()) if found or wanted else 1.0
