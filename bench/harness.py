"""What benchmarks share: a running `longline serve`, the peers' environment, and tables."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
from rich import box
from rich.console import Console
from rich.table import Table

from tests.support.servers import Postgres, Redis, free_port
from tests.support.stack import Stack

BACKENDS = ("embedded", "servers")
PEERS = Path(__file__).parent / "peers"


class Served(Stack):
    """`longline serve` as users run it: the API, a worker for each core, and Flower."""

    def __init__(self, folder, **env):
        super().__init__(folder, workers=len(os.sched_getaffinity(0)), LONGLINE_FLOWER_PORT=str(free_port()), **env)
        del self.env["LONGLINE_STACK_DIR"]

    def start_api(self):
        self.api = self.spawn("serve", "--port", str(self.port))

    def start_worker(self):
        """The supervisor does."""

    def processes(self):
        supervisor = psutil.Process(self.api.pid)
        return [supervisor, *supervisor.children(recursive=True)]

    def servers(self):
        """The processes of PostgreSQL and Redis."""
        parents = [psutil.Process(server.process.pid) for server in (self.postgres, self.redis) if server]
        return [process for parent in parents for process in (parent, *parent.children())]


@contextlib.contextmanager
def longline(backend="embedded", **env):
    with contextlib.ExitStack() as running:
        folder = running.enter_context(tempfile.TemporaryDirectory())
        postgres = redis = None
        if backend == "servers":
            postgres, redis = running.enter_context(Postgres()), running.enter_context(Redis())
            env |= {"LONGLINE_DATABASE_URL": postgres.url(), "LONGLINE_BROKER_URL": redis.url}
        stack = running.enter_context(Served(folder, **env))
        stack.postgres, stack.redis = postgres, redis
        yield stack


def run_peer(script, *arguments):
    """Run a peer or a floor. Each prints `{pages, seconds}` last, timed from its first request to its last page."""
    uv = ["uv", "run", "--quiet", "--project", str(PEERS), "python"]
    python = [sys.executable] if script.startswith("floor") else uv
    env = {name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE")}
    with tempfile.TemporaryDirectory() as folder:
        command = [*python, str(PEERS / f"{script}.py"), *map(str, arguments)]
        ended = subprocess.run(
            command, cwd=folder, env=env | {"CRAWL4_AI_BASE_DIRECTORY": folder}, capture_output=True, text=True
        )
    assert ended.returncode == 0, ended.stderr[-3000:]
    return json.loads(ended.stdout.splitlines()[-1])


def rival(script, *arguments):
    figures = run_peer(script, *arguments)
    return figures["pages"], figures["seconds"]


def show(title, header, rows):
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(width=160, markup=False, highlight=False)
    console.print(title)
    console.print(table)


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]
