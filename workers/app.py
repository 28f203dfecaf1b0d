"""The Celery app, for `longline worker` and for `celery -A workers.app`."""

import os
import resource
import socket
import sys
import warnings
from typing import Any

from celery import Celery, signals
from celery.exceptions import SecurityWarning

import workers.tasks  # noqa: F401 (registers the tasks)
from common import logs
from common.queue import Queue
from common.settings import Settings, load
from workers.engine import Engine

_THREADS = 512  # They only wait for the event loop, and are made when needed.
_FILES = 10_240


def create(settings: Settings) -> Celery:
    queue = Queue(settings)
    app = queue.app
    app.conf.update(worker_pool="threads", worker_concurrency=_THREADS)

    def start(sender: str, **_: Any) -> None:
        _prepare_process(settings)
        app.amqp.queues.select_add(queue.of(sender))
        engine = app.engine = Engine(sender, settings, queue)
        signals.worker_ready.connect(lambda **_: engine.start_maintenance(), weak=False)
        signals.worker_shutting_down.connect(lambda **_: engine.shut_down(), weak=False)

    signals.celeryd_after_setup.connect(start, weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)
    return app


def run(settings: Settings) -> None:
    """Work until SIGTERM or SIGINT."""
    name = f"worker-{os.getpid()}-{os.urandom(2).hex()}@{socket.gethostname()}"
    warnings.simplefilter("ignore", SecurityWarning)  # It is about pickle, and messages are JSON.
    create(settings).Worker(hostname=name, without_mingle=True, without_gossip=True, quiet=True).start()


def _prepare_process(settings: Settings) -> None:
    logs.configure(settings, "worker")
    # A checkpoint's thread waits this long for the interpreter lock, several times a statement, with its job locked.
    sys.setswitchinterval(0.0002)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < _FILES:  # A scrape of many hosts keeps more sockets than the usual 1,024.
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, _FILES) if hard > 0 else _FILES, hard))


def __getattr__(name: str) -> Celery:
    """`app` is made when Celery's command asks for it, since a supervisor gives its workers settings of their own."""
    if name != "app":
        raise AttributeError(name)
    return create(load(Settings))
