"""A stack that lives for one command, and that only this user can reach."""

import contextlib
import os
import shutil
import signal
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cli import database
from cli.stack import parts
from cli.stack.processes import fork
from cli.stack.supervisor import Supervisor
from common import limits, logs, stacks
from common.settings import Settings
from models.errors import Unavailable
from models.store import ending

_SOCKET = "api.sock"
_SOCKET_BYTES = 100  # A socket's path holds 104 bytes on macOS and 108 on Linux.
_LOG_BYTES = 5 * limits.MIB


def log_file(settings: Settings) -> Path:
    return settings.data_dir / "commands.log"


@contextmanager
def running(settings: Settings, workers: int, trust: bool) -> Iterator[Path]:
    """Yields the API's socket at once. The first request waits there until the API has started."""
    variables = parts.environment()
    sqlite = database.migrate(settings)
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(stacks.claim(settings.data_dir, "private"))
        overrides = {"stack": folder.name, "stack_dir": folder, "trust_command": trust, "broker_url": None}
        settings = settings.model_copy(update=overrides)
        cleanup.callback(_clear, settings, folder)
        path = folder / _SOCKET
        if len(bytes(path)) > _SOCKET_BYTES:
            path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="longline-", dir="/tmp")), _SOCKET)

        def supervise() -> None:
            os.dup2(log, 2)
            logs.configure(settings, "supervisor")
            parts.enter_folder(folder, variables)
            api = parts.api_part(settings, listener)
            api.stop_signal = signal.SIGKILL  # Its only client has gone, and a graceful stop takes 0.2 s.
            Supervisor([api, *parts.worker_parts(settings, workers)], sqlite).run(owner=owner_pipe, max_errors=3)

        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(path))
            path.chmod(0o600)
            listener.listen()
            log = _open_log(log_file(settings))
            owner_pipe, owner_end = os.pipe()
            cleanup.callback(os.waitpid, fork(supervise, [listener.fileno(), owner_pipe, log]), 0)
            cleanup.callback(os.close, owner_end)
            os.close(owner_pipe)
            os.close(log)
        yield path


def _open_log(path: Path) -> int:
    full = path.exists() and path.stat().st_size > _LOG_BYTES
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | (os.O_TRUNC if full else 0), 0o600)


def _clear(settings: Settings, folder: Path) -> None:
    with contextlib.suppress(Unavailable):  # The folder then stays, and the next API to start cleans up.
        with database.transaction(settings) as conn:
            ending.interrupt(conn, folder.name)
        shutil.rmtree(folder, ignore_errors=True)
