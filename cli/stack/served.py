"""The stack of `longline serve`."""

import fcntl
import shutil
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from cli import database
from cli.connect import ADDRESS, served_url
from cli.output.terminal import count, say
from cli.stack import monitor, parts
from cli.stack.listening import listen, listen_for_api, url_of
from cli.stack.supervisor import Part, Supervisor
from common import __version__, logs, stacks
from common.settings import SERVE, Settings
from models.errors import Precondition


def run(settings: Settings, host: str, port: int, workers: int) -> None:
    variables = parts.environment()
    sqlite = database.migrate(settings)
    with ExitStack() as cleanup:
        cleanup.enter_context(_serve_lock(settings.data_dir))
        api = cleanup.enter_context(listen_for_api(settings, host, port))
        flower = cleanup.enter_context(_listen_for_flower(settings.flower_port))
        folder = cleanup.enter_context(stacks.claim(settings.data_dir, SERVE))
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        (folder / ADDRESS).write_text(url_of(api))

        overrides = {"stack": SERVE, "stack_dir": folder, "trust_command": False}
        overrides["flower_url"] = settings.flower_url or url_of(flower)
        if sys.stderr.isatty() and "log_format" not in settings.model_fields_set:
            overrides["log_format"] = "text"
        settings = settings.model_copy(update=overrides)
        password = monitor.password(settings)
        _announce(settings, api, flower, password, workers)

        logs.configure(settings, "supervisor")
        parts.enter_folder(folder, variables)
        monitor_part = Part("Flower", partial(monitor.run, settings, flower, password), flower)
        Supervisor([parts.api_part(settings, api), *parts.worker_parts(settings, workers), monitor_part], sqlite).run()


@contextmanager
def _serve_lock(data_dir: Path) -> Iterator[None]:
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (data_dir / "serve.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            where = served_url(data_dir) or "starting"
            message = f"`longline serve` already runs on {data_dir} ({where}). A second needs its own LONGLINE_DATA_DIR"
            raise Precondition("already_serving", message) from None
        yield


def _listen_for_flower(port: int) -> socket.socket:
    try:
        return listen("127.0.0.1", port)
    except Precondition:
        say(f"Port {port} (LONGLINE_FLOWER_PORT) is taken, so Flower uses another.")
        return listen("127.0.0.1", 0)


def _announce(settings: Settings, api: socket.socket, flower: socket.socket, password: str, workers: int) -> None:
    if settings.flower_password:
        password = "in LONGLINE_FLOWER_PASSWORD"
    elif not sys.stderr.isatty():  # Output is going to a log, which must not hold the password.
        password = f"in {monitor.password_file(settings)}"
    store = "PostgreSQL" if settings.database_url else f"SQLite in {settings.data_dir}"
    say(f"Longline {__version__}: {count(workers, 'worker')}, {store}{', Redis' if settings.broker_url else ''}")
    say(f"  API and dashboard  {url_of(api)}")
    say(f"  Flower             {url_of(flower)}  (user {monitor.USER}, password {password})")
