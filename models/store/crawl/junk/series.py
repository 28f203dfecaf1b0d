"""Numbered pages, such as `/news?page=7`. Some sites go on offering a next one when their items have run out."""

import re

from common.markdown.listings import without_targets

_NAME = r"page|paged|pg|pn|p|page_?(?:no|num|number)|seite|pagina|start|offset"
_NUMBER = re.compile(rf"(?:(?<=[?&])(?:{_NAME})=|(?<=/)(?:page|seite|pagina)[/-]?)(\d{{1,9}})(?![^&/?#.])", re.I)
_LABEL_OR_NUMBER = re.compile(r"(\[[^\[\]]*[^\W\d_][^\[\]]*\])|\[[^\[\]]*\]|\d+")
_PROSE = re.compile(r"(?:[\W\d_]*+[^\W\d_]){61}")  # A line with this many letters is no caption.
_FIRST_PAGES = 2  # Up to this number, a page is compared as it is, since it may be a copy of the unnumbered one.


def number_of(url: str) -> int:
    """0 if it has none."""
    return int(found[1]) if (found := _NUMBER.search(url)) else 0


def with_number(url: str, number: int) -> str:
    return _NUMBER.sub(lambda found: f"{found[0].removesuffix(found[1])}{number}", url, count=1)


def is_later_page(url: str) -> bool:
    return number_of(url) > _FIRST_PAGES


def first_pages(url: str) -> list[str]:
    """The addresses that the first numbered pages of its series may have."""
    return [with_number(url, number) for number in range(_FIRST_PAGES + 1)]


def unnumbered_page(url: str) -> str:
    """The address without its page number, which is usually that of the first page, and without a last slash."""
    return _NUMBER.sub("", url, count=1).replace("?&", "?").replace("&&", "&").rstrip("?&/")


def without_page_numbers(markdown: str) -> str:
    """The text without its links to other page numbers, and the numbers in captions such as "Page 7 of 3"."""
    return "\n".join(map(_without_numbers, without_targets(markdown).split("\n")))


def _without_numbers(line: str) -> str:
    is_content = line.startswith("|") or _PROSE.match(line)
    return line if is_content else _LABEL_OR_NUMBER.sub(lambda found: found[1] or "", line)
