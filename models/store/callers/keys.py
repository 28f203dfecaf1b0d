"""API keys. They are long and random, so a plain hash keeps them safe."""

import secrets
import time
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from common.times import timestamp
from models.errors import NotFound
from models.tables import keys, schedules


@dataclass(frozen=True)
class Caller:
    id: str | None = None  # The key's. The operator has none.
    admin: bool = True
    max_queued_jobs: int = 10_000
    is_command: bool = False  # The command that started this private stack.
    name: str | None = None  # The key's.


_ANY = sa.select(keys.c.id).limit(1)
_FIND = sa.select(keys).where(keys.c.digest == sa.bindparam("digest"), keys.c.revoked_at.is_(None))


def digest_of(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()


def create(conn: Connection, name: str, *, admin: bool = False, max_queued_jobs: int | None = None) -> dict[str, Any]:
    """The new key's description, with the `key` itself, which is never shown again."""
    key_id, secret = secrets.token_hex(4), f"ll-{secrets.token_urlsafe(32)}"
    values = {"id": key_id, "name": name, "admin": admin, "max_queued_jobs": max_queued_jobs}
    conn.execute(keys.insert(), values | {"digest": digest_of(secret), "created_at": time.time()})
    return values | {"key": secret}


def listing(conn: Connection) -> list[dict[str, Any]]:
    return [
        {"id": key.id, "name": key.name, "admin": key.admin, "max_queued_jobs": key.max_queued_jobs}
        | {"created_at": timestamp(key.created_at), "revoked_at": timestamp(key.revoked_at)}
        for key in conn.execute(sa.select(keys).order_by(keys.c.created_at))
    ]


def revoke(conn: Connection, key_id: str) -> None:
    revoked_at = sa.func.coalesce(keys.c.revoked_at, time.time())
    if not conn.execute(keys.update().where(keys.c.id == key_id).values(revoked_at=revoked_at)).rowcount:
        raise NotFound("key_not_found", f"There is no key {key_id!r}")
    stopped = {"revoked": True, "due_at": None, "full_request": None}  # The full request has the credentials.
    conn.execute(schedules.update().where(schedules.c.owner == key_id).values(stopped))


def exist(conn: Connection) -> bool:
    """Revoked keys count, so that revoking the last one does not open the server to all."""
    return conn.execute(_ANY).first() is not None


def find(conn: Connection, secret: str) -> sa.Row[Any] | None:
    return conn.execute(_FIND, {"digest": digest_of(secret)}).first()
