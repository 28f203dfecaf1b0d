"""Files that callers have uploaded to be read. They are in the database because workers may run on other machines."""

import time
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from common import limits
from models.db import upsert
from models.store.purge import free_space
from models.tables import uploads


def put(conn: Connection, upload_id: str, content_type: str, body: bytes) -> None:
    """The same file again is kept for longer."""
    fresh = {"stored_at": time.time(), "content_type": content_type}
    insert = upsert(conn, uploads).on_conflict_do_update(index_elements=["id"], set_=fresh)
    conn.execute(insert, {"id": upload_id, "body": body, **fresh})


def get(conn: Connection, upload_id: str) -> sa.Row[Any] | None:
    return conn.execute(sa.select(uploads).where(uploads.c.id == upload_id)).first()


def delete(conn: Connection, upload_id: str) -> None:
    conn.execute(uploads.delete().where(uploads.c.id == upload_id))
    free_space(conn)


def expire(conn: Connection) -> None:
    if conn.execute(uploads.delete().where(uploads.c.stored_at < time.time() - limits.UPLOAD_SECONDS)).rowcount:
        free_space(conn)
