"""A browser's sign-in, which lets a plain link download an export as a stream.

A session's secret has two random halves: an HttpOnly cookie, and a token that the page keeps and sends with each
request. Scripts never see the cookie. Browsers send cookies to every port of a host, but those ports never see the
token. So no other page can forge a request.
"""

import secrets
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Request, Response
from starlette.requests import HTTPConnection
from starlette.types import Scope

from api.problems import reply
from api.routes import CallerDep, ServiceDep
from models.errors import Forbidden
from models.store.callers import sessions

router = APIRouter(prefix="/v1/session", include_in_schema=False)


@router.post("")
async def sign_in(request: Request, service: ServiceDep) -> Response:
    """It takes the key itself. A session must not start another, or a copy of it would outlive the sign-out."""
    key = request.headers.get("authorization", "").partition(" ")[2].strip()
    cookie, token = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
    await service.keys.start_session(key, _join(cookie, token))
    response = reply({"token": token}, headers={"Cache-Control": "no-store"})
    secure = request.headers.get("origin", "").startswith("https:")  # Also right behind a proxy that ends TLS.
    response.set_cookie(
        _cookie_name(request), cookie, sessions.SECONDS, httponly=True, samesite="strict", secure=secure
    )
    return response


@router.get("")
async def who_is_signed_in(caller: CallerDep) -> Response:
    return reply({"name": caller.name, "admin": caller.admin})


@router.delete("")
async def sign_out(request: Request, service: ServiceDep) -> Response:
    await service.keys.end_session(secret_of(request.scope))
    response = Response(status_code=204)
    response.delete_cookie(_cookie_name(request), httponly=True, samesite="strict")
    return response


def secret_of(scope: Scope) -> str:
    """The secret that a request's cookie and token make together. Empty if it has no token."""
    connection = HTTPConnection(scope)
    headers = connection.headers
    token = headers.get("longline-session") or _take_from_query(scope)
    if not token:
        return ""
    origin = headers.get("origin")
    if origin and origin.partition("://")[2] != headers.get("host") and headers.get("sec-fetch-site") != "same-origin":
        raise Forbidden("foreign_origin", "A sign-in holds only for the dashboard itself. A proxy must pass `Host` on")
    return _join(connection.cookies.get(_cookie_name(connection), ""), token)


def _join(cookie: str, token: str) -> str:
    return f"{cookie}.{token}"


def _take_from_query(scope: Scope) -> str:
    """The token of a download link, which cannot send headers. It is removed, as routes refuse unknown parameters."""
    pairs: list[tuple[str, str]] = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
    if token := dict(pairs).get("session", ""):
        scope["query_string"] = urlencode([pair for pair in pairs if pair[0] != "session"]).encode()
    return token


def _cookie_name(connection: HTTPConnection) -> str:
    """It includes the port, so that two servers on one host keep their sign-ins apart."""
    port = connection.headers.get("host", "").rpartition(":")[2]
    return f"longline{port}" if port.isascii() and port.isdigit() else "longline"
