"""MCP over streamable HTTP. `Authentication` has already checked the key, the Host and the Origin."""

import asyncio

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from api.mcp import protocol
from api.mcp.calls import Call
from api.mcp.tools import Progress, Tool
from models import Json


async def _run(tool: Tool, arguments: Json, progress: Progress, request: Request) -> Json:
    return await Call(request.app.state.service, request.state.caller, progress).run(tool, arguments)


class Endpoint:
    """Clients of the protocol's versions before 2026 get a session, since their cancellations need one."""

    def __init__(self) -> None:
        self._manager = StreamableHTTPSessionManager(protocol.server(_run))
        self._started = asyncio.Event()
        self._task = asyncio.create_task(self._live())

    async def _live(self) -> None:
        async with self._manager.run():
            self._started.set()
            await asyncio.Future()  # Until the event loop ends.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._started.wait()
        # The SDK keeps a session to the user who opened it.
        user = AuthenticatedUser(AccessToken(token="", client_id=scope["state"]["caller"].id or "", scopes=[]))
        await self._manager.handle_request({**scope, "user": user}, receive, send)
