"""The websocket that follows a crawl or a batch: one `catchup`, each later document once, and the end."""

import asyncio
from contextlib import suppress

import orjson
from starlette.websockets import WebSocket, WebSocketDisconnect

from api.firecrawl.errors import ErrorReply, accept
from api.firecrawl.status import JobSnapshot
from api.service import Service
from models import Json
from models.errors import LonglineError
from models.status import ACTIVE
from models.store.results import Cursor

_RESTARTING = 1012  # The websocket close code for a restart. The SDKs fall back to polling.
_CLOSE_DELAY = 1  # Seconds. The SDKs close after the last message, and Node.js reports an error if both sides do so.


async def watch(socket: WebSocket) -> None:
    await accept(socket)
    tasks = [asyncio.create_task(_send_updates(socket)), asyncio.create_task(_until_closed(socket))]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()


async def _until_closed(socket: WebSocket) -> None:
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass


async def _send_updates(socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect):
        try:
            await socket.close(await _follow(socket))
        except LonglineError as error:
            await ErrorReply(error).end(socket)


async def _follow(socket: WebSocket) -> int:
    """Send the job's documents until it ends, and return the websocket close code."""

    async def send(kind: str, data: Json | orjson.Fragment) -> None:
        await socket.send_text(orjson.dumps({"type": kind, "data": data}).decode())

    service: Service = socket.app.state.service
    caller, job_id = socket.state.caller, socket.path_params["id"]
    snapshot = await JobSnapshot.of(service, caller, job_id)
    page = await snapshot.page()
    # A status that says the job has ended stops the watcher, so it must wait for the last document.
    unfinished = {"status": "scraping"} if page.more else {}
    await send("catchup", await snapshot.status() | unfinished | {"data": page.documents})
    while page.more or snapshot.job["status"] in ACTIVE:
        if service.closing:
            return _RESTARTING
        await service.results(job_id, caller, Cursor(page.after, limit=0), wait=2)
        snapshot = await JobSnapshot.of(service, caller, job_id)
        page = await snapshot.page(page.after)
        for document in page.documents:
            await send("document", document)
    status = await snapshot.status()
    await send("done" if status["status"] == "completed" else "catchup", status | {"data": []})
    await asyncio.sleep(_CLOSE_DELAY)
    return 1000
