"""Connections and transactions, on SQLite or PostgreSQL."""

import asyncio
import fcntl
import select
import sqlite3
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from weakref import WeakValueDictionary

import orjson
import sqlalchemy as sa
from cachetools import cached
from sqlalchemy import Connection

from common.settings import Settings
from models.errors import Precondition, Unavailable

P = ParamSpec("P")
T = TypeVar("T")

REVISION = "0007"  # Known here so that a start with nothing to migrate need not import Alembic.
LOCK_WAIT = 10.0

_OUTAGES = ("OperationalError", "InterfaceError", "InternalError")
_POSTGRES = {
    "connect_timeout": 3,
    "prepare_threshold": 1,
    # A cut-off or frozen client must neither hang nor keep a job's lock for longer than its lease.
    "tcp_user_timeout": 5_000,
    "keepalives_idle": 3,
    "keepalives_interval": 1,
    "keepalives_count": 3,
}
_POSTGRES_SESSION = (
    "SET idle_in_transaction_session_timeout = '8s'; SET lock_timeout = '15s';"
    # Frequent queries all have an index, but the planner has no statistics on a new job's rows and might ignore it.
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off"
)
_SQLITE_SESSION = (
    "PRAGMA cache_size = -8000;"
    "PRAGMA secure_delete = ON;"  # Or an erased secret would stay in the file.
    # A WAL checkpoint waits for the disk, so make them rare.
    "PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864"
)


class Database:
    """Runs the functions of `models.store`, each of which takes a connection first."""

    def __init__(self, settings: Settings, *, durable: bool = True) -> None:
        """Unless `durable`, SQLite does not wait for the disk, and a power cut may undo its last commits."""
        self._synchronous = "FULL" if durable else "NORMAL"
        options: dict[str, Any] = {
            "hide_parameters": True,
            "json_serializer": _to_json,
            "json_deserializer": orjson.loads,
        }
        self.path: Path | None = None
        if settings.database_url:
            url = sa.make_url(settings.database_url.get_secret_value()).set(drivername="postgresql+psycopg")
            options |= {"connect_args": _POSTGRES, "pool_size": 8, "max_overflow": 0}
        else:
            self.path = settings.data_dir / "longline.db"
            url = sa.URL.create("sqlite", database=str(self.path))
            options |= {"connect_args": {"isolation_level": None, "timeout": LOCK_WAIT}, "max_overflow": -1}
        self._readers = ThreadPoolExecutor(2, "read")  # More threads would only contend for the GIL.
        self._pending_reads: WeakValueDictionary[Hashable, asyncio.Task[Any]] = WeakValueDictionary()
        self._writing = asyncio.Lock()
        self.engine = sa.create_engine(url, pool_use_lifo=True, **options)  # Reuses warm connections.
        # The driver's own errors come from statements that SQLAlchemy cannot make, such as COPY.
        sources: tuple[Any, ...] = (sa.exc, self.engine.dialect.loaded_dbapi)
        self._outages = (sa.exc.TimeoutError, *(getattr(source, name) for source in sources for name in _OUTAGES))
        sa.event.listen(self.engine, "connect", self._configure)
        if not self.path:
            sa.event.listen(self.engine, "checkout", _check_open)

    def _configure(self, connection: Any, _: object) -> None:
        if self.path:
            connection.executescript(f"PRAGMA synchronous = {self._synchronous}; {_SQLITE_SESSION}")
        else:
            connection.execute(_POSTGRES_SESSION)
            connection.commit()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as conn:
                yield conn
        except self._outages as error:
            reason = str(getattr(error, "orig", error)).splitlines()[0]
            raise Unavailable("database_unavailable", f"The database is unavailable: {reason}") from error

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connect() as conn:
            if self.path:
                conn.exec_driver_sql("BEGIN IMMEDIATE")
            yield conn
            conn.commit()

    async def write(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` in a transaction.

        SQLite runs on the event loop. In a thread, each row would wait for the interpreter lock
        while holding the only write lock there is.
        """
        if not self.path:
            return await asyncio.to_thread(_call, self.transaction, work, *args, **kwargs)
        asked = time.monotonic()
        async with self._writing:  # Only one task of this process polls for SQLite's write lock at a time.
            with self.connect() as conn:
                await _begin_when_free(conn, asked)
                result = work(conn, *args, **kwargs)
                conn.commit()
                return result

    async def read(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Look up a few rows."""
        if self.path:
            return _call(self.connect, work, *args, **kwargs)
        look_up = partial(_call, self._autocommit, work, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._readers, look_up)

    async def share(self, work: Callable[..., T], *args: Hashable) -> T:
        """Like `read`, but equal concurrent calls share one query. None joins a query that has already started."""
        if self.path:
            return await self.read(work, *args)
        key = (work, *args)

        def begin(conn: Connection) -> T:
            self._pending_reads.pop(key, None)
            return work(conn, *args)

        look_up = self._pending_reads.get(key)
        if not look_up or look_up.done():
            look_up = self._pending_reads[key] = asyncio.create_task(self.read(begin))
        return cast(T, await asyncio.shield(look_up))

    @contextmanager
    def _autocommit(self) -> Iterator[Connection]:
        with self.connect() as conn:  # With no transaction, a look-up takes half the round trips.
            yield conn.execution_options(isolation_level="AUTOCOMMIT")

    async def scan(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a slow read in a thread, so that it does not block the event loop."""
        return await asyncio.to_thread(_call, self._reading, work, *args, **kwargs)

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        with self.connect() as conn:
            yield conn
            conn.commit()  # On a rollback, psycopg would drop the connection's prepared statements.

    def migrate(self) -> None:
        """Bring the schema up to date. Safe to call from several processes at once."""
        if not self.path:
            return self._upgrade()
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self.path.with_suffix(".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not self.path.exists():
                    self.path.touch(mode=0o600)
                with self.connect() as conn:
                    if conn.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
                        conn.exec_driver_sql("PRAGMA auto_vacuum = INCREMENTAL")
                        conn.exec_driver_sql("PRAGMA journal_mode = WAL")
                self._upgrade()
        except (OSError, sa.exc.DatabaseError) as error:
            reason = getattr(error, "orig", error)
            raise Precondition("bad_data_dir", f"Cannot use {self.path} (LONGLINE_DATA_DIR): {reason}") from error

    def _upgrade(self) -> None:
        with self.connect() as conn:
            known = sa.inspect(conn).has_table("alembic_version")
            if known and conn.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == REVISION:
                return
        from migrations import upgrade

        with self.transaction() as conn:
            if not self.path:
                conn.exec_driver_sql("SELECT pg_advisory_xact_lock(8737)")
            upgrade(conn)


def _to_json(value: Any) -> str:
    """NUL is replaced. One row with it would make every PostgreSQL query that looks inside the column fail."""
    text = orjson.dumps(value).decode()
    # Escaped backslashes are spelled another way first, so that only a real NUL matches.
    return text.replace(r"\\", r"\u005c").replace(r"\u0000", r"\ufffd") if r"\u0000" in text else text


def _check_open(connection: Any, *_: object) -> None:
    """PostgreSQL sends an idle connection nothing but its end. Looking for that spares the round trip of a ping."""
    (poll := select.poll()).register(connection.fileno(), select.POLLIN)
    if poll.poll(0):
        raise sa.exc.DisconnectionError  # The pool then opens another.


def _call(opener: Callable[[], Any], work: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    with opener() as conn:
        return work(conn, *args, **kwargs)


async def _begin_when_free(conn: Connection, asked: float) -> None:
    """Take SQLite's write lock by polling. Its busy handler would block the event loop, up to 100 ms at a time."""
    driver: Any = conn.connection.driver_connection
    driver.execute("PRAGMA busy_timeout = 0")
    try:
        while True:
            try:
                driver.execute("BEGIN IMMEDIATE")
                conn.begin()
                return
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - asked
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or waited > LOCK_WAIT:
                    raise
                await asyncio.sleep(0.001 + waited / 200)
    finally:
        driver.execute(f"PRAGMA busy_timeout = {LOCK_WAIT * 1000:.0f}")


def per_dialect(build: Callable[[Connection], T]) -> Callable[[Connection], T]:
    """Build a statement once for each kind of database."""
    return cached({}, key=lambda conn: conn.dialect.name)(build)


def upsert(conn: Connection, table: sa.Table) -> Any:
    """An INSERT that takes `on_conflict_do_update`, which both databases spell alike."""
    if conn.dialect.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)
