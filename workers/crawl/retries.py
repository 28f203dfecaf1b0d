"""Whether a page that failed is tried again, and whether its whole host must wait for that."""

from typing import NamedTuple

from common import limits
from models.errors import PageError
from models.store.frontier import Entry


class Retry(NamedTuple):
    seconds: float
    whole_host: bool


def plan(entry: Entry, error: PageError) -> Retry | None:
    throttled = error.retryable and error.status_code in (429, 503)
    # A site that led us here and now refuses connections is restarting. Going on would fail all of its pages.
    down = entry.role == "page" and error.code in ("connection_refused", "dns_error") and error.retryable
    if entry.role == "guess" and error.status_code != 429:
        if not error.status_code:
            return None
        throttled = False  # Some sites answer so for any path that they lack, and that must not pause them.
    if (throttled or down) and entry.attempts + 1 < limits.THROTTLED_ATTEMPTS:
        return Retry(max(error.retry_after or 2.0**entry.attempts, 0.1), whole_host=True)
    if error.retryable and entry.attempts + 1 < limits.PAGE_ATTEMPTS:
        return Retry(0.5 * 2**entry.attempts, whole_host=False)
    return None
