"""A proxy that ends TLS and passes everything else on, as one in front of a server would."""

import asyncio
import contextlib
import ssl
import threading
from concurrent.futures import Future

import trustme


async def _copy(reader, writer):
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while data := await reader.read(65_536):
            writer.write(data)
            await writer.drain()


@contextlib.contextmanager
def tls_proxy(port):
    """Gives the https address at which the loopback `port` is served."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)

    async def forward(from_browser, to_browser):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.gather(_copy(from_browser, to_server), _copy(from_server, to_browser))

    started, stopping = Future(), threading.Event()

    async def serve():
        server = await asyncio.start_server(forward, "127.0.0.1", 0, ssl=context)
        started.set_result(server.sockets[0].getsockname()[1])
        await asyncio.to_thread(stopping.wait)
        server.close()

    thread = threading.Thread(target=asyncio.run, args=(serve(),))
    thread.start()
    try:
        yield f"https://127.0.0.1:{started.result(10)}"
    finally:
        stopping.set()
        thread.join()
