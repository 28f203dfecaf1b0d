"""Whether the API is alive, and whether a job would run."""

import asyncio

from fastapi import APIRouter

from api.routes import Jobs
from common import __version__
from models.errors import Unavailable
from models.store import fleet

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok", "version": __version__}


@router.get("/readyz")
async def ready(service: Jobs) -> dict[str, str | int]:
    try:
        workers = await service.db.read(fleet.live, service.settings.stack)
    except Unavailable:  # The driver's words may name hosts and users, and this route needs no key.
        raise Unavailable("database_unavailable", "The database is down") from None
    if await asyncio.to_thread(service.queue.depth) is None:
        raise Unavailable("broker_unavailable", "The broker is down")
    if not workers:
        raise Unavailable("no_workers", "No worker is running")
    return {"status": "ok", "workers": len(workers)}
