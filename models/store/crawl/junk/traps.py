"""Whether a page is one of the many that a site generates: a filter, an archive, or one of an endless series."""

import sqlalchemy as sa

from common.markdown.listings import targets
from common.urls.shapes import parameters, path_of, shape_of
from models.store.crawl import frontier
from models.store.crawl.frontier import Trust
from models.store.crawl.junk import copies, series, texts
from models.store.crawl.junk.candidate import COMPARED, Candidate, Fields, is_listing_page
from models.store.crawl.junk.texts import text_of
from models.tables import frontier as table

_FEW_WORDS = 20  # What a filter's or an archive's own labels come to.
_CONTROLS = 2  # Further parameters that a page offers for itself, which make it a filtered list.
_ALIKE_DATES = 2  # Kept before the next page with the same template is taken for an empty one.
_PAGE_NUMBERS = 8  # The numbers by which two pages of a series may differ, as in "Page 7, 61 to 70".


def is_past_the_end(page: Candidate) -> bool:
    """Whether it is a page of a numbered series that has run out: like another of them in all but its number."""
    if not series.is_later_page(page.url):
        return False
    if not (siblings := [other for other in page.alike if _differs_in_number(page, other)]):
        return False
    if any(other["private"].get("is_endless") for other in siblings):
        return True
    # Real pages may differ only in a number too. But then the first of them is no list of items.
    firsts = list(filter(None, map(page.saved, series.first_pages(page.url))))
    unnumbered = series.unnumbered_page(page.url)
    base = page.saved(unnumbered) or page.saved(f"{unnumbered}/")
    if base and texts.has_words_of(page.fields["title"], base["title"]):  # Or else it may be any page, such as `/`.
        firsts.append(base)
    lists = ((first, set(page.items_of(first))) for first in firsts)
    return any(items and (is_listing_page(first) or not items <= set(page.items)) for first, items in lists)


def _differs_in_number(page: Candidate, other: Fields) -> bool:
    if series.unnumbered_page(other["url"]) != series.unnumbered_page(page.url):
        return False
    if not set(map(path_of, page.items)) <= set(map(path_of, targets(text_of(other)))):
        return False  # It lists other items, even if their addresses end alike, as in `/order/7/view`.
    return copies.has_files_of(page, other) and texts.differing_words(page.text, text_of(other)) <= _PAGE_NUMBERS


def repeats_referrer(page: Candidate) -> bool:
    """Whether it lies under the page that links to it, and is the same but for the address that it shows."""
    if not page.referrer:
        return False
    ours, theirs = (
        [word for word in texts.template(text, page.url).split() if not word.isdigit()]
        for text in (page.text, text_of(page.referrer))
    )
    return ours == theirs and page.url.startswith(path_of(page.referrer["url"]).rpartition("/")[0])


def calendar_fingerprint(page: Candidate) -> bytes | None:
    """Equal for a calendar's pages that differ only in their date. None for a page that is not part of a calendar."""
    trust, template = page.entry.trust, texts.template(page.text, page.url)
    if trust != Trust.FROM_JUNK and not any(link.suspicion == "date" for link in page.visit.links):
        return None
    has_figures = any(map(str.isdigit, template))
    if trust == Trust.SUSPECT and has_figures and page.referrer and is_listing_page(page.referrer):
        return None  # Daily figures, which may be the same on two days.
    return texts.fingerprint(page.job.id, f"{page.shape.name} {template}")


def is_empty_date(page: Candidate, fingerprint: bytes) -> bool:
    alike = sa.select(table.c.id).where(table.c.fingerprint == fingerprint).limit(_ALIKE_DATES)
    return len(page.conn.execute(alike).all()) == _ALIKE_DATES


def is_archive(page: Candidate) -> bool:
    """Whether it lists saved articles, and says next to nothing else."""
    lists_articles = is_listing_page(page.fields) and not all(map(is_listing_page, page.saved_items))
    return lists_articles and _adds_nothing(page, [])


def is_view(page: Candidate) -> bool:
    """Whether it shows some items of a saved listing, or none, and says next to nothing else."""
    bases = [*page.bases, *([page.referrer] if page.referrer and page.entry.suspicion == "filter" else [])]
    has_records = page.fields.get("records") and page.entry.trust != Trust.FROM_JUNK
    if has_records and not any(_covers_records(page, base) for base in bases):
        return False
    is_filter = page.shapes.is_filtered(page.shape.name) or any(
        _lists_items_of(page, base) or _looks_like(page, base) for base in bases
    )
    return is_filter and _adds_nothing(page, bases)


def _lists_items_of(page: Candidate, base: Fields) -> bool:
    theirs = page.items_of(base)
    shapes = set(map(shape_of, theirs))
    # A filtered list may pass its filter on to its items, in their query.
    items = (url if shape_of(url) in shapes else path_of(url) for url in page.items)
    ours = [url for url in items if shape_of(url) in shapes]
    # The same links on a page that lacks the listing's text may be only the site's navigation.
    return bool(ours) and (ours != theirs or not texts.own_words(text_of(base), page.url, [page.text]))


def _looks_like(page: Candidate, base: Fields) -> bool:
    """Whether it has the title and images of `base`, and either no other line or controls to filter it further."""
    if base["title"] != page.fields["title"] or not copies.has_images_of(page, base):
        return False
    own, path = set(parameters(page.url)), path_of(page.url)
    controls = (link.url for link in page.visit.links if link.suspicion == "query" and path_of(link.url) == path)
    added = {name for pairs in map(set, map(parameters, controls)) if pairs > own for name, _ in pairs - own}
    return len(added) >= _CONTROLS or texts.unlinked_lines(page.text) <= texts.unlinked_lines(text_of(base))


def _covers_records(page: Candidate, base: Fields) -> bool:
    """Whether a listing has this page's records, or has further saved pages, which then have them."""
    if all(record in base.get("records", ()) for record in page.fields["records"]):
        return True
    further = (url for url in base["private"]["links"] if url != base["url"] and path_of(url) == path_of(base["url"]))
    return any(map(page.saved, further))


def _adds_nothing(page: Candidate, bases: list[Fields]) -> bool:
    """Whether the crawl knows every page that it lists, and its text is in those pages or in `bases`."""
    links = map(page.link_to, filter(page.is_likely_real, page.items))
    keys = {frontier.link_key(page.job, link) for link in links if link and link.fetched}
    if len(frontier.known(page.conn, list(keys))) < len(keys):
        return False
    text = page.text.partition(page.items[COMPARED])[0] if len(page.items) > COMPARED else page.text
    return texts.own_words(text, page.url, [text_of(other) for other in (*bases, *page.saved_items)]) <= _FEW_WORDS
