"""The ASGI application: every interface, behind one authentication middleware."""

import asyncio
import contextlib
import gc
import shutil
from collections.abc import AsyncIterator
from typing import Any

from fastapi import FastAPI

from api import dashboard, firecrawl, problems
from api.authentication import Authentication
from api.mcp import routes as mcp
from api.routes import events, exports, health, jobs, metrics, schedules, search, submit, uploads
from api.service import Service
from common import __version__, stacks
from common.settings import SERVE
from models.errors import Unavailable
from models.results import Problem
from models.store import warm_up


def create(service: Service) -> FastAPI:
    problem: dict[str, Any] = {
        "description": "An RFC 9457 problem document",
        "content": {"application/problem+json": {"schema": Problem.model_json_schema()}},
    }
    app = FastAPI(
        title="Longline",
        version=__version__,
        lifespan=_lifespan,
        responses={"4XX": problem, "503": problem},
        docs_url=None,  # FastAPI's Swagger and ReDoc pages load scripts from other hosts.
        redoc_url=None,
    )
    app.state.service = service
    for module in (submit, uploads, jobs, schedules, events, exports, search, metrics, health):
        app.include_router(module.router)
    mcp.install(app)
    app.mount("/v2", firecrawl.serve)
    dashboard.install(app)
    problems.install(app)
    app.add_middleware(Authentication, service=service)
    return app


@contextlib.asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    service.queue.warm_up()
    if service.settings.stack == SERVE:
        warm_up.run(service.db)
    await _clear_dead_stacks(service)
    watcher = asyncio.create_task(_watch_stacks(service))
    gc.freeze()
    yield
    watcher.cancel()
    service.queue.close()


async def _watch_stacks(service: Service) -> None:
    while True:
        await asyncio.sleep(2)
        await _clear_dead_stacks(service)


async def _clear_dead_stacks(service: Service) -> None:
    for folder in stacks.folders(service.settings.data_dir):
        if not stacks.is_alive(folder):
            with contextlib.suppress(Unavailable):
                await service.interrupt(folder.name)
                shutil.rmtree(folder, ignore_errors=True)
