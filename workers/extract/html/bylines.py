"""The author and the date that a page shows beside its headline, for pages that do not declare them."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice, zip_longest

from turbohtml import Element, Node, Text

from workers.extract.html.dates import declared_date, find_date
from workers.extract.html.dom import attr, holds, words

# Dates and names in these belong to something else than the page.
_ELSEWHERE = (
    "script, style, noscript, select, nav, aside, figcaption, blockquote, #comments, .comments, .comment, "
    ".comment-list, label, .commentlist, #sidebar, .sidebar, .related, .related-posts, .teaser"
)
_AUTHOR_BOXES = "[class*=author], .autor, .byline"
_DATE_BOXES = "[class*=date], [class*=meta]"
_NO_NAME = re.compile(r"author|autor|auteur|byline|^name$|\bvon$|[*@:]", re.I)
_BY_WORDS = r"by|von|par|por|door|autor(?:in)?:|author:|auteur ?:|text:|автор:|作者[:：]"
_BY = re.compile(rf"(?:^|\W)(?:{_BY_WORDS})(?:\s+|$|(?<=[:：]))", re.I)
_AFTER_NAME = re.compile(r"\s*(?:[|•·(]|\b\d|\s[-–—/]\s|,?\s(?:on|am|in|le|el|at|updated|published)\b)")
_PARTICIPLE = re.compile(
    r"\b(?:written|posted|published|submitted|words|story|[ap]m|uhr|geschrieben|veröffentlicht|verfasst|erstellt|"
    r"artikel|beitrag|text|écrit|publié|escrito|publicado)$",
    re.I,
)
_PARTICLES = frozenset({"and", "und", "et", "y", "e", "&", "van", "von", "de", "der", "den", "da", "di", "del", "la"})
_UPDATED = re.compile(r"updat|modif|aktualis|geändert|mis à jour|actualiz|aggiorn|обновл|更新", re.I)
_DATELINE = re.compile(r"\s*(?:[A-ZÄÖÜ][\w/-]+,? ){0,2}\(?\d\d?\. ?\w+\.? ?\d{4}")
# Without their first letter, which may be a capital.
_PUBLISHED = ("eröffentlicht", "ublished on", "ublished:", "osted on", "ublié le", "ublicado", "atum:", "itteilung vom")
_VERSION = re.compile(r"\bv(?:ersion)?\W*\d", re.I)
_YEAR = re.compile(r"(?:19|20|\.\d\d?\.)\d\d")
_NODES_BEFORE, _NODES_AFTER = 25, 100
_MAX_LINE = 100  # Characters. A longer text is prose, whose dates and names are what it talks about.


class Byline:
    def __init__(self, body: Element, headline: Element | None, language: str) -> None:
        self._body, self._headline, self._language = body, headline, language

    def author(self) -> str:
        for element in self._body.select("[itemprop~=author], a[rel~=author]")[:3]:
            if name := self._name_in(element.select_one("[itemprop=name]") or element):
                return name
        return self._signature() or next(filter(None, map(self._name_in, self._author_boxes())), "")

    def _signature(self) -> str:
        """The name after a "By" near the headline."""
        for line, after in zip_longest(self._lines, self._lines[1:]):
            by = _BY.search(line.data)
            if by and _opens_byline(line.data[: by.start()]) and _is_own_line(line):
                rest = line.data[by.end() :].strip()
                name = _cut(rest or (after.data if after else ""))
                if _is_name(name, min_words=2 if rest and by.start() > 0 else 1):
                    return name
        return ""

    def _author_boxes(self) -> list[Element]:
        """The innermost of those that are named for the author, since they hold the name alone."""
        return [box for box in self._select(_AUTHOR_BOXES) if not box.select_one(_AUTHOR_BOXES)]

    def dates(self) -> tuple[str, str]:
        """When the page was published and when it was updated. Either may be empty."""
        updated = ""
        for text, label in chain(self._times(), self._dated_lines(), self._dated_boxes(), self._labelled()):
            if not _UPDATED.search(label):
                return text, updated
            updated = updated or text
        return "", updated

    def _times(self) -> Iterator[tuple[str, str]]:
        """Each `time` element's date and label: those marked as the publication's, then those near the headline."""
        times = [time for time in islice(self._body.iter_elements("time"), 20) if not time.closest(_ELSEWHERE)]
        article = self._headline and self._headline.closest("article")
        near = set(self._nearby) if times else ()
        for time in times:
            if (
                time in near
                or (article and time.closest("article") == article)
                or len(times) == 1
                or time.matches("[pubdate], .published")
            ):
                stamp = attr(time, "datetime").strip()
                text = declared_date(stamp, self._language) if find_date(stamp, self._language) else ""
                if text := text or find_date(words(time)[:_MAX_LINE], self._language):
                    is_first = time.matches("[pubdate], .published, [itemprop~=datePublished]")
                    label = f"{attr(time, 'class')} {attr(time, 'itemprop')} {words(time.previous_sibling)[-25:]}"
                    yield text, "" if is_first else label

    def _dated_lines(self) -> Iterator[tuple[str, str]]:
        for line in self._lines:
            if _YEAR.search(line.data) and not _is_sentence(line.data) and _is_own_line(line):
                yield from self._dated(line.data)
        # A report's first paragraph may open with its place and date.
        first = next(
            (node.data for node in self._nearby if type(node) is Text and len(node.data.strip()) > _MAX_LINE), ""
        )
        if dateline := _DATELINE.match(first):
            yield from self._dated(dateline[0])

    def _labelled(self) -> Iterator[tuple[str, str]]:
        """A date after a word such as "published", anywhere on the page."""
        text = self._body.text
        for label in _PUBLISHED:
            if (at := text.find(label)) >= 0:
                yield from self._dated(text[at : at + len(label) + 40])

    def _dated_boxes(self) -> Iterator[tuple[str, str]]:
        for box in self._select(_DATE_BOXES):
            yield from self._dated(" ".join(box.stripped_strings))

    def _dated(self, text: str) -> Iterator[tuple[str, str]]:
        if (year := _YEAR.search(text)) and (found := find_date(" ".join(text.split()), self._language)):
            yield found, text[: year.start()]

    def _name_in(self, element: Element) -> str:
        name = clean_name(attr(element, "content") or " ".join(element.stripped_strings)[:_MAX_LINE])
        return name if _is_name(name, min_words=1) and not element.closest(_ELSEWHERE) else ""

    def _select(self, selector: str) -> list[Element]:
        """Short matches in the headline's article, or else anywhere."""
        found = ((self._headline and self._headline.closest("article, main")) or self._body).select(selector)
        return [box for box in found[:12] if not holds(box, 3 * _MAX_LINE) and not box.closest(_ELSEWHERE)]

    @cached_property
    def _nearby(self) -> list[Node]:
        """The nodes after the headline, then those before it."""
        if self._headline is None:
            return []
        return [*islice(self._headline.following, _NODES_AFTER), *islice(self._headline.preceding, _NODES_BEFORE)]

    @cached_property
    def _lines(self) -> list[Text]:
        """The short texts near the headline."""
        return [node for node in self._nearby if type(node) is Text and 1 < len(node.data.strip()) < _MAX_LINE]


def _is_sentence(text: str) -> bool:
    """A dateline has names and a few small words. A sentence has more, or a full stop after its date."""
    small_words = sum(word.islower() for word in text.split())
    return small_words > (2 if text.rstrip().endswith((".", "!")) else 5) or bool(_VERSION.search(text))


def _is_own_line(text: Text) -> bool:
    parent = text.parent
    if parent is None or parent.closest(_ELSEWHERE):
        return False
    paragraph = parent.closest("p, li")
    return paragraph is None or not holds(paragraph, 2 * _MAX_LINE)


def clean_name(text: str) -> str:
    """The name in a byline such as "By Ada Quay | 2 March"."""
    by = _BY.search(text)
    return _cut(text[by.end() :] if by and _opens_byline(text[: by.start()]) else text)


def _opens_byline(before: str) -> bool:
    """Whether a "by" after this text names the author: it follows nothing, a date, a separator or a participle."""
    before = before.strip()
    return not before[-1:].isalpha() or bool(_PARTICIPLE.search(before))


def _cut(text: str) -> str:
    return _AFTER_NAME.split(" ".join(text.split()), maxsplit=1)[0].strip(" ,:;–—-")


def _is_name(text: str, *, min_words: int) -> bool:
    parts = text.split()
    is_capitalised = all(not part[0].islower() or part in _PARTICLES for part in parts) or len(parts) == 1
    return min_words <= len(parts) <= 8 and is_capitalised and text[0].isalpha() and not _NO_NAME.search(text)
