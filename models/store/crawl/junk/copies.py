"""Whether a page is a copy of a saved one."""

from common.markdown.listings import targets, without_targets
from common.urls.shapes import path_of
from models.store.crawl import frontier
from models.store.crawl.frontier import Trust
from models.store.crawl.junk import series, texts
from models.store.crawl.junk.candidate import Candidate, Fields
from models.store.crawl.junk.texts import text_of


def equal_page(page: Candidate) -> Fields | None:
    """The saved page with the same text, title and linked files."""
    for other in page.alike:
        if not texts.have_one_title(other["title"], page.fields["title"]):
            continue
        # The fingerprint of such a page leaves its numbers out.
        if series.is_later_page(page.url) and without_targets(page.text) != without_targets(text_of(other)):
            continue
        # A variant of a page may pass its parameters on to its links under other names.
        is_variant = page.entry.suspicion and other["url"] == path_of(page.url) and has_images_of(page, other)
        if is_variant or not text_of(other) or has_files_of(page, other):
            return other
    return None


def outranks(page: Candidate, other: Fields) -> bool:
    """Of equal pages, the one nearest the start is kept, and not the one that a worker happened to read first."""
    entry, landed = page.entry, page.visit.landed
    if landed and frontier.result_for(page.conn, page.job.id, landed.identity or landed.url):
        return False  # It redirects to a URL that has its result, so it could not take the other's place.
    is_plain = entry.trust >= Trust.NORMAL and not page.visit.signals
    return is_plain and bool((entry.depth, len(page.url), page.url) < (other["depth"], len(other["url"]), other["url"]))


def presented_page(page: Candidate) -> Fields | None:
    """The saved page of which this is another presentation, such as for printing."""
    is_print = page.entry.suspicion == "print"
    canonical = page.saved(page.fields["metadata"]["canonical_url"]) if "canonical" in page.visit.signals else None
    for other in filter(None, [canonical, *page.bases, page.referrer if is_print else None]):
        has_same_records = page.fields.get("records") == other.get("records")
        is_near_copy = has_same_records and texts.is_near_copy(page.text, text_of(other), may_differ=is_print)
        if is_near_copy and (is_print or _has_title_and_links_of(page, other)):
            return other
    return None


def has_files_of(page: Candidate, other: Fields) -> bool:
    session_parameters = page.job.summary.get("session_parameters", ())
    ours = texts.file_names(page.text, page.url, other["url"], session_parameters)
    theirs = texts.file_names(text_of(other), other["url"], page.url, session_parameters)
    # Scans and photos often have one name, such as `default.jpg`, in a folder each.
    differ_in_images = texts.differ_in_images(page.text, page.url, text_of(other), other["url"])
    return (ours <= theirs or theirs <= ours) and not differ_in_images


def has_images_of(page: Candidate, other: Fields) -> bool:
    return texts.images(page.text) <= texts.images(text_of(other))


def _has_title_and_links_of(page: Candidate, other: Fields) -> bool:
    more = set(page.items) - set(targets(text_of(other)))
    return texts.have_one_title(other["title"], page.fields["title"]) and not any(map(page.is_likely_real, more))
