"""The tools as an MCP server, for either transport. The SDK takes a second to import, so import this on first use."""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from api.mcp.tools import INSTRUCTIONS, TOOLS, Progress, Tool, listing
from common import __version__
from models import Json

# Runs a tool. The last argument is the HTTP request, or None on stdio.
Runner = Callable[[Tool, Json, Progress, Any], Awaitable[Json]]


def server(run: Runner) -> Server[Any]:
    tools = types.ListToolsResult.model_validate({"tools": listing()["tools"]})
    schemas = {tool.name: tool.input_schema for tool in tools.tools}

    async def list_tools(*_: object) -> types.ListToolsResult:
        return tools

    async def call_tool(ctx: ServerRequestContext[Any], params: types.CallToolRequestParams) -> types.CallToolResult:
        async def progress(done: float, message: str) -> None:
            await ctx.session.report_progress(done, message=message)

        if params.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. The tools are: {', '.join(TOOLS)}")
        result = await run(TOOLS[params.name], params.arguments or {}, progress, ctx.request)
        return types.CallToolResult.model_validate(result)

    return Server(
        "longline",
        version=__version__,
        instructions=INSTRUCTIONS,
        get_tool_input_schema=schemas.get,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
