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


@contextmanager
def _opened(settings: Settings) -> Iterator[Database]:
    """No connection stays open afterwards, so it is safe to fork."""
    database = Database(settings)
    try:
        yield database
    finally:
        database.engine.dispose()


def migrate(settings: Settings) -> Path | None:
    """Returns the SQLite file's path, if any."""
    with _opened(settings) as database:
        database.migrate()
        return database.path


@contextmanager
def transaction(settings: Settings) -> Iterator[Connection]:
    with _opened(settings) as database, database.transaction() as conn:
        yield conn


def erase_log() -> None:
    """Empty SQLite's log, which keeps copies of erased credentials while a server has the database open."""
    from models.store import purge

    with _opened(read_settings()) as database, database.connect() as conn:
        purge.shrink(conn)


def purge_deleted_jobs() -> None:
    """A server's workers remove a deleted job's rows bit by bit. Without a server, nobody else would."""
    from models.store import purge

    with _opened(read_settings()) as database:
        while True:
            with database.transaction() as conn:
                if not (job_id := purge.pending(conn)):
                    return
                purge.step(conn, job_id)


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
