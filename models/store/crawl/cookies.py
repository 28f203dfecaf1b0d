"""The cookies that sites have set for a running job. Its workers exchange them at their checkpoints."""

from hashlib import blake2b
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

from models.db import per_dialect, upsert
from models.store.locking import LockedJob
from models.tables import cookies

Key = tuple[str, str, str]


class Cookie(NamedTuple):
    domain: str  # With a leading dot, its subdomains get it too.
    path: str
    name: str
    value: str
    expires: float  # 0 once the site has deleted it, which the other workers must learn too.
    secure: bool = False
    http_only: bool = False
    same_site: str = "Lax"
    origin: str = ""  # The one that set it, if the cookie may hold a secret and is therefore bound to it.
    created: float = 0

    @property
    def key(self) -> Key:
        return self.domain, self.path, self.name


Changes = dict[Key, Cookie | None]  # None: there is no more room for it.

c = cookies.c
_OF_JOB = c.job_id == bindparam("job")
_NEWER = sa.select(c.id, c.cookie).where(_OF_JOB, c.version > bindparam("after"), c.version <= bindparam("latest"))
_DROP = cookies.delete().where(c.key == bindparam("digest"))


@per_dialect
def _put(conn: Connection) -> Any:
    insert = upsert(conn, cookies)
    values = {"version": insert.excluded.version, "cookie": insert.excluded.cookie}
    return insert.on_conflict_do_update(index_elements=["key"], set_=values)


def _digest(job: LockedJob, key: Key) -> bytes:
    return blake2b(ascii((job.id, key)).encode(), digest_size=16).digest()


def exchange(conn: Connection, job: LockedJob, changes: Changes, known: int) -> list[Cookie]:
    """Save a worker's changes, and give the others' since version `known`, the oldest cookie first."""
    latest = job.cookie_version
    if dropped := [{"digest": _digest(job, key)} for key, cookie in changes.items() if not cookie]:
        conn.execute(_DROP, dropped)
    if rows := [{"key": _digest(job, key), "cookie": list(cookie)} for key, cookie in changes.items() if cookie]:
        job.cookie_version += 1
        conn.execute(_put(conn), [row | {"job_id": job.id, "version": job.cookie_version} for row in rows])
    if known == latest:
        return []
    news = conn.execute(_NEWER, {"job": job.id, "after": known, "latest": latest})
    return [Cookie(*fields) for _, fields in sorted(news)]


def erase(conn: Connection, job: LockedJob) -> None:
    if job.cookie_version:
        conn.execute(cookies.delete().where(_OF_JOB), {"job": job.id})
