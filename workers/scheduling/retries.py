"""Whether a URL that failed is tried again, and when."""

import random

from common import limits
from models.errors import GATEWAY_CODES, PageError
from models.store.crawl.frontier import Entry, Retry

_LAST_TRY = 100  # The `attempts` of a row that has only its last try left.
_LAST_TRY_SECONDS = 2
_SITEMAP_SECONDS = 120  # How long a sitemap behind a failing gateway is waited for.
# Not worth a try at once, but firewalls and name servers change their minds.
_MAY_PASS = frozenset({"http_403", "challenge", "dns_error"})
_MAY_HIDE_SITEMAP = frozenset({"bad_sitemap", "http_403", "challenge"})  # What a site in an outage may answer.


def host_pause(error: PageError, attempts: int) -> float:
    """The seconds for which the whole host has asked to be left alone, or 0."""
    if error.retryable and error.status_code in (429, 503):
        return max(error.retry_after or min(2.0 ** min(attempts, 10), limits.BACKOFF_SECONDS / 4), 0.1)
    return 0


def backoff(error: PageError, attempts: int) -> float | None:
    """The seconds until the next ordinary try, after `attempts` earlier ones. None if there is none."""
    if host_pause(error, attempts):  # The limiter does the waiting.
        return 0 if attempts + 1 < limits.THROTTLED_ATTEMPTS else None
    return 0.5 * 2.0**attempts if error.retryable and attempts + 1 < limits.PAGE_ATTEMPTS else None


def plan(entry: Entry, error: PageError, outage_timeout: float, *, was_healthy: bool, may_defer: bool) -> Retry | None:
    """None if the error is final. `outage_timeout` is 0 where nobody should be kept waiting.

    `was_healthy` says whether the host has given a good page. With `may_defer`, a last try waits for the job's end.
    """
    attempts, may_wait = entry.attempts + 1, bool(outage_timeout and was_healthy)
    if not entry.is_page and error.code in GATEWAY_CODES and may_wait:
        seconds = 0.5 * 2.0**entry.attempts  # The pages that only this sitemap lists would be lost with it.
        return Retry(seconds, attempts, entry.outages) if seconds <= min(outage_timeout, _SITEMAP_SECONDS) / 2 else None
    if (pause := backoff(error, entry.attempts)) is not None:
        return Retry(pause, attempts, entry.outages)
    if not outage_timeout or entry.attempts >= _LAST_TRY:
        return None
    if entry.is_page and (error.retryable or (may_wait and error.code in _MAY_PASS)):
        return Retry(_LAST_TRY_SECONDS, _LAST_TRY, entry.outages, deferred=may_defer)
    if entry.role == "sitemap" and may_wait and error.retryable:
        return Retry(_LAST_TRY_SECONDS, _LAST_TRY, entry.outages)
    may_be_hidden = entry.role in ("sitemap", "guess") and error.code in _MAY_HIDE_SITEMAP
    return Retry(0, _LAST_TRY, entry.outages) if may_wait and may_be_hidden else None


def after_outage(entry: Entry) -> Retry | None:
    """An outage spends no tries. But one page can bring its site down each time, so those that keep meeting
    outages are spread out in time, until only that page is left to blame."""
    if entry.outages >= limits.OUTAGES:
        return None
    return Retry(random.uniform(0, 4 * (2**entry.outages - 1)), 0, entry.outages + 1)


def untried(entry: Entry) -> Retry:
    return Retry(0, entry.attempts, entry.outages)
