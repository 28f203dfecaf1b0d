"""Finds the API that a command talks to, or starts one."""

import contextlib
import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cli.client import Client, Endpoint
from cli.settings import settings as read_settings
from cli.settings import variables
from common import stacks
from common.config import default_data_dir
from models.errors import Precondition

ADDRESS = "address"  # The file, in the folder of a `serve`, that holds its URL.


def served_url(data_dir: Path) -> str | None:
    for folder in stacks.folders(data_dir):
        if stacks.is_alive(folder):
            with contextlib.suppress(FileNotFoundError):
                return (folder / ADDRESS).read_text()
    return None


def server() -> Endpoint | None:
    """The server at LONGLINE_URL, or else a `serve` that runs on the data folder."""
    given = variables()
    data_dir = Path(given.get("LONGLINE_DATA_DIR") or default_data_dir()).expanduser()
    url = given.get("LONGLINE_URL") or served_url(data_dir)
    return Endpoint(url, key=given.get("LONGLINE_API_KEY")) if url else None


@contextmanager
def connect(*, workers: int = 0, trust: bool = True, detach: bool = False) -> Iterator[Client]:
    """A client of LONGLINE_URL, else of a `serve` on the data folder, else of a private stack that ends with the block.

    A private stack has at most `workers` workers, and one for each core. With `trust`, its jobs may reach the hosts
    that they name even if those are not public: turn it off when anyone but the user chooses the URLs.
    It is forked, so enter this before starting a thread or an event loop.
    """
    with ExitStack() as cleanup:
        if not (endpoint := server()):
            settings = read_settings()
            if detach:
                raise Precondition("no_server", "--detach needs a server: start `longline serve`, or set LONGLINE_URL")
            from cli.stack import private
            from cli.stack.processes import usable_cores

            socket = cleanup.enter_context(private.running(settings, min(workers, usable_cores()), trust))
            endpoint = Endpoint("http://localhost", socket=socket, log=private.log_file(settings))
        gc.freeze()
        gc.enable()
        yield cleanup.enter_context(contextlib.closing(Client(endpoint)))
