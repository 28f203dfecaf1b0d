"""`longline mcp`: the server's tools over standard input and output."""

import asyncio
import contextlib
import signal
from typing import Any

import httpx
import orjson

from api.mcp.reply import failure
from api.mcp.tools import Progress, Tool
from cli.client import Client, Json
from cli.connect import connect
from cli.settings import settings
from common import logs
from models.errors import LonglineError


def mcp() -> None:
    """Serve the tools for agents over MCP, on standard input and output. It needs no running server."""
    with connect(workers=1, trust=False) as client, contextlib.closing(Bridge(client.endpoint)) as bridge:
        logs.configure(settings(), "mcp")
        # A thread that waits on standard input cannot be interrupted. The stack and its jobs end with this process.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        asyncio.run(bridge.serve())


class Bridge(Client):
    """Forwards tool calls to the API. They are asynchronous, so that closing the connection can cancel one."""

    async def serve(self) -> None:
        from mcp import stdio_server

        from api.mcp import protocol

        url, transport = self.endpoint.url, self.endpoint.transport(httpx.AsyncHTTPTransport)
        headers = {**self._http.headers, "accept": "application/x-ndjson"}
        timeout = httpx.Timeout(None, connect=10, read=660)  # Longer than any tool may be silent.
        self._calls = httpx.AsyncClient(base_url=url, headers=headers, timeout=timeout, transport=transport)
        server = protocol.server(self._run)
        async with self._calls, stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _run(self, tool: Tool, arguments: Json, progress: Progress, _: Any) -> Json:
        try:
            async with self._calls.stream("POST", f"/v1/tools/{tool.name}", json=arguments) as reply:
                if reply.headers.get("content-type") != "application/x-ndjson":
                    await reply.aread()
                    raise self._problem(reply)
                event: Json = {}
                async for line in reply.aiter_lines():
                    if "progress" in (event := orjson.loads(line)):
                        await progress(event["progress"], event["message"])
                return event
        except httpx.HTTPError as error:
            return failure(self.endpoint.unreachable(error))
        except LonglineError as error:
            return failure(error)
