"""Whether a doubtful page is kept. Losing a real page is worse than keeping junk, so junk needs positive evidence."""

import re
from typing import Literal, NamedTuple

from common.markdown.listings import without_targets
from common.urls import mask
from models.errors import GONE_CODES
from models.records import is_filled, rows_of
from models.store.crawl.frontier import Trust
from models.store.crawl.junk import copies, texts, traps
from models.store.crawl.junk.candidate import Candidate, Fields, is_listing_page

_TOOL = "It is a form, a history or another tool for a page"
_FORM = re.compile(r"=(?:edit|login|register|reply|quote)(?:&|$)")
_PROSE_SHARE = 0.5
_ARTICLE_CHARS = 300
_SHORT_ARTICLES = 2  # Of one shape, kept although they are marked noindex.
_ARCHIVES = 10  # Kept in a job although they only repeat their pages.


class Verdict(NamedTuple):
    kind: Literal["page", "listing", "archive", "noindex", "error", "duplicate", "view", "junk"]
    reason: str = ""
    original: Fields | None = None  # The saved page that it copies. If this one is kept, it takes that one's place.
    fingerprint: bytes | None = None  # In place of the visit's.

    @property
    def is_kept(self) -> bool:
        return not self.reason


def judge(page: Candidate) -> Verdict:
    if error := page.fields.get("error"):
        if page.entry.suspicion == "tool" and error["code"] not in GONE_CODES:
            return Verdict("junk", _TOOL)
        if page.entry.trust == Trust.FROM_JUNK:
            return Verdict("junk", "Only pages that are not content link to it, and it could not be read")
        return Verdict("error")
    if (original := copies.equal_page(page)) and copies.outranks(page, original):
        return Verdict("page", original=original)
    if original := original or copies.presented_page(page):
        return Verdict("duplicate", f"It is a copy of {mask(original['url'])}", original)
    if traps.is_past_the_end(page):
        return Verdict("junk", "It is a page of a series that has run out, and differs only in its number")
    return _judge_noindex(page) or _judge_trap(page) or Verdict("listing" if is_listing_page(page.fields) else "page")


def _judge_trap(page: Candidate) -> Verdict | None:
    suspicion = page.entry.suspicion if page.entry.trust < Trust.NORMAL and page.text else None
    if suspicion == "repeats" and traps.repeats_referrer(page):
        return Verdict("junk", "Its path repeats itself, and it is the same page as the one that links to it")
    if suspicion in ("archive", "date") and traps.is_archive(page):
        if page.shapes.archives() >= _ARCHIVES:
            return Verdict("junk", "It is an archive that only repeats pages which the crawl has")
        return Verdict("archive")
    if suspicion == "date" and (fingerprint := traps.calendar_fingerprint(page)):
        if traps.is_empty_date(page, fingerprint):
            return Verdict("junk", "It is a page of a calendar that has nothing but its date")
        return Verdict("listing", fingerprint=fingerprint)
    if suspicion in ("query", "filter") and traps.is_view(page):
        return Verdict("view", "It only filters or sorts a listing that the crawl has")
    return None


def _judge_noindex(page: Candidate) -> Verdict | None:
    """The verdict on a page that is marked noindex, or whose link looks like that of a tool such as an edit form."""
    entry, signals, is_sample = page.entry, page.visit.signals, page.entry.trust < Trust.NORMAL
    if entry.trust == Trust.FROM_JUNK and entry.suspicion != "menu":
        # What a site says throughout is ignored, but not for a page that only junk leads to.
        signals = [*signals, *page.fields["private"].get("robots", ())]
    if "noindex" not in signals and not (is_sample and entry.suspicion in ("tool", "menu")):
        return None
    if entry.suspicion == "tool":
        if "noindex" in signals or _FORM.search(page.url) or not _is_article(page):
            return Verdict("junk", _TOOL)
    elif not (entry.trust == Trust.LISTED or page.shapes.has_real_pages(page.shape.name)):
        is_nofollow = is_sample and "nofollow" in (*signals, entry.suspicion)
        if is_nofollow or not (_is_article(page) or _has_records(page)):
            return Verdict("junk", "It is marked noindex, and is unlike the site's articles")
    return Verdict("noindex")


def _is_article(page: Candidate) -> bool:
    """Whether it is mostly prose of its own. The first few pages with plain addresses may be short."""
    if not all(map(is_listing_page, page.bases)):
        return False  # A variant of a saved page, such as an old revision.
    may_be_short = page.entry.trust >= Trust.NORMAL and page.shape.noindexed < _SHORT_ARTICLES
    if not page.text:
        return may_be_short
    source = texts.text_of(page.referrer) if page.referrer and not is_listing_page(page.referrer) else ""
    own = texts.own_prose(page.text, source)
    return own >= _PROSE_SHARE * len(without_targets(page.text)) and (may_be_short or own >= _ARTICLE_CHARS)


def _has_records(page: Candidate) -> bool:
    """Whether it has what the job looks for. Any page has a title, so one value about the page shows nothing."""
    records = rows_of(page.fields) if page.entry.trust >= Trust.NORMAL else []
    is_about_itself = page.fields.get("record_urls", [page.url]) == [page.url] and len(records) == 1
    return any(sum(map(is_filled, record.values())) > is_about_itself for record in records)
