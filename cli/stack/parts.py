"""Entry points of the API and worker processes, alone or under a supervisor."""

import gc
import os
import socket
from functools import partial
from importlib import import_module
from pathlib import Path

from cli.stack.supervisor import Part
from common.providers import Providers
from common.settings import Settings


def environment() -> dict[str, str]:
    """Settings that depend on the current folder, to keep after leaving it: keys in `./.env`, a relative model path."""
    found = Providers()
    variables = {name.upper(): key.get_secret_value() for name, key in found.keys if key}
    if (model := Path(found.settings.research_model)).is_dir():
        variables["LONGLINE_RESEARCH_MODEL"] = str(model.absolute())
    return variables


def enter_folder(folder: Path, variables: dict[str, str]) -> None:
    """Leave the user's folder, since Celery imports from the current one."""
    os.environ.update(variables)
    os.chdir(folder)


def run_api(settings: Settings, listener: socket.socket) -> None:
    import api.main

    gc.enable()
    api.main.run(settings, listener)


def run_worker(settings: Settings) -> None:
    import workers.app

    gc.enable()
    workers.app.run(settings)


def api_part(settings: Settings, listener: socket.socket) -> Part:
    return Part("API", partial(run_api, settings, listener), listener, partial(import_module, "common.queue"))


def worker_parts(settings: Settings, count: int) -> list[Part]:
    preload = partial(import_module, "workers.app")
    return [Part("worker", partial(run_worker, settings), preload=preload) for _ in range(count)]
