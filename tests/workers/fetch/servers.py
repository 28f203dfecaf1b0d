"""Loopback sites and an upstream proxy."""

import asyncio
import contextlib
from base64 import b64encode
from urllib.parse import urlsplit

from aiohttp import web


class Site:
    """Serves `pages`: HTML, a dict of `web.Response` arguments, or a handler. Keeps every request."""

    def __init__(self, pages):
        self.pages = dict(pages)
        self.requests = []

    async def start(self, host, tls):
        self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, host, 0, ssl_context=tls).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}"

    async def close(self):
        await self._runner.cleanup()

    def seen(self, path):
        return [request for request in self.requests if request.path == path]

    async def _handle(self, request):
        self.requests.append(request)
        page = self.pages.get(request.path, {"status": 404, "text": "Not found"})
        if callable(page):
            return await page(request)
        return web.Response(**(html(page) if isinstance(page, str) else page))


class Raw:
    """Answers every request with the same bytes."""

    def __init__(self, answer, keep_alive=False, tls=None):
        self.answer, self.keep_alive, self.tls = answer, keep_alive, tls
        self.requests, self.connections = [], 0

    async def start(self):
        self._server = await asyncio.start_server(self._handle, "127.0.0.1", 0, ssl=self.tls)
        self.url = f"{'https' if self.tls else 'http'}://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/"
        return self

    async def close(self):
        self._server.close()

    async def _handle(self, reader, writer):
        self.connections += 1
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError):
            while True:
                self.requests.append(await reader.readuntil(b"\r\n\r\n"))
                writer.write(self.answer)
                if not self.keep_alive:
                    return


def html(text, **more):
    return {"text": text, "content_type": "text/html", **more}


def redirect(location, **headers):
    return {"status": 302, "headers": {"Location": location, **headers}}


def after(seconds, text):
    async def handle(request):
        await asyncio.sleep(seconds)
        return web.Response(**html(text))

    return handle


hang = after(3_600, "")


async def drip(request):
    response = web.StreamResponse(headers={"Content-Type": request.query.get("type", "text/html")})
    await response.prepare(request)
    while True:
        await response.write(b"<p>more</p>")
        await asyncio.sleep(0.05)


class Proxy:
    """Wants the password `p@ss`, and keeps the request lines that had it."""

    def __init__(self):
        self.lines = []
        self._writers = []

    async def start(self):
        self._server = await asyncio.start_server(self._handle, "127.0.0.1", 0)
        self.url = f"http://user:p%40ss@127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def close(self):
        self._server.close()
        for writer in self._writers:
            writer.close()

    async def _handle(self, reader, writer):
        self._writers.append(writer)
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError):
            line, *fields = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            if f"Proxy-Authorization: Basic {b64encode(b'user:p@ss').decode()}" not in fields:
                return writer.write(b"HTTP/1.1 407 No\r\nProxy-Authenticate: Basic\r\nContent-Length: 0\r\n\r\n")
            method, target, _ = line.split()
            self.lines.append(f"{method} {target}")
            parts = urlsplit(f"//{target}" if method == "CONNECT" else target)
            replies, upstream = await asyncio.open_connection(parts.hostname, parts.port)
            self._writers.append(upstream)
            if method == "CONNECT":
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                kept = [field for field in fields if not field.lower().startswith(("proxy-", "connection"))]
                upstream.write(
                    "\r\n".join([f"{method} {parts.path} HTTP/1.1", *kept, "Connection: close\r\n\r\n"]).encode()
                )
            await asyncio.gather(_pipe(reader, upstream), _pipe(replies, writer))


async def _pipe(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(OSError, RuntimeError):
        while chunk := await reader.read(65_536):
            writer.write(chunk)


async def eventually(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.05)
