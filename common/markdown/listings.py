"""The links in a page's Markdown, and whether the page is a listing: one that mostly points to other pages."""

import re

from common.urls import origin_of
from common.urls.shapes import path_of

_TARGET = re.compile(r"\]\(http[^)]*+\)")
_ADDRESS = re.compile(r"\]\((http[^\s)#]*)")
_LABEL = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]")
_HEADING = re.compile(r"(?:[-*] )?(#{1,6}) ")
_STARTS_WITH_LINK = re.compile(r"[\W\d_]*\[")
_WORD = re.compile(r"\w+")
_LISTED_SHARE = 0.7
_CAPTION = 80  # Characters of a date, a price or the like, that go with the link above them.


def targets(markdown: str) -> list[str]:
    return _ADDRESS.findall(markdown)


def without_targets(markdown: str) -> str:
    return _TARGET.sub("]", markdown)


def unlinked(markdown: str) -> str:
    """The text that is not part of a link."""
    return _LABEL.sub(" ", without_targets(markdown))


def is_listing(markdown: str, url: str) -> bool:
    """Whether most of the text is entries for other pages of the site: links, with their excerpts and captions."""
    site, listed, total, entries = f"{origin_of(url)}/", 0, 0, 0
    entry_level = 0  # Of the linked heading that this line is under.
    follows_entry = False
    for line in filter(str.strip, markdown.split("\n")):
        text, heading = without_targets(line).strip(), _HEADING.match(line)
        links_within_site = text != line.strip() and any(
            target.startswith(site) and target not in (url, path_of(url)) for target in targets(line)
        )
        is_entry = links_within_site and (bool(_STARTS_WITH_LINK.match(text)) or text.endswith("]"))
        if heading and len(heading[1]) <= (entry_level or 6):
            entry_level = len(heading[1]) if is_entry and not _WORD.search(unlinked(line)) else 0
        if is_entry and not heading and not entry_level:
            # A paragraph that happens to begin or end with a link is no entry. An excerpt breaks off before its link.
            rest = unlinked(line).strip()
            is_entry = len(rest) <= 3 * _CAPTION if text[0] in "-*|" else len(rest) <= _CAPTION or rest.endswith("…")
        follows_entry = is_entry or (follows_entry and not heading and len(text) <= _CAPTION)
        entries += is_entry
        if not heading or is_entry:
            total += len(text)
            listed += len(text) if entry_level or follows_entry else 0
    return entries > 0 and listed >= _LISTED_SHARE * total
