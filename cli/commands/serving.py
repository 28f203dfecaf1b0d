"""Running the service: all of it, or one part."""

import signal
from typing import Annotated

import typer

from cli import database
from cli.output.terminal import say
from cli.settings import settings as read_settings
from cli.stack import monitor, parts, served
from cli.stack.listening import listen, listen_for_api, url_of
from cli.stack.processes import usable_cores
from common.settings import Settings
from models.errors import Precondition

Host = Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65_535, metavar="N", help="0 takes any free port.")]


def serve(
    host: Host = "127.0.0.1",
    port: Port = 8737,
    workers: Annotated[int | None, typer.Option(min=1, max=256, metavar="N", help="[default: one per core]")] = None,
) -> None:
    """Run the API, the workers and Flower, and restart any that ends. Any address but loopback needs an API key."""
    served.run(read_settings(), host, port, workers or usable_cores())


def api(host: Host = "127.0.0.1", port: Port = 8737) -> None:
    """Run the API alone. It needs Redis (LONGLINE_BROKER_URL). Any address but loopback needs an API key."""
    settings = _prepare()
    parts.run_api(settings, listen_for_api(settings, host, port))


def worker() -> None:
    """Run one worker, which uses one core. It needs Redis (LONGLINE_BROKER_URL)."""
    parts.run_worker(_prepare())


def flower(
    host: Host = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65_535, metavar="N", help="[default: LONGLINE_FLOWER_PORT]")
    ] = None,
) -> None:
    """Run Flower alone. It needs Redis (LONGLINE_BROKER_URL)."""
    settings = _prepare()
    listener = listen(host, settings.flower_port if port is None else port)
    password = monitor.password(settings)
    source = "LONGLINE_FLOWER_PASSWORD" if settings.flower_password else monitor.password_file(settings)
    say(f"Flower  {url_of(listener)}  (user {monitor.USER}, password in {source})")
    monitor.run(settings, listener, password)


def migrate() -> None:
    """Bring the database's schema up to date. Run it before `api` and `worker`; other commands do it themselves."""
    database.migrate(read_settings())
    say("The database is up to date.")


def _prepare() -> Settings:
    """Check the settings and set up the process, for an API, worker or Flower that runs without `serve`."""
    settings = read_settings()
    if not settings.broker_url and not settings.stack_dir:
        message = "A part that runs alone needs Redis: set LONGLINE_BROKER_URL, or use `longline serve`"
        raise Precondition("no_broker", message)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    variables = parts.environment()
    if not settings.database_url:
        database.migrate(settings)
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    parts.enter_folder(settings.data_dir, variables)
    return settings
