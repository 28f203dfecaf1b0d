"""Replies in JSON. Errors are RFC 9457 problem documents, except under `/v2`, where they have Firecrawl's shape."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import Response

from api.firecrawl.errors import ErrorReply
from models.errors import Invalid, LonglineError, NotFound, Unauthorized
from models.requests.explain import explain


def reply(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(orjson.dumps(content), status, headers, "application/json")


def respond(path: str, error: LonglineError, headers: Mapping[str, str] | None = None) -> Response:
    response = ErrorReply(error) if path.startswith("/v2") else _problem(error)
    response.headers.update(headers or {})
    if error.retry_after:
        response.headers["Retry-After"] = f"{error.retry_after:.0f}"
    if isinstance(error, Unauthorized):
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _problem(error: LonglineError) -> Response:
    status = HTTPStatus(error.http_status)
    detail = error.message.encode(errors="replace").decode()
    body = {"type": "about:blank", "title": status.phrase, "status": status.value, "detail": detail}
    body |= {"code": error.code, "kind": error.kind}
    return Response(orjson.dumps(body), status, media_type="application/problem+json")


def install(app: FastAPI) -> None:
    async def handle(connection: HTTPConnection, error: Exception) -> Response:
        path = connection.url.path
        if isinstance(error, RequestValidationError):  # Each location starts with "body", "query", "path" or "header".
            return respond(path, explain([found | {"loc": found["loc"][1:]} for found in error.errors()]))
        if isinstance(error, ValidationError):
            return respond(path, explain(error.errors()))
        if isinstance(error, HTTPException):
            return respond(path, _from_starlette(error), error.headers)
        assert isinstance(error, LonglineError)
        return respond(path, error)

    for kind in (LonglineError, RequestValidationError, ValidationError, HTTPException):
        app.add_exception_handler(kind, handle)


def _from_starlette(error: HTTPException) -> LonglineError:
    if isinstance(error.__cause__, LonglineError):  # FastAPI wraps whatever is raised while a body is read.
        return error.__cause__
    if error.status_code == 404:
        return NotFound("no_such_route", "There is no such route; /openapi.json lists them")
    if error.status_code == 400:
        return Invalid("invalid_request", "The body is not valid JSON, or is nested too deeply")
    problem = Invalid(HTTPStatus(error.status_code).name.lower(), str(error.detail))
    problem.http_status = error.status_code
    return problem
