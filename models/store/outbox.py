"""The outbox of webhooks. Each run of a job has one row, which a worker leases while it delivers."""

import base64
import secrets
import time
import uuid
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

from common.settings import SERVE
from common.times import timestamp
from common.urls import origin_of
from models.db import upsert
from models.requests.job import Webhook
from models.store.locking import LockedJob
from models.tables import jobs, outbox, signers

LEASE = 15.0
c = outbox.c
PENDING = c.target.is_not(None)

_AS_LEFT = ("status", "ok", "failed", "skipped", "queued", "last_seq", "started_at", "deadline", "summary")
_DUE = (
    sa.select(c.id, c.receiver)
    .join(jobs, jobs.c.id == c.job_id)
    .where(c.stack == bindparam("stack"), c.due_at <= bindparam("now"))
    .where(c.receiver.not_in(bindparam("busy", expanding=True)))
    .where(
        c.ending.is_not(None)
        | (c.owes_start & jobs.c.deadline.is_not(None))  # A run has a deadline from when it starts.
        | (c.owes_pages & (jobs.c.last_seq > c.after_seq))
    )
    .order_by(c.due_at)
    .limit(32)
)
_OPEN = (
    sa.select(c.id, jobs.c.request)
    .join(jobs, jobs.c.id == c.job_id)
    .where(c.job_id == bindparam("job"), c.ending.is_(None), PENDING)
)
_DISCARD = outbox.delete().where(c.job_id == bindparam("job"))


def add(conn: Connection, job_id: str, stack: str, webhook: Webhook | None, resumed: LockedJob | None = None) -> None:
    """A `resumed` job's webhook gets only what the new run adds."""
    if webhook:
        now, start, pages = time.time(), "started" in webhook.events, "page" in webhook.events
        values = {"id": str(uuid.uuid4()), "job_id": job_id, "stack": stack, "created_at": now}
        target = {"receiver": origin_of(webhook.url), "target": webhook.model_dump(mode="json")}
        after_seq, changes = (resumed.last_seq, count_changes(resumed.summary)) if resumed else (0, 0)
        owed: dict[str, Any] = {"owes_start": start, "owes_pages": pages, "after_seq": after_seq}
        owed["changes_before"] = changes if "changed" in webhook.events else None
        conn.execute(outbox.insert(), {**values, **target, **owed, "due_at": now if start or pages else None})


def count_changes(summary: dict[str, Any]) -> int:
    return sum(count for change, count in summary.get("changes", {}).items() if change != "same")


def close(conn: Connection, job: LockedJob, **columns: Any) -> None:
    """Note how a run ended, in the transaction that ends it: the last event cannot be lost, or come too soon."""
    if row := conn.execute(_OPEN, {"job": job.id}).first():
        ending = {name: getattr(job, name) for name in _AS_LEFT} | columns | {"request": row.request}
        due_at = sa.func.coalesce(c.due_at, time.time())
        conn.execute(outbox.update().where(c.id == row.id, PENDING).values(ending=ending, due_at=due_at))


def hand_over(conn: Connection, stack: str) -> None:
    """Leave a private stack's unsent webhooks to `serve`."""
    conn.execute(outbox.update().where(c.stack == stack, PENDING).values(stack=SERVE))


def discard(conn: Connection, job_id: str) -> None:
    conn.execute(_DISCARD, {"job": job_id})


def any_pending(conn: Connection, job_ids: Collection[str]) -> bool:
    return conn.scalar(sa.select(c.id).where(c.job_id.in_(job_ids), PENDING).limit(1)) is not None


def due(conn: Connection, stack: str, busy: Collection[str]) -> list[sa.Row[str, str]]:
    """Rows with something to send now, except to `busy` receivers. It only reads, so an idle stack writes nothing."""
    return list(conn.execute(_DUE, {"stack": stack, "now": time.time(), "busy": list(busy)}))


def hurry(conn: Connection, stack: str) -> None:
    """End the waits between tries."""
    conn.execute(outbox.update().where(c.stack == stack, c.due_at > time.time(), c.lease.is_(None)).values(due_at=0))


def lease(conn: Connection, row_id: str) -> sa.Row[Any] | None:
    now = time.time()
    free = outbox.update().where(c.id == row_id, c.due_at <= now)
    return conn.execute(free.values(lease=secrets.token_hex(8), due_at=now + LEASE).returning(outbox)).first()


def save(conn: Connection, row: sa.Row[Any], values: dict[str, Any]) -> bool:
    """False if the lease is lost, in which case nothing was saved."""
    return bool(conn.execute(outbox.update().where(c.id == row.id, c.lease == row.lease).values(values)).rowcount)


def ending_of(conn: Connection, row_id: str) -> dict[str, Any] | None:
    return conn.execute(sa.select(c.ending).where(c.id == row_id)).scalar()


def describe(conn: Connection, job_id: str) -> list[dict[str, Any]]:
    """How the webhook of each of a job's runs stands, oldest first."""
    return [
        {
            "receiver": row.receiver,
            "status": "pending" if row.target else "failed" if row.dropped else "delivered",
            "delivered": row.delivered,
            "dropped": row.dropped,
            "attempts": row.attempts,
            "next_attempt_at": timestamp(row.due_at) if row.attempts and not row.lease else None,
            "error": row.error,
        }
        for row in conn.execute(sa.select(outbox).where(c.job_id == job_id).order_by(c.created_at))
    ]


def secret_of(conn: Connection, owner: str | None) -> str:
    """A caller's own signing secret, made on first need. With one each, no key can forge another's webhooks."""
    fresh = {"owner": owner or "", "secret": f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"}
    conn.execute(upsert(conn, signers).on_conflict_do_nothing(), fresh)
    return str(conn.scalar(sa.select(signers.c.secret).where(signers.c.owner == fresh["owner"])))
