"""What every double has: hits to give, a record of its calls, and failures to order."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web


@dataclass
class Item:
    """Something to find. Each double shows it in its own service's form."""

    url: str = ""
    title: str | None = "A page"
    snippet: str = "Some text"
    published: str | None = None
    repository: str = "acme/tide"
    path: str = "src/tide.py"
    line: int = 40  # Of the snippet's first line.
    private: bool = False  # Of the repository. Only GitHub says.
    fork: bool = False  # Sourcegraph leaves out forks and archived repositories unless it is asked for them.
    archived: bool = False


@dataclass
class Call:
    method: str
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    body: Any
    request: web.Request = field(repr=False)

    @property
    def arguments(self):
        """Of an MCP tool call."""
        return self.body["params"]["arguments"]

    @property
    def bearer(self):
        return self.headers.get("Authorization", "").removeprefix("Bearer ")


def reply(body, status=200, **headers):
    """JSON, or text as it is. Underscores in header names stand for hyphens."""
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    if isinstance(body, str):
        kind = "text/html" if body.startswith("<") else "text/plain"
        return web.Response(body=body.encode(), status=status, headers={"Content-Type": kind, **headers})
    return web.json_response(body, status=status, headers=headers)


def event(name, data):
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"


def tool_result(*texts, is_error=False, stream=True):
    result = {"content": [{"type": "text", "text": text} for text in texts]} | ({"isError": True} if is_error else {})
    message = {"jsonrpc": "2.0", "id": 1, "result": result}
    if not stream:
        return reply(message)
    progress = event("message", {"jsonrpc": "2.0", "method": "notifications/progress"})
    return reply(progress + event("message", message), Content_Type="text/event-stream")


def rpc_error(message, status=200, **headers):
    return reply({"jsonrpc": "2.0", "error": {"code": -32000, "message": message}, "id": None}, status, **headers)


def tool_refusal(call, tool):
    """What an MCP server answers to a call that is not a proper one of `tool`."""
    if "text/event-stream" not in call.headers.get("Accept", ""):
        return rpc_error("Client must accept both application/json and text/event-stream", 406)
    if call.body["method"] != "tools/call" or call.body["params"]["name"] != tool:
        return rpc_error("Unknown tool")
    return None


def sample_hits():
    return [
        Item(
            f"https://example.org/{n}", f"Tides {n}", f"Daily tides {n}", f"2026-03-0{n}T08:00:00Z", path=f"src/t{n}.py"
        )
        for n in (1, 2, 3)
    ]


class Double:
    name: str

    def __init__(self):
        self.key = f"{self.name}-test-key-0123"  # The only one that it accepts.
        self.reset()

    def reset(self):
        self.hits = sample_hits()
        self.calls = []
        self._orders = []

    def fail(self, kind="outage", times=None):
        """Answer with the method named `kind`, for so many calls or for good. Each double has its own kinds."""
        self.script(getattr(self, kind), times)

    def script(self, answer, times=None):
        """Answer with `answer(call)`, for so many calls or for good."""
        self._orders += [(answer, times is None)] * (times or 1)

    async def handle(self, request):
        body = await request.json() if request.can_read_body else None
        call = Call(request.method, "/" + request.match_info["path"], request.query, request.headers, body, request)
        self.calls.append(call)
        answer = self.answer
        if self._orders:
            answer, lasting = self._orders[0]
            if not lasting:
                self._orders.pop(0)
        response = answer(call)
        return await response if asyncio.iscoroutine(response) else response

    def answer(self, call):
        raise NotImplementedError

    def outage(self, call):
        return reply("<html><title>503 Service Unavailable</title><body>Back soon</body></html>", 503)

    def rate_limit(self, call):
        return reply("Too Many Requests", 429, Retry_After=3600)

    async def hang(self, call):
        await asyncio.Event().wait()
