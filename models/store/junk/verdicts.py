"""Whether a doubtful page is kept. Losing a real page is worse than keeping junk, so junk needs positive evidence."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from common.markdown.listings import is_listing, targets, without_targets
from common.urls import mask, origin_of
from common.urls.shapes import parameters, path_of, shape_of, without
from models.errors import GONE_CODES
from models.records import is_filled, rows_of
from models.store import frontier, results
from models.store.frontier import Link, Trust
from models.store.junk import series, texts
from models.store.junk.shapes import Shapes
from models.store.junk.texts import text_of
from models.store.locking import LockedJob
from models.store.visits import Visit
from models.tables import frontier as table

Fields = dict[str, Any]

_TOOL = "It is a form, a history or another tool for a page"
_FORM = re.compile(r"=(?:edit|login|register|reply|quote)(?:&|$)")
_FEW_WORDS = 20  # What a filter's or an archive's own labels come to.
_PROSE_SHARE = 0.5
_ARTICLE_CHARS = 300
_SHORT_ARTICLES = 2  # Of one shape, kept although they are marked noindex.
_COMPARED = 30  # Pages that are read back for one verdict.
_ITEMS = 3  # Links of one shape that make a page a list of such items.
_CONTROLS = 2  # Further parameters that a page offers for itself, which make it a filtered list.
_ALIKE_DATES = 2  # Kept before the next page with the same template is taken for an empty one.
_PAGE_NUMBERS = 8  # Numbers that either of two numbered pages may have for itself, as in "Page 7, 61 to 70".
_ARCHIVES = 10  # Kept in a job although they only repeat their pages.


class Verdict(NamedTuple):
    kind: Literal["page", "listing", "archive", "noindex", "error", "duplicate", "view", "junk"]
    reason: str = ""
    original: Fields | None = None  # The saved page that it copies. If this one is kept, it takes that one's place.
    fingerprint: bytes | None = None  # In place of the visit's.

    @property
    def is_kept(self) -> bool:
        return not self.reason


def _lists(page: Fields) -> bool:
    return is_listing(text_of(page), page["url"])


class Judge:
    """Compares one page with the saved pages that are related to it."""

    def __init__(
        self,
        conn: Connection,
        job: LockedJob,
        shapes: Shapes,
        identify: Callable[[str], str],
        visit: Visit,
        page: Fields,
    ) -> None:
        self._conn, self._job, self._identify, self._shapes = conn, job, identify, shapes
        self._visit, self._entry, self._page = visit, visit.entry, page
        self._url, self._text = page["url"], text_of(page)
        self._shape = shapes[shape_of(self._url)]
        # On a site that is noindex throughout, that is ignored, but not for a page that only junk leads to.
        is_behind_junk = self._entry.trust == Trust.FROM_JUNK and self._entry.suspicion != "menu"
        self._signals = [*visit.signals, *(page.get("private", {}).get("robots", ()) if is_behind_junk else ())]

    def verdict(self) -> Verdict:
        entry = self._entry
        if self._page.get("error"):
            if entry.suspicion == "tool" and self._page["error"]["code"] not in GONE_CODES:
                return Verdict("junk", _TOOL)
            if entry.trust == Trust.FROM_JUNK:
                return Verdict("junk", "Only pages that are not content link to it, and it could not be read")
            return Verdict("error")
        if (original := self._copied()) and self._outranks(original):
            return Verdict("page", original=original)
        if original := original or self._nearly_copied():
            return Verdict("duplicate", f"It is a copy of {mask(original['url'])}", original)
        if self._is_past_the_end():
            return Verdict("junk", "It is a page of a listing that has run out, and differs only in its number")
        if "noindex" in self._signals or (entry.suspicion in ("tool", "menu") and entry.trust < Trust.NORMAL):
            return self._disowned()
        if entry.trust < Trust.NORMAL and self._text and (verdict := self._suspected()):
            return verdict
        return Verdict("listing" if is_listing(self._text, self._url) else "page")

    def _suspected(self) -> Verdict | None:
        suspicion = self._entry.suspicion
        if suspicion == "repeats" and self._repeats_referrer():
            return Verdict("junk", "Its path repeats itself, and it is the same page as the one that links to it")
        if suspicion in ("archive", "date") and self._is_archive():
            if self._shapes.archives() >= _ARCHIVES:
                return Verdict("junk", "It is an archive that only repeats pages which the crawl has")
            return Verdict("archive")
        if suspicion == "date":
            return self._dated()
        if suspicion in ("query", "filter") and self._is_view():
            return Verdict("view", "It only filters or sorts a listing that the crawl has")
        return None

    # Copies.

    def _copied(self) -> Fields | None:
        """The saved page with the same text, title and linked files."""
        for other in self._alike:
            if not texts.have_one_title(other["title"], self._page["title"]):
                continue
            if series.is_later_page(self._url) and without_targets(self._text) != without_targets(text_of(other)):
                continue
            # A variant of a page may pass its parameters on to its links under other names.
            is_variant = self._entry.suspicion and other["url"] == path_of(self._url) and self._has_images_of(other)
            if is_variant or not text_of(other) or self._has_files_of(other):
                return other
        return None

    def _has_files_of(self, other: Fields) -> bool:
        ours = texts.file_names(self._text, self._url, other["url"])
        theirs = texts.file_names(text_of(other), other["url"], self._url)
        return ours <= theirs or theirs <= ours

    def _has_images_of(self, other: Fields) -> bool:
        return texts.images(self._text) <= texts.images(text_of(other))

    def _outranks(self, original: Fields) -> bool:
        """Of equal pages, the one nearest the start is kept, and not the one that a worker happened to read first."""
        entry, theirs, landed = self._entry, original["url"], self._visit.landed
        if landed and frontier.result_for(self._conn, self._job.id, landed.identity or landed.url):
            return False  # It redirects to a URL that has its result, so it could not take the original's place.
        is_plain = entry.trust >= Trust.NORMAL and not self._visit.signals
        return is_plain and bool((entry.depth, len(self._url), self._url) < (original["depth"], len(theirs), theirs))

    def _nearly_copied(self) -> Fields | None:
        """The page of which this is another presentation, such as for printing."""
        is_print = self._entry.suspicion == "print"
        for other in filter(None, [self._canonical, *self._bases, self._referrer if is_print else None]):
            if self._page.get("records") != other.get("records"):
                continue
            if texts.is_near_copy(self._text, text_of(other), may_differ=is_print) and (
                is_print or self._matches(other)
            ):
                return other
        return None

    def _matches(self, other: Fields) -> bool:
        """Whether the other page has its title, and links to every page that it does."""
        more = set(self._items) - set(targets(text_of(other)))
        return texts.have_one_title(other["title"], self._page["title"]) and not any(map(self._is_page, more))

    # Pages that the site does not want indexed, and tools such as edit forms.

    def _disowned(self) -> Verdict:
        entry, is_noindex = self._entry, "noindex" in self._signals
        if entry.suspicion == "tool":
            if is_noindex or _FORM.search(self._url) or not self._is_article():
                return Verdict("junk", _TOOL)
        elif not (entry.trust == Trust.LISTED or self._shapes.has_real_pages(shape_of(self._url))):
            is_barred = entry.trust < Trust.NORMAL and "nofollow" in (*self._signals, entry.suspicion)
            if is_barred or not (self._is_article() or self._has_records()):
                return Verdict("junk", "It is marked noindex, and is unlike the site's articles")
        return Verdict("noindex")

    def _is_article(self) -> bool:
        """Whether it is mostly prose of its own. The first few pages with plain addresses may be short."""
        if any(not _lists(base) for base in self._bases):
            return False  # A variant of a saved page, such as an old revision.
        is_plain = self._entry.trust >= Trust.NORMAL and self._shape.noindexed < _SHORT_ARTICLES
        source = text_of(self._referrer) if self._referrer and not _lists(self._referrer) else ""
        if not self._text:  # A map has no text to go by.
            return is_plain
        own = texts.own_prose(self._text, source)
        return own >= _PROSE_SHARE * len(without_targets(self._text)) and (is_plain or own >= _ARTICLE_CHARS)

    def _has_records(self) -> bool:
        """Whether it has what the job looks for. Any page has a title, so one value about the page shows nothing."""
        records = rows_of(self._page) if self._entry.trust >= Trust.NORMAL else []
        is_about_itself = self._page.get("record_urls", [self._url]) == [self._url] and len(records) == 1
        return any(sum(map(is_filled, record.values())) > is_about_itself for record in records)

    # Traps.

    def _is_past_the_end(self) -> bool:
        """Whether it is a numbered page of a listing, and like another of them in all but its number."""
        if not series.is_later_page(self._url):
            return False
        unnumbered = series.unnumbered_page(self._url)
        siblings = (other for other in self._alike if series.is_later_page(other["url"]))
        if not any(
            series.unnumbered_page(other["url"]) == unnumbered
            and self._has_files_of(other)
            and texts.differing_words(self._text, text_of(other)) <= _PAGE_NUMBERS
            for other in siblings
        ):
            return False
        firsts = list(filter(None, map(self._saved, series.first_pages(self._url))))
        base = self._saved(unnumbered) or self._saved(unnumbered.rstrip("/"))
        if base and texts.has_words_of(self._page["title"], base["title"]):  # Or else it may be any page, such as `/`.
            firsts.append(base)
        # Real pages may differ only in a number too. But then the first is no list of items.
        return any(
            (listed := self._listed_in(first)) and (_lists(first) or not set(listed) <= set(self._items))
            for first in firsts
        )

    def _repeats_referrer(self) -> bool:
        if not self._referrer:
            return False
        ours, theirs = (
            [word for word in texts.template(text, self._url).split() if not word.isdigit()]
            for text in (self._text, text_of(self._referrer))
        )
        return ours == theirs and self._url.startswith(path_of(self._referrer["url"]).rpartition("/")[0])

    def _dated(self) -> Verdict | None:
        """An empty page of a calendar is like other pages of it in all but the date, and links on to more of them."""
        if not any(link.suspicion == "date" for link in self._visit.links) and self._entry.trust != Trust.FROM_JUNK:
            return None
        template = texts.template(self._text, self._url)
        if (
            self._entry.trust == Trust.SUSPECT
            and any(map(str.isdigit, template))
            and self._referrer
            and _lists(self._referrer)
        ):
            return None  # Daily figures, which may be the same on two days.
        fingerprint = texts.fingerprint(self._job.id, f"{self._shape.name} {template}")
        alike = sa.select(table.c.id).where(table.c.fingerprint == fingerprint).limit(_ALIKE_DATES)
        if len(self._conn.execute(alike).all()) == _ALIKE_DATES:
            return Verdict("junk", "It is a page of a calendar that has nothing but its date")
        return Verdict("listing", fingerprint=fingerprint)

    def _is_archive(self) -> bool:
        return is_listing(self._text, self._url) and not all(map(_lists, self._linked)) and self._only_repeats([])

    def _is_view(self) -> bool:
        """Whether it shows some items of a saved listing, or none, and says next to nothing else."""
        bases = [*self._bases, *([self._referrer] if self._referrer and self._entry.suspicion == "filter" else [])]
        if (
            self._page.get("records")
            and not any(map(self._covers_records, bases))
            and self._entry.trust != Trust.FROM_JUNK
        ):
            return False
        if self._shapes.is_filtered(self._shape.name):
            return self._only_repeats(bases)
        return any(self._lists_items_of(base) or self._restyles(base) for base in bases) and self._only_repeats(bases)

    def _listed_in(self, page: Fields) -> list[str]:
        """The items that a saved page lists: several links of one shape."""
        links = list(filter(self._is_item, dict.fromkeys(targets(text_of(page)) or page["private"]["links"])))
        counts = Counter(map(shape_of, links))
        return [url for url in links if counts[shape_of(url)] >= _ITEMS]

    def _lists_items_of(self, base: Fields) -> bool:
        theirs = self._listed_in(base)
        kinds = set(map(shape_of, theirs))
        # A filtered list may pass its filter on to its items, in their query.
        items = (path_of(url) if shape_of(url) not in kinds else url for url in self._items)
        ours = [url for url in items if shape_of(url) in kinds]
        # The same links on a page that lacks the listing's text may be only the site's navigation.
        return bool(ours) and (ours != theirs or not texts.own_words(text_of(base), self._url, [self._text]))

    def _restyles(self, base: Fields) -> bool:
        """Whether it has the title and images of `base`, and either no other line or controls to filter it further."""
        text, own = text_of(base), set(parameters(self._url))
        if base["title"] != self._page["title"] or not self._has_images_of(base):
            return False
        variants = (set(parameters(link.url)) for link in self._visit.links if self._is_control(link))
        added = {name for pairs in variants if pairs > own for name, _ in pairs - own}
        return len(added) >= _CONTROLS or texts.unlinked_lines(self._text) <= texts.unlinked_lines(text)

    def _is_control(self, link: Link) -> bool:
        return link.suspicion == "query" and path_of(link.url) == path_of(self._url)

    def _covers_records(self, base: Fields) -> bool:
        """Whether a listing has this page's records, or has further saved pages, which then have them."""
        further = [
            url for url in base["private"]["links"] if url != base["url"] and path_of(url) == path_of(base["url"])
        ]
        return all(record in base.get("records", ()) for record in self._page["records"]) or any(
            map(self._saved, further)
        )

    def _only_repeats(self, bases: list[Fields]) -> bool:
        """Whether the crawl knows every page that it lists, and its text is in those pages or in `bases`."""
        links = (self._links.get(self._identify(url)) for url in self._items if self._is_page(url))
        keys = {frontier.link_key(self._job, link) for link in links if link and link.fetched}
        if len(frontier.known(self._conn, list(keys))) < len(keys):
            return False
        text = self._text.partition(self._items[_COMPARED])[0] if len(self._items) > _COMPARED else self._text
        return texts.own_words(text, self._url, [text_of(page) for page in (*bases, *self._linked)]) <= _FEW_WORDS

    def _is_page(self, url: str) -> bool:
        """Whether a link is likely to lead to a real page."""
        link = self._links.get(self._identify(url))
        return not link or link.trust >= Trust.NORMAL or self._shapes.has_real_pages(shape_of(url))

    def _is_item(self, url: str) -> bool:
        """Whether a link leads to another page of the site, and not to a further filter, archive or date."""
        if not url.startswith(f"{origin_of(self._url)}/") or (shape := shape_of(url)) == self._shape.name:
            return False
        link = self._links.get(self._identify(url))
        if link and (link.suspicion in ("archive", "date") or link.twin):
            return False
        return path_of(url) != path_of(self._url) or ("?" in url and self._shapes.has_real_pages(shape))

    # The related pages.

    @cached_property
    def _alike(self) -> list[Fields]:
        """The saved pages that have its fingerprint, each with its `seq`."""
        if not self._visit.fingerprint:
            return []
        same = sa.select(table.c.seq).where(table.c.fingerprint == self._visit.fingerprint)
        seqs = self._conn.scalars(same.order_by(table.c.depth, table.c.url).limit(_COMPARED)).all()
        pages = ((seq, results.fields_of(self._conn, self._job, seq)) for seq in seqs)
        return [page | {"seq": seq} for seq, page in pages if page and not page.get("error")]

    @cached_property
    def _items(self) -> list[str]:
        return list(filter(self._is_item, dict.fromkeys(targets(self._text))))

    @cached_property
    def _links(self) -> dict[str | None, Link]:
        return {link.identity: link for link in self._visit.links}

    @cached_property
    def _linked(self) -> list[Fields]:
        return list(filter(None, (self._saved(url) or self._saved(path_of(url)) for url in self._items[:_COMPARED])))

    @cached_property
    def _bases(self) -> list[Fields]:
        """The saved pages at this URL without one of its parameters, or without all."""
        urls = [without(self._url, name) for name, _ in parameters(self._url)][:_COMPARED]
        return list(filter(None, map(self._saved, dict.fromkeys([*urls, path_of(self._url)])))) if urls else []

    @cached_property
    def _referrer(self) -> Fields | None:
        return self._saved(self._entry.referrer) if self._entry.referrer else None

    @cached_property
    def _canonical(self) -> Fields | None:
        return self._saved(self._page["metadata"]["canonical_url"]) if "canonical" in self._visit.signals else None

    def _saved(self, url: str) -> Fields | None:
        result = frontier.result_for(self._conn, self._job.id, self._identify(url))
        return result if result and result["outcome"] == "ok" else None
