"""The tools at `/mcp` and as plain JSON. They are imported on first use, to keep the API's start-up short."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any

import anyio
from fastapi import APIRouter, Body, FastAPI, Header, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from api.problems import reply
from api.routes import CallerDep, ServiceDep
from models import Json
from models.errors import NotFound

if TYPE_CHECKING:
    from api.mcp.tools import Progress

router = APIRouter(prefix="/v1/tools", tags=["tools"])
_LINES = "application/x-ndjson"


def install(app: FastAPI) -> None:
    app.include_router(router)
    endpoint = _Mcp()
    for path in ("/mcp", "/mcp/"):
        app.router.add_route(path, endpoint, include_in_schema=False)  # type: ignore[arg-type]


@router.get("")
async def list_tools() -> Response:
    """The tools for agents, as MCP lists them."""
    from api.mcp.tools import listing

    return reply(listing())


@router.post("/{name}", responses={200: {"content": {_LINES: {}}}})
async def call_tool(
    name: str,
    service: ServiceDep,
    caller: CallerDep,
    arguments: Annotated[dict[str, Any] | None, Body()] = None,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
) -> Response:
    """Gives MCP's `{content, structuredContent, isError}`. Hanging up cancels the call's job.

    With `Accept: application/x-ndjson`, lines of `{progress, message}` come first.
    """
    from api.mcp.calls import Call
    from api.mcp.tools import TOOLS

    if name not in TOOLS:
        raise NotFound("no_such_tool", f"There is no such tool. The tools are: {', '.join(TOOLS)}")
    return _Answer(lambda progress: Call(service, caller, progress).run(TOOLS[name], arguments or {}), _LINES in accept)


class _Answer(Response):
    """Runs a tool call, and cancels it if the client disconnects."""

    def __init__(self, run: "Callable[[Progress], Awaitable[Json]]", streams: bool) -> None:
        super().__init__()
        self._run, self._streams = run, streams

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(value: Json, more: bool) -> None:
            line = f"{json.dumps(value)}\n"  # In ASCII, as some line readers also split at Unicode's breaks.
            await send({"type": "http.response.body", "body": line.encode(), "more_body": more})

        async def progress(done: float, message: str) -> None:
            if self._streams:
                await write({"progress": done, "message": message}, True)

        async def watch() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            tasks.cancel_scope.cancel()

        kind = _LINES if self._streams else "application/json"
        headers = [(b"content-type", kind.encode()), (b"x-accel-buffering", b"no")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch)
            await write(await self._run(progress), False)
            tasks.cancel_scope.cancel()


class _Mcp:
    def __init__(self) -> None:
        self._endpoint: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._endpoint:
            module = await asyncio.to_thread(import_module, "api.mcp.streamable")
            self._endpoint = self._endpoint or module.Endpoint()
        await self._endpoint(scope, receive, send)
