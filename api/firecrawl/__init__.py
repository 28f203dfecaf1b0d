"""Firecrawl's v2 API over our jobs."""

from starlette.types import Receive, Scope, Send


async def serve(scope: Scope, receive: Receive, send: Send) -> None:
    """The routes load on first use, so that they cost other callers no start-up time."""
    from api.firecrawl.routes import router

    await router(scope, receive, send)
