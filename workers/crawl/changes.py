"""Marks each visit of a job that has `since` against the last good version of its page.

A page that seems to be gone is read again later. If it still is, `models.store.recrawl.changes` marks it as removed.
"""

from typing import Any

from cachetools import LRUCache

from common.urls.noise import without_noise
from models.errors import GONE_CODES
from models.store import results
from models.store.crawl.frontier import Entry, Retry
from models.store.crawl.visits import Visit
from models.store.recrawl import changes, earlier, tagged
from models.store.recrawl.earlier import KnownPage
from workers.crawl.comparison import compare
from workers.scheduling.runner import JobRunner

Fields = dict[str, Any]

_CACHED = 512  # A visit asks for its known page several times, and this many may be under way.
_RECHECKED = 1_000  # Added to a row's attempts for each time that it was put back to confirm a removal.
_MANY = 10  # With this many pages still queued, a part of the site may be down, so they get another, later check.


class Earlier:
    """The pages that the earlier job knew."""

    def __init__(self, runner: JobRunner) -> None:
        self._runner, self._db = runner, runner.context.db
        self._found: LRUCache[str, KnownPage | None] = LRUCache(_CACHED)

    @property
    def had_sitemap(self) -> bool:
        job = self._runner.job
        return bool(job and job.recrawl and job.recrawl.get("had_sitemap"))

    async def find(self, url: str) -> KnownPage | None:
        """The page that was at this URL, or that it led to."""
        if url not in self._found:
            assert self._runner.job
            self._found[url] = await self._db.read(earlier.find, self._runner.job, url)
        return self._found[url]

    async def review(self, visit: Visit) -> Visit:
        entry = visit.entry
        if not (visit.result and entry.is_page):
            return visit
        fields = results.decode(visit.result["body"])
        if entry.role == "unlinked":
            return Visit(entry, results.pack(changes.unlinked_fields(fields)))

        known, compared = await self.find(entry.url), None
        if visit.result["outcome"] == "ok":
            fields.get("private", {}).pop("unlinked", None)  # After a 304, these are the earlier job's fields.
            if entry.role == "maybe_unlinked":
                fields["private"]["unlinked"] = True
            compared, change = await self._compare(fields, await self.find(fields["url"]), known)
            visit.result |= earlier.pack_against(compared, fields | change)
        self._found.pop(entry.url, None)
        if entry.role == "maybe_unlinked":
            visit.links = []

        if known and not (compared and compared.id == known.id):
            self._review_absence(visit, known, fields)
        elif compared and visit.result["change"] == "changed":
            visit.result["recheck"] = self._recheck(entry)  # In case it is judged to be junk, which would remove it.
        return visit

    async def _compare(self, fields: Fields, *candidates: KnownPage | None) -> tuple[KnownPage | None, Fields]:
        """The earlier version of a page that was read, and the result's fields that describe the change."""
        url = fields["url"]
        for page in filter(None, candidates):
            is_exact = page.key == self._key(url)
            if is_exact or without_noise(page.url) == without_noise(url):
                change = await compare(page.fields, fields)
                # Addresses that differ in a token may be different pages, so only equal content makes them one.
                if change["change"] == "same":
                    return page, change
                if is_exact:
                    return page, change | ({"previous_url": page.url} if page.url != url else {})
        return None, {"change": "new"}

    def _review_absence(self, visit: Visit, known: KnownPage, fields: Fields) -> None:
        """The URL did not give its known page. Check again later, or after the last check let that stand."""
        entry, job = visit.entry, self._runner.job
        assert job and visit.result
        is_own_url, is_gone = known.key == self._key(entry.url), visit.result["error_code"] in GONE_CODES
        if visit.result["outcome"] == "failed" and not is_gone:
            visit.result["keeps_last_version"] = True  # So it is not judged to be junk, which would remove it.
        elif (is_own_url or is_gone) and (recheck := self._recheck(entry)):
            visit.retry, visit.result = recheck, None
        elif is_own_url and is_gone and not (job.kind == "crawl" and entry.role == "start"):
            visit.result |= results.pack(fields | {"outcome": "skipped"})

    def _recheck(self, entry: Entry) -> Retry | None:
        """The next check that a removal needs, if any."""
        assert self._runner.job
        checks = entry.attempts // _RECHECKED
        if checks >= (2 if self._runner.job.queued >= _MANY else 1):
            return None
        return Retry(self._runner.context.settings.removal_delay * 3**checks, (checks + 1) * _RECHECKED, entry.outages)

    def _key(self, url: str) -> bytes:
        assert self._runner.job
        return earlier.key(self._runner.job, url)


class Tagged:
    """The pages that the caller's jobs read under one tag of Firecrawl's `changeTracking`."""

    def __init__(self, runner: JobRunner, tag: str) -> None:
        self._db, self._tag = runner.context.db, tag

    async def review(self, visit: Visit) -> Visit:
        if not (visit.result and visit.entry.is_page):
            return visit
        is_gone = visit.result["error_code"] in GONE_CODES
        if visit.result["outcome"] != "ok" and not is_gone:
            return visit
        fields = results.decode(visit.result["body"])
        if before := await self._db.read(tagged.find, self._tag, fields["url"]):
            fields |= {"change": "removed"} if is_gone else await compare(before, fields)
            fields["previous_fetched_at"] = before["fetched_at"]
        elif not is_gone:
            fields["change"] = "new"
        visit.result |= results.pack(fields)
        return visit


def reviewer(runner: JobRunner, known: Earlier | None) -> Earlier | Tagged | None:
    """What marks this job's visits with their changes, if anything does."""
    tag = runner.job and runner.job.change_tag
    return Tagged(runner, tag) if tag else known
