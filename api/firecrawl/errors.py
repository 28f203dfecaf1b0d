"""Errors in Firecrawl's shape, with the statuses and codes by which its SDKs choose an exception."""

from collections.abc import Sequence
from typing import Any

import orjson
from starlette.responses import Response
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from models.errors import Invalid, LonglineError
from models.requests.explain import explain, message_of

_MAX_DETAILS = 20
_CODES = {
    "invalid_request": (400, "BAD_REQUEST"),
    "invalid_json": (400, "BAD_REQUEST_INVALID_JSON"),
    "idempotency_conflict": (409, "IDEMPOTENCY_CONFLICT"),
    "job_expired": (404, "JOB_EXPIRED"),
    "blocked_address": (400, "BLOCKED_ADDRESS"),
    "robots_disallowed": (403, "CRAWL_DENIAL"),
    "timeout": (408, "SCRAPE_TIMEOUT"),
    "map_timeout": (408, "MAP_TIMEOUT"),
    "dns_error": (500, "SCRAPE_DNS_RESOLUTION_ERROR"),
    "tls_error": (500, "SCRAPE_SSL_ERROR"),
    "action_failed": (500, "SCRAPE_ACTION_ERROR"),
    "unsupported_type": (500, "SCRAPE_UNSUPPORTED_FILE_ERROR"),
    "internal_error": (500, "UNKNOWN_ERROR"),
    **dict.fromkeys(
        ("connection_refused", "connection_error", "bad_redirect", "too_many_redirects", "error_page"),
        (500, "SCRAPE_SITE_ERROR"),
    ),
    **dict.fromkeys(("challenge", "empty_page", "no_text"), (500, "SCRAPE_ALL_ENGINES_FAILED")),
}
# The SDKs send a request again after a 502, so a failed site or provider is a 500.
_STATUSES = {422: 400, 502: 500}
_CLOSE_CODES = {401: 3000, 403: 3003, 404: 1008}
_HINTS = {"tls_error": "This server always verifies certificates, whatever `skipTlsVerification` says."}


class BadRequest(Invalid):
    """A body that failed validation. Each of Pydantic's errors also goes into `details`."""

    def __init__(self, errors: Sequence[Any]) -> None:
        code = "invalid_json" if errors[0]["type"] == "json_invalid" else "invalid_request"
        super().__init__(code, explain(errors).message)
        self.details = [{"path": error["loc"], "message": message_of(error)} for error in errors[:_MAX_DETAILS]]


def describe(code: str, message: str) -> dict[str, Any]:
    text = f"{message.rstrip('.')}. {_HINTS[code]}" if code in _HINTS else message
    return {
        "error": text.encode(errors="replace").decode(),
        "code": _CODES[code][1] if code in _CODES else code.upper(),
    }


class ErrorReply(Response):
    def __init__(self, error: LonglineError) -> None:
        self._fields = {"success": False} | describe(error.code, error.message)
        if isinstance(error, BadRequest):
            self._fields["details"] = error.details
        status = _CODES[error.code][0] if error.code in _CODES else _STATUSES.get(error.http_status, error.http_status)
        super().__init__(orjson.dumps(self._fields), status, media_type="application/json")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await super().__call__(scope, receive, send)
        socket = WebSocket(scope, receive, send)
        try:
            await accept(socket)  # The JavaScript watcher does not survive a refused handshake.
            await self.end(socket)
        except WebSocketDisconnect:
            pass

    async def end(self, socket: WebSocket) -> None:
        """Close a watcher's websocket. A 5xx sends no error message, so that the SDK polls rather than gives up."""
        if self.status_code < 500:
            await socket.send_json({"type": "error", "error": self._fields["error"]})
        await socket.close(_CLOSE_CODES.get(self.status_code, 1011))


async def accept(socket: WebSocket) -> None:
    """The JavaScript SDK names its key as the subprotocol, and needs it echoed."""
    await socket.accept(next(iter(socket.scope.get("subprotocols", ())), None))
