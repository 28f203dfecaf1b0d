"""The page errors that plain HTTP and the browser have in common."""

from http.client import responses

from common import limits
from models.errors import GATEWAY_CODES, PageError

_TEMPORARY = GATEWAY_CODES | {"http_408", "http_425", "http_429", "http_500"}


def timed_out(seconds: float) -> PageError:
    return PageError("timeout", f"The page took over {seconds:g} s.", retryable=True)


def too_large() -> PageError:
    return PageError("too_large", f"The page is larger than {limits.BODY_BYTES // limits.MIB} MiB.")


def cut_short() -> PageError:
    return PageError("connection_error", "The site's reply was cut short or corrupt.", retryable=True)


def is_temporary(status: int) -> bool:
    return f"http_{status}" in _TEMPORARY


def status_text(status: int) -> str:
    return f"{status} {responses.get(status, '')}".rstrip()
