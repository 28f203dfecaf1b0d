"""Every error that Longline reports. Callers branch on the class or on `code`, never on the message."""

from typing import ClassVar


class LonglineError(Exception):
    kind: ClassVar[str]
    http_status: int

    def __init__(self, code: str, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retry_after = retry_after

    def describe(self) -> dict[str, str]:
        return {"code": self.code, "kind": self.kind, "message": self.message}


class Invalid(LonglineError):
    kind = "validation"
    http_status = 422


class TooLarge(Invalid):
    http_status = 413


class NotFound(LonglineError):
    kind = "not_found"
    http_status = 404


class Expired(NotFound):
    http_status = 410


class Precondition(LonglineError):
    kind = "precondition"
    http_status = 409


class Unauthorized(Precondition):
    http_status = 401


class Forbidden(Precondition):
    http_status = 403


class OverLimit(Precondition):
    http_status = 429


class Unavailable(Precondition):
    http_status = 503


class Cancelled(LonglineError):
    kind = "cancelled"
    http_status = 409


class Upstream(LonglineError):
    kind = "upstream"
    http_status = 502


class PageError(Upstream):
    """One URL could not be read. The job goes on."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        status_code: int | None = None,
        url: str | None = None,
        retryable: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(code, message, retry_after=retry_after)
        self.status_code = status_code
        self.url = url  # Where redirects had led, if elsewhere.
        self.retryable = retryable


class Skipped(PageError):
    """A rule of the job, or of the site, keeps this URL out."""


GONE_CODES = frozenset({"http_404", "http_410"})
# What a proxy or a CDN answers while the site behind it is down.
GATEWAY_CODES = frozenset(f"http_{status}" for status in (502, 503, 504, *range(520, 528), 530))

# Page errors that the operator, not the site, has to mend.
_SETUP_CODES = frozenset({"blocked_address", "browser_missing"})


def job_error(code: str, message: str) -> LonglineError:
    """The error of a job that failed because its pages did."""
    return (Precondition if code in _SETUP_CODES else Upstream)(code, message)
