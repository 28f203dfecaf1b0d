"""Flower: read-only, and behind a login."""

import gc
import logging
import secrets
import socket
from pathlib import Path

from cli.stack.history import JobHistory
from common import limits, logs
from common.queue import celery_app
from common.settings import Settings

USER = "longline"


def password_file(settings: Settings) -> Path:
    return settings.data_dir / "flower-password"


def password(settings: Settings) -> str:
    """LONGLINE_FLOWER_PASSWORD, or a password that is generated once for the data folder."""
    if settings.flower_password:
        return settings.flower_password.get_secret_value()
    path = password_file(settings)
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(f"{secrets.token_urlsafe(18)}\n")
    return path.read_text().strip()


def run(settings: Settings, listener: socket.socket, password: str) -> None:
    """Flower's own command is not used, because it executes `flowerconfig.py` and obeys `FLOWER_*` variables."""
    from flower.app import Flower
    from flower.urls import settings as pages
    from tornado.httpserver import HTTPServer
    from tornado.ioloop import PeriodicCallback
    from tornado.options import options

    gc.enable()
    logs.configure(settings, "flower")
    options.basic_auth = [f"{USER}:{password}"]
    options.read_only = True
    options.tasks_columns = "name,args,state,result,received,runtime,worker"
    options.max_tasks = limits.MONITORED_JOBS
    options.enable_events = False  # Workers always send events, so Flower need not ask them to.
    app = celery_app(settings)
    flower = Flower(capp=app, options=options, **pages, log_function=lambda _: None)
    listener.setblocking(False)
    HTTPServer(flower).add_socket(listener)
    logging.getLogger("celery.events.state").setLevel(logging.ERROR)  # It takes a job's own times for clock drift.
    PeriodicCallback(JobHistory(flower).update, 500).start()
    flower.start()
