"""The middleware that checks every request's API key, origin and size."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api import problems
from api.dashboard import session
from api.service import Service
from api.service.monitoring import database_down
from common import limits
from common.settings import SERVE
from models.errors import Forbidden, LonglineError, TooLarge, Unauthorized, Unavailable
from models.store.callers.keys import Caller

_LOCAL = ("localhost", "127.0.0.1", "::1")
_KEYED_PATHS = ("/v1", "/v2", "/mcp", "/metrics")  # The rest is health checks and the dashboard's own files.


class Authentication:
    """Puts the `Caller` in `scope["state"]`."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self.app, self.service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        headers = Headers(scope=scope)
        try:
            if _is_foreign(scope, headers) and not await self.service.keys.required():
                message = "With no API key set, only requests to and from localhost are answered. Set LONGLINE_API_KEY"
                raise Forbidden("foreign_origin", message)
            if scope["path"].startswith(_KEYED_PATHS):
                scope.setdefault("state", {})["caller"] = await self._identify(scope, headers)
            _check_size(int(headers.get("content-length", 0)))
        except LonglineError as error:
            shown = database_down() if isinstance(error, Unavailable) else error
            return await problems.respond(scope["path"], shown)(scope, receive, send)
        if scope.get("method") in ("POST", "PATCH") and "multipart" not in headers.get("content-type", "").lower():
            # `curl -d` labels JSON as a form, and JavaScript's `fetch` as plain text.
            MutableHeaders(scope=scope)["content-type"] = "application/json"
        await self.app(scope, _bounded(receive), send)

    async def _identify(self, scope: Scope, headers: Headers) -> Caller:
        keys = self.service.keys
        session_secret = session.secret_of(scope)
        # A private stack listens on a socket that only its owner can open.
        if self.service.settings.stack != SERVE or not await keys.required():
            return keys.operator
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        # A browser's websocket cannot send headers, so clients name the key as its subprotocol.
        secret = secret.strip() if scheme.lower() == "bearer" else next(iter(scope.get("subprotocols", ())), "")
        if secret:
            return await keys.caller(secret)
        if session_secret:
            return await keys.session_caller(session_secret)
        raise Unauthorized("missing_api_key", "Send an API key as `Authorization: Bearer KEY` (LONGLINE_API_KEY)")


def _is_foreign(scope: Scope, headers: Headers) -> bool:
    """Whether a web page elsewhere may be behind this request, directly or through DNS rebinding."""
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        name = urlsplit(f"//{host}").hostname
    except ValueError:
        return True
    return name not in (*_LOCAL, scope["server"][0]) or (origin is not None and origin.partition("://")[2] != host)


def _check_size(size: int) -> None:
    if size > limits.REQUEST_BYTES:
        raise TooLarge("request_too_large", f"A request may have at most {limits.REQUEST_BYTES // limits.MIB} MiB")


def _bounded(receive: Receive) -> Receive:
    size = 0

    async def bounded() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _check_size(size)
        return message

    return bounded
