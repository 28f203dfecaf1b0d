"""Firecrawl's v2 API over our jobs. Its routes load on first use, so that they cost other callers no start-up time."""

from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from api import problems
from api.firecrawl.errors import ErrorReply


def install(app: FastAPI) -> None:
    problems.STYLES["/v2"] = ErrorReply
    app.mount("/v2", _serve)


async def _serve(scope: Scope, receive: Receive, send: Send) -> None:
    from api.firecrawl.routes import router

    await router(scope, receive, send)
