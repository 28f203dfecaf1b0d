"""A browser's sign-in, which lets a plain link download an export as a stream.

The key is split in two random halves: an HttpOnly cookie, and a token that the page keeps and sends with each request.
Scripts never see the cookie. Browsers send cookies to every port of a host, but those ports never see the token.
So neither learns the key, no other page can forge a request, and the server stores nothing.
"""

import secrets
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Request, Response
from starlette.requests import HTTPConnection
from starlette.types import Scope

from api.problems import reply
from models.errors import Forbidden

router = APIRouter(prefix="/v1/session", include_in_schema=False)
_SECONDS = 7 * 86_400


@router.post("")
async def sign_in(request: Request) -> Response:
    """`Authentication` has already checked the key."""
    key = request.headers.get("authorization", "").partition(" ")[2].strip().encode()
    token = secrets.token_bytes(len(key))
    response = reply({"token": token.hex()}, headers={"Cache-Control": "no-store"})
    secure = request.headers.get("origin", "").startswith("https:")  # Also right behind a proxy that ends TLS.
    half = _xor(key, token).hex()
    response.set_cookie(_cookie(request), half, _SECONDS, httponly=True, samesite="strict", secure=secure)
    return response


@router.delete("")
async def sign_out(request: Request) -> Response:
    response = Response(status_code=204)
    response.delete_cookie(_cookie(request), httponly=True, samesite="strict")
    return response


def key_of(scope: Scope) -> str:
    """The key that a request's cookie and token make together, or nothing."""
    connection = HTTPConnection(scope)
    headers = connection.headers
    token = headers.get("longline-session") or _take_from_query(scope)
    if not token:
        return ""
    origin = headers.get("origin")
    if origin and origin.partition("://")[2] != headers.get("host") and headers.get("sec-fetch-site") != "same-origin":
        raise Forbidden("foreign_origin", "A sign-in holds only for the dashboard itself. A proxy must pass `Host` on")
    try:
        return _xor(bytes.fromhex(connection.cookies.get(_cookie(connection), "")), bytes.fromhex(token)).decode()
    except ValueError:
        return ""


def _take_from_query(scope: Scope) -> str:
    """The token of a download link, which cannot send headers. It is removed, as routes refuse unknown parameters."""
    pairs: list[tuple[str, str]] = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
    if token := dict(pairs).get("session", ""):
        scope["query_string"] = urlencode([pair for pair in pairs if pair[0] != "session"]).encode()
    return token


def _cookie(connection: HTTPConnection) -> str:
    """Named for the port, so that two servers on one host keep their sign-ins apart."""
    port = connection.headers.get("host", "").rpartition(":")[2]
    return f"longline{port}" if port.isascii() and port.isdigit() else "longline"


def _xor(left: bytes, right: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(left, right, strict=True))
