"""The few things that a command does in the database itself, and not through the API."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection

from cli.settings import is_loopback
from cli.settings import settings as read_settings
from common.settings import Settings
from models.db import Database
from models.errors import Precondition


def migrate(settings: Settings) -> Path | None:
    """Returns the SQLite file's path, if any. No connection stays open, so it is safe to fork."""
    database = Database(settings)
    try:
        database.migrate()
    finally:
        database.engine.dispose()
    return database.path


@contextmanager
def transaction(settings: Settings) -> Iterator[Connection]:
    database = Database(settings)
    try:
        with database.transaction() as conn:
            yield conn
    finally:
        database.engine.dispose()


def erase_log() -> None:
    """Empty SQLite's log, which keeps copies of erased credentials while a server has the database open."""
    from models.store import purge

    database = Database(read_settings())
    with database.connect() as conn:
        purge.shrink(conn)
    database.engine.dispose()


@contextmanager
def operator() -> Iterator[Connection]:
    """A transaction for a command that has no route, because only the database's owner may run it."""
    settings = read_settings()
    if settings.url and not settings.database_url and not is_loopback(settings.url):
        message = "This works on the server's own database, not through LONGLINE_URL: run it where the server is"
        raise Precondition("not_the_server", message)
    migrate(settings)
    with transaction(settings) as conn:
        yield conn
