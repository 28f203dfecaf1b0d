"""A worker process: Celery's threads take the messages, and one event loop does the work."""

import asyncio
import contextlib
import gc
import logging
import os
import resource
import socket
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import uvloop
from celery import Task, signals
from celery.exceptions import Ignore, SecurityWarning
from kombu.exceptions import KombuError

from common import logs
from common.providers import Providers
from common.queue import TASK, Queue
from common.settings import Settings
from models.db import Database
from models.errors import Unavailable
from models.store import fleet
from workers.context import WorkerContext
from workers.fetch import Web
from workers.maintenance import Maintenance
from workers.slices import Slices

log = logging.getLogger(__name__)

_THREADS = 512  # They only wait, and are made when needed.
_EVENTS = 10  # The most that tell Flower of progress, each second.
_STOP_SECONDS = 4
_FILES = 10_240


class Worker:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.name = f"worker-{os.getpid()}-{os.urandom(2).hex()}@{socket.gethostname()}"
        self.queue = Queue(settings)
        self.loop = uvloop.new_event_loop()
        # With the default of a few threads, long extractions would keep turns waiting until their leases expire.
        self.loop.set_default_executor(ThreadPoolExecutor(64))
        self._chores: list[asyncio.Task[None]] = []

    def run(self) -> None:
        """Work until SIGTERM or SIGINT."""
        threading.Thread(target=self.loop.run_forever, name="loop", daemon=True).start()
        asyncio.run_coroutine_threadsafe(self._open(), self.loop).result()
        self.queue.warm_up()

        def work(task: Task, job_id: str) -> str:
            return self._slice(task, job_id)

        self.queue.app.task(name=TASK, bind=True, shared=False)(work)
        signals.setup_logging.connect(lambda **_: None, weak=False)
        signals.worker_ready.connect(self._ready, weak=False)
        signals.worker_shutting_down.connect(self._shut_down, weak=False)
        self.queue.app.Worker(
            hostname=self.name,
            queues=[self.queue.shared, self.queue.of(self.name)],
            pool_cls="threads",
            concurrency=_THREADS,
            without_mingle=True,
            without_gossip=True,
            quiet=True,
        ).start()

    async def _open(self) -> None:
        settings = self.settings
        db = Database(settings, durable=False)  # A worker's commits can all be made again.
        self.context = WorkerContext(self.name, settings, Providers(), db, self.queue, Web(settings))
        self.slices = Slices(self.context)
        self.chores = Maintenance(self.context, self.slices)

    def _ready(self, **_: Any) -> None:
        gc.freeze()
        gc.set_threshold(20_000)
        self.loop.call_soon_threadsafe(lambda: self._chores.extend(self.chores.start()))
        log.info("%s is ready", self.name)

    def _slice(self, task: Task, job_id: str) -> str:
        slice_ = asyncio.run_coroutine_threadsafe(self.slices.run(job_id), self.loop)
        told = ""
        while not wait([slice_], timeout=max(0.9, len(self.slices.shifts) / _EVENTS)).done:
            if (progress := self.slices.progress(job_id)) != told:
                told = progress
                with contextlib.suppress(KombuError, OSError):  # Flower shows the text of this event as the result.
                    task.send_event("task-progress", retry=False, result=progress)
        try:
            again, progress = slice_.result()
        except Unavailable as error:
            return f"{job_id}: {error.message}"
        if again:
            # Under the same id and with no result, a long job's slices are one line in Flower.
            self.queue.send(job_id, self.name, task.request.id)
            raise Ignore
        return progress

    def _shut_down(self, **_: Any) -> None:
        wait([asyncio.run_coroutine_threadsafe(self._close(), self.loop)], timeout=_STOP_SECONDS)
        os._exit(0)  # All is saved or handed back. Celery's own way out takes seconds more.

    async def _close(self) -> None:
        for chore in self._chores:
            chore.cancel()
        await self.slices.stop()
        with contextlib.suppress(Unavailable):
            await self.chores.stop()
            await self.chores.beat()
            await self.context.db.write(fleet.leave, self.name)
        await self.context.web.close()


def run(settings: Settings) -> None:
    logs.configure(settings, "worker")
    warnings.simplefilter("ignore", SecurityWarning)  # It is about pickle, and messages are JSON.
    sys.setswitchinterval(0.001)  # A thread that holds a job's lock must not wait long for the interpreter's.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < _FILES:  # A scrape of many hosts keeps more sockets than the usual 1,024.
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, _FILES) if hard > 0 else _FILES, hard))
    Worker(settings).run()
