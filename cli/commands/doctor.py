"""Checks each part that a job needs, and says how to fix what fails."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from typing import Annotated, NamedTuple

import typer

from cli import database
from cli.client import Client
from cli.commands import browser
from cli.connect import server
from cli.options import AsJson
from cli.output.terminal import count, show_json, show_table
from cli.settings import settings as read_settings
from common import limits
from common.providers import Providers
from common.queue import Queue
from common.settings import Settings
from models.errors import LonglineError, PageError, Precondition, Unavailable, Upstream
from workers.search import probe

_LOW_SPACE = 100 * limits.MIB


class Check(NamedTuple):
    name: str
    status: str  # ok, failed, or missing for a part that Longline can do without.
    detail: str


def doctor(
    all_: Annotated[bool, typer.Option("--all", help="Also ask the services that need no key.")] = False,
    json: AsJson = False,
) -> None:
    """Check the data folder, database, broker, browser and server, and ask each configured service one question."""
    settings, services = read_settings(), Providers()
    parts: dict[str, Callable[[Settings], str]] = {
        "data folder": _data_folder,
        "database": _database,
        "broker": _broker,
        "browser": _browser,
        "server": _server,
    }
    local = [_run(name, check, settings) for name, check in parts.items()]
    probes = asyncio.run(probe(services, keyless=all_))
    checks = local + [Check(found.name, "ok" if found.ok else "failed", found.detail) for found in probes]
    if json:
        show_json({"checks": [check._asdict() for check in checks]})
    else:
        show_table((check.status, check.name, check.detail) for check in checks)
    if failed := [check for check in checks if check.status == "failed"]:
        raise (Precondition if failed[0] in local else Upstream)("unhealthy", f"{count(len(failed), 'check')} failed")


def _run(name: str, check: Callable[[Settings], str], settings: Settings) -> Check:
    try:
        return Check(name, "ok", check(settings))
    except LonglineError as error:
        return Check(name, "missing" if error.code == "browser_missing" else "failed", error.message)


def _data_folder(settings: Settings) -> str:
    folder = settings.data_dir
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise Precondition("bad_data_dir", f"{folder} (LONGLINE_DATA_DIR): {error.strerror}") from None
    if (free := shutil.disk_usage(folder).free) < _LOW_SPACE:
        raise Precondition("disk_full", f"{folder} (LONGLINE_DATA_DIR) has only {free // limits.MIB} MiB free")
    return f"{folder}, {free / 2**30:,.1f} GiB free"


def _database(settings: Settings) -> str:
    path = database.migrate(settings)
    with database.transaction(settings) as conn:
        version = ".".join(map(str, conn.dialect.server_version_info or ()))
    return f"SQLite {version}, {path.stat().st_size / limits.MIB:,.1f} MiB" if path else f"PostgreSQL {version}"


def _broker(settings: Settings) -> str:
    if not settings.broker_url:
        return "files in the data folder"
    if (depth := Queue(settings).depth()) is None:
        causes = "does not answer, refuses the password, or has a certificate that is not trusted for its name"
        raise Unavailable("broker_unavailable", f"Redis {causes} (LONGLINE_BROKER_URL)")
    return f"Redis, {count(depth, 'message')} waiting"


def _browser(settings: Settings) -> str:
    description = browser.describe(settings)
    if settings.browser_endpoint:
        return f"{description}, whose protection is its own"
    from workers.fetch.browser import launch  # Playwright is slow to import.

    try:
        return f"{description}; {asyncio.run(launch.check_protection(settings))}"
    except PageError as error:
        raise Precondition("browser_broken", error.message) from None


def _server(_: Settings) -> str:
    if not (endpoint := server()):
        return "none runs, so each command starts a stack of its own"
    with closing(Client(endpoint)) as client:
        workers = client.get("/readyz")["workers"]
        client.get("/v1/jobs", limit=1)  # Shows whether the key is right.
    return f"{endpoint.url}, {count(workers, 'worker')}"
