"""A loopback site that a test fills with pages, and that remembers what it was asked."""

import asyncio
import socket
import threading
import time
from typing import NamedTuple

from aiohttp import web

_used_ports = set()


class Hit(NamedTuple):
    path: str
    at: float
    headers: dict


def html(title, *links, text="This page has a sentence of its own to be read."):
    anchors = "".join(f'<li><a href="{link}">{link}</a></li>' for link in links)
    return f"<!doctype html><title>{title}</title><main><h1>{title}</h1><p>{text}</p><ul>{anchors}</ul></main>"


def _new_socket(host):
    """On a port that no site has had. Shared workers remember an origin's robots.txt and pauses from test to test."""
    while (listener := socket.create_server((host, 0))).getsockname()[1] in _used_ports:
        listener.close()
    _used_ports.add(listener.getsockname()[1])
    return listener


class Site:
    """`site[path]` is HTML, or an async function from the request to HTML or a response. Other paths give 404."""

    def __init__(self, host="127.0.0.1"):
        self.host, self.pages, self.hits = host, {}, []
        self.fallback = None
        self.stand_in = None  # While it is set, it answers for every path.
        self.latency = 0
        self.busy = self.peak = 0

    def __setitem__(self, path, page):
        self.pages[path] = page

    def reply(self, path, status=200, body=b"", content_type="text/html", **headers):
        async def respond(_):
            data = body.encode() if isinstance(body, str) else body
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            return web.Response(status=status, body=data, content_type=content_type, headers=named)

        self[path] = respond

    def redirect(self, path, target):
        self.reply(path, 302, location=target)

    def fan(self, count):
        """A front page that links to `count` others."""
        paths = [f"/p{number}" for number in range(count)]
        self["/"] = html("Front", *paths)
        self.pages |= {path: html(path, "/") for path in paths}

    @property
    def page_hits(self):
        return [hit for hit in self.hits if not hit.path.endswith(("/robots.txt", "/sitemap.xml"))]

    @property
    def fetched(self):
        return [hit.path for hit in self.page_hits]

    async def _handle(self, request):
        self.hits.append(Hit(request.raw_path, time.time(), dict(request.headers)))
        self.busy += 1
        self.peak = max(self.peak, self.busy)
        try:
            page = self.stand_in or self.pages.get(request.raw_path) or self.pages.get(request.path) or self.fallback
            if page is None:
                return web.Response(status=404, text="Not found")
            await asyncio.sleep(self.latency)
            page = await page(request) if callable(page) else page
            return web.Response(text=page, content_type="text/html") if isinstance(page, str) else page
        finally:
            self.busy -= 1

    def stop_listening(self):
        """Refuse connections, as a server does while it restarts."""
        self._call(self._runner.cleanup())

    def listen_again(self):
        self._call(self._start(int(self.url.rpartition(":")[2])))

    def _call(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self, port=0):
        self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.01)
        await self._runner.setup()
        listener = socket.create_server((self.host, port)) if port else _new_socket(self.host)
        await web.SockSite(self._runner, listener, backlog=1024).start()
        self.url = f"http://{self.host}:{self._runner.addresses[0][1]}"

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._call(self._start())
        return self

    def __exit__(self, *_):
        self.stop_listening()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
