"""The page cache that all workers share."""

import time
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from models.db import upsert
from models.store.purge import free_space
from models.tables import cache

_GET = sa.select(cache).where(cache.c.key == sa.bindparam("key"))


def get(conn: Connection, key: bytes) -> sa.Row[Any] | None:
    return conn.execute(_GET, {"key": key}).first()


def put(conn: Connection, key: bytes, head: dict[str, Any], body: bytes) -> None:
    values = {"stored_at": time.time(), "size": len(body), "head": head, "body": body}
    insert = upsert(conn, cache)
    replace = {name: insert.excluded[name] for name in values}
    conn.execute(insert.on_conflict_do_update(index_elements=["key"], set_=replace), {"key": key, **values})


def forget(conn: Connection, keys: list[bytes]) -> None:
    conn.execute(cache.delete().where(cache.c.key.in_(keys)))


def refresh(conn: Connection, key: bytes) -> None:
    conn.execute(cache.update().where(cache.c.key == key).values(stored_at=time.time()))


def usage(conn: Connection) -> dict[str, int]:
    pages, size = conn.execute(sa.select(sa.func.count(), sa.func.sum(cache.c.size))).one()
    return {"pages": pages, "bytes": size or 0}


def trim(conn: Connection, cap: int) -> None:
    """Drop the oldest pages until the rest fit in `cap` bytes."""
    if (excess := usage(conn)["bytes"] - cap) <= 0:
        return
    freed = sa.func.sum(cache.c.size).over(order_by=cache.c.stored_at)
    oldest = sa.select(cache.c.stored_at, freed.label("freed")).subquery()
    edge = conn.scalar(sa.select(oldest.c.stored_at).where(oldest.c.freed >= excess).limit(1))
    conn.execute(cache.delete().where(cache.c.stored_at <= (edge or 0)))


def clear(conn: Connection) -> None:
    conn.execute(cache.delete())
    free_space(conn)
