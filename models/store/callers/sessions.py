"""The dashboard's sign-ins. A session's secret is long and random, so a plain hash keeps it safe."""

import hmac
import time
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from models.store.callers.keys import digest_of
from models.tables import keys, sessions

SECONDS = 7 * 86_400

_FIND = (
    sa.select(sessions.c.operator_proof, keys)
    .outerjoin_from(sessions, keys, keys.c.id == sessions.c.key_id)
    .where(sessions.c.digest == sa.bindparam("session"), sessions.c.expires_at > sa.bindparam("now"))
    .where(keys.c.revoked_at.is_(None))
)


def operator_proof(secret: str, operator_key: str) -> str:
    """Ties a session to LONGLINE_API_KEY, so that changing the key ends it. It reveals nothing without `secret`."""
    return hmac.new(secret.encode(), operator_key.encode(), sha256).hexdigest()


def create(conn: Connection, secret: str, key_id: str | None, proof: str | None) -> None:
    now = time.time()
    conn.execute(sessions.delete().where(sessions.c.expires_at <= now))
    values = {"digest": digest_of(secret), "key_id": key_id, "operator_proof": proof, "expires_at": now + SECONDS}
    conn.execute(sessions.insert(), values)


def find(conn: Connection, secret: str) -> sa.Row[Any] | None:
    """A live session's `operator_proof`, with the columns of its key, which are null for the operator."""
    return conn.execute(_FIND, {"session": digest_of(secret), "now": time.time()}).first()


def end(conn: Connection, secret: str) -> None:
    conn.execute(sessions.delete().where(sessions.c.digest == digest_of(secret)))
