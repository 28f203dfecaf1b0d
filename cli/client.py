"""The HTTP client of the API. Whatever goes wrong comes out as a `LonglineError`."""

import contextlib
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import httpx
import orjson

from cli.settings import is_loopback
from models.errors import Cancelled, Invalid, LonglineError, NotFound, Precondition, Unavailable, Upstream

Json = dict[str, Any]
T = TypeVar("T")

_KINDS = {error.kind: error for error in (Invalid, NotFound, Upstream, Precondition, Cancelled)}
_UPLOADS = "/v1/uploads"
_TIMEOUT = httpx.Timeout(120, connect=10)
_OUTAGE_SECONDS = 60  # How long a read waits for a server that has answered before.


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str | None = field(default=None, repr=False)
    socket: Path | None = None  # This and `log` are set for a private stack only.
    log: Path | None = None

    def transport(self, kind: Callable[..., T]) -> T | None:
        """A transport if the server is on this machine, so that httpx does not go through HTTP_PROXY."""
        if not is_loopback(self.url):
            return None
        return kind(uds=str(self.socket) if self.socket else None, verify=self.url.startswith("https:"))

    def unreachable(self, error: httpx.HTTPError) -> Unavailable:
        reason = str(error) or type(error).__name__
        if not self.socket:
            return Unavailable("unreachable", f"No answer from Longline at {self.url}: {reason}")
        code = "stack_failed" if isinstance(error, httpx.ConnectError) else "stack_restarting"
        return Unavailable(code, f"The local stack broke off ({reason}); see {self.log}")


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._has_answered = False
        if endpoint.key and not re.fullmatch(r"[ -~]+", endpoint.key.strip()):
            raise Invalid("invalid_setting", "LONGLINE_API_KEY: a key has only printable ASCII characters")
        if not re.fullmatch(r"https?://\S+", endpoint.url):
            raise Invalid("invalid_setting", "LONGLINE_URL: it must start with http:// or https://, and have no spaces")
        headers = {"Authorization": f"Bearer {endpoint.key.strip()}"} if endpoint.key else {}
        try:
            transport = endpoint.transport(httpx.HTTPTransport)
            self._http = httpx.Client(base_url=endpoint.url, headers=headers, timeout=_TIMEOUT, transport=transport)
        except (httpx.InvalidURL, ValueError) as error:
            raise Invalid("invalid_setting", f"LONGLINE_URL: {error}") from None

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **params: Any) -> Json:
        """A read is safe to repeat, so it outlasts a restart of the server or of its database."""
        deadline = time.monotonic() + _OUTAGE_SECONDS
        while True:
            try:
                return self._call("GET", path, params)
            except Unavailable as error:
                if not self._has_answered or error.code == "stack_failed" or time.monotonic() > deadline:
                    raise
                time.sleep(0.5)

    def post(self, path: str, body: Json | None = None) -> Json:
        return self._call("POST", path, {}, orjson.dumps(body or {}))

    def patch(self, path: str, body: Json) -> Json:
        return self._call("PATCH", path, {}, orjson.dumps(body))

    def upload(self, name: str, body: bytes) -> Json:
        return self._call("POST", _UPLOADS, {"name": name}, body)

    def delete(self, path: str) -> None:
        self._call("DELETE", path, {})

    def stream(self, path: str, **params: Any) -> Iterator[bytes]:
        with self._open("GET", path, params) as reply:
            yield from reply.iter_bytes()

    def _call(self, method: str, path: str, params: Json, body: bytes | None = None) -> Json:
        with self._open(method, path, params, body) as reply:
            try:
                return dict(orjson.loads(reply.read() or b"{}"))
            except (TypeError, ValueError):
                raise self._problem(reply) from None

    @contextlib.contextmanager
    def _open(self, method: str, path: str, params: Json, body: bytes | None = None) -> Iterator[httpx.Response]:
        given = {name: value for name, value in params.items() if value is not None}
        kind = "application/octet-stream" if path == _UPLOADS else "application/json"
        headers = {"Content-Type": kind} if body else {}
        try:
            with self._http.stream(method, path, params=given, content=body, headers=headers) as reply:
                if not reply.is_success:
                    raise self._problem(reply)
                self._has_answered = True
                yield reply
        except httpx.HTTPError as error:
            raise self.endpoint.unreachable(error) from None

    def _problem(self, reply: httpx.Response) -> LonglineError:
        try:
            problem = orjson.loads(reply.read())
            error = error_of(problem | {"message": problem["detail"]})
        except (KeyError, TypeError, ValueError):
            status = f"{self.endpoint.url} answered {reply.status_code} {reply.reason_phrase}"
            if reply.is_server_error:
                return Unavailable("server_error", f"{status}; see {self.endpoint.log or 'its log'}")
            return Precondition("not_longline", f"{status}, and not as Longline does. Check LONGLINE_URL")
        return Unavailable(error.code, error.message) if reply.status_code == 503 else error


def error_of(described: Json) -> LonglineError:
    return _KINDS[described["kind"]](described["code"], described["message"])


def job_path(job_id: str) -> str:
    return _path_of("job", job_id)


def schedule_path(schedule_id: str) -> str:
    return _path_of("schedule", schedule_id)


def _path_of(noun: str, given: str) -> str:
    if not re.fullmatch(r"[0-9A-Za-z_-]{1,64}", given := given.strip()):
        raise NotFound(f"{noun}_not_found", f"There is no {noun} {given[:64]!r}; `longline {noun}s` lists them")
    return f"/v1/{noun}s/{given}"
