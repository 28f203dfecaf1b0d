"""Whether a URL that failed is tried again, and when."""

import random

from common import limits
from models.errors import GATEWAY_CODES, PageError
from models.store.frontier import Entry, Retry

_LAST_TRY = 100  # Stands for the attempts of a page that has only its last try left.
_LAST_TRY_SECONDS = 2
_SITEMAP_SECONDS = 120  # How long a sitemap behind a failing gateway is waited for.
# Not worth a try at once, but firewalls and name servers change their minds.
_MAY_PASS = frozenset({"http_403", "challenge", "dns_error"})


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


def plan(entry: Entry, error: PageError, outage_timeout: float, *, may_defer: bool) -> Retry | None:
    """`outage_timeout` is 0 where nobody should be kept waiting, as for a host that has never answered well."""
    attempts = entry.attempts + 1
    if not entry.is_page and error.code in GATEWAY_CODES and outage_timeout:
        seconds = 0.5 * 2.0**entry.attempts  # The pages that only it lists would be lost with it.
        return Retry(seconds, attempts, entry.outages) if seconds <= min(outage_timeout, _SITEMAP_SECONDS) / 2 else None
    if (pause := backoff(error, entry.attempts)) is not None:
        return Retry(pause, attempts, entry.outages)
    may_pass = error.retryable or error.code in _MAY_PASS
    if may_pass and outage_timeout and entry.is_page and entry.attempts < _LAST_TRY:
        return Retry(_LAST_TRY_SECONDS, _LAST_TRY, entry.outages, deferred=may_defer)
    return None


def after_outage(entry: Entry) -> Retry | None:
    """An outage spends no tries. But one page can bring its site down each time, so those that keep meeting
    outages are spread out in time, until only that page is left to blame."""
    if entry.outages >= limits.OUTAGES:
        return None
    return Retry(random.uniform(0, 4 * (2**entry.outages - 1)), 0, entry.outages + 1)


def untried(entry: Entry) -> Retry:
    return Retry(0, entry.attempts, entry.outages)
