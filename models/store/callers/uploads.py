"""Files that callers have uploaded to be read. They are in the database because workers may run on other machines."""

import time
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from common import limits
from models.db import upsert
from models.store.purge import free_space
from models.tables import uploads


def _key(owner: str | None, upload_id: str) -> str:
    """A file is stored under its owner, so another API key that learns its URL finds nothing."""
    return f"{owner or ''}/{upload_id}"


def put(conn: Connection, owner: str | None, upload_id: str, content_type: str, body: bytes) -> None:
    """The same file again is kept for longer."""
    fresh = {"stored_at": time.time(), "content_type": content_type}
    insert = upsert(conn, uploads).on_conflict_do_update(index_elements=["id"], set_=fresh)
    conn.execute(insert, {"id": _key(owner, upload_id), "body": body, **fresh})


def get(conn: Connection, owner: str | None, upload_id: str) -> sa.Row[Any] | None:
    return conn.execute(sa.select(uploads).where(uploads.c.id == _key(owner, upload_id))).first()


def delete(conn: Connection, owner: str | None, upload_id: str) -> None:
    conn.execute(uploads.delete().where(uploads.c.id == _key(owner, upload_id)))
    free_space(conn)


def expire(conn: Connection) -> None:
    if conn.execute(uploads.delete().where(uploads.c.stored_at < time.time() - limits.UPLOAD_SECONDS)).rowcount:
        free_space(conn)
