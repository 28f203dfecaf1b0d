"""A worker's event loop, on which all its work runs. Celery's threads only hand jobs over and wait."""

import asyncio
import contextlib
import gc
import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from importlib import import_module

import uvloop

from common.providers import Providers
from common.queue import Queue
from common.settings import SERVE, Settings
from models.db import Database
from models.errors import NotFound, Unavailable
from models.store import ending, warm_up
from models.store.reports import monitoring
from workers import extract
from workers.context import WorkerContext
from workers.fetch import Web
from workers.maintenance import Maintenance
from workers.scheduling.runner import JobRunner, Work
from workers.scheduling.scheduler import Scheduler

log = logging.getLogger(__name__)

_STOP_SECONDS = 4


class Engine:
    def __init__(self, name: str, settings: Settings, queue: Queue) -> None:
        db = Database(settings, durable=False)  # A worker's commits can all be made again.
        if settings.stack == SERVE:  # A command's own worker loads only what its one job needs.
            extract.preload()
            import_module("workers.fetch.browser.pool")  # With Playwright.
            warm_up.run(db)
        self.loop = uvloop.new_event_loop()
        # With the default of a few threads, long extractions would keep checkpoints waiting until leases expire.
        self.loop.set_default_executor(ThreadPoolExecutor(64))
        self.context = WorkerContext(name, settings, Providers(), db, queue, Web(settings))
        self.scheduler = Scheduler(self.context)
        self.maintenance = Maintenance(self.context, self.scheduler)
        threading.Thread(target=self.loop.run_forever, name="loop", daemon=True).start()
        queue.warm_up()

    def start_maintenance(self) -> None:
        gc.freeze()
        gc.set_threshold(20_000)
        self.loop.call_soon_threadsafe(self.maintenance.start)
        log.info("%s is ready", self.context.name)

    def run_job(self, job_id: str, start: Callable[[JobRunner], Work]) -> None:
        with contextlib.suppress(Unavailable):  # The sweep sends the job again.
            asyncio.run_coroutine_threadsafe(self.scheduler.run(job_id, start), self.loop).result()

    def cancel_jobs(self, job_ids: list[str]) -> None:
        for job_id in job_ids:
            with contextlib.suppress(NotFound):
                asyncio.run_coroutine_threadsafe(self.context.db.write(ending.cancel, job_id), self.loop).result()

    def shut_down(self) -> None:
        wait([asyncio.run_coroutine_threadsafe(self._close(), self.loop)], timeout=_STOP_SECONDS)
        os._exit(0)  # All is saved or handed back. Celery's own way out takes seconds more.

    async def _close(self) -> None:
        self.maintenance.cancel()
        await self.scheduler.stop()
        with contextlib.suppress(Unavailable):
            await self.maintenance.finish()
            await self.maintenance.beat()
            await self.context.db.write(monitoring.leave, self.context.name)
        await self.context.parsers.close()
        await self.context.web.close()
