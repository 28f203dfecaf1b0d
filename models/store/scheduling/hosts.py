"""Politeness that holds over all jobs and workers: a host's allowance, spacing and back-off."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

from models.db import per_dialect, upsert
from models.store.scheduling.shares import share
from models.tables import hosts, permits

HORIZON = 3.0  # A worker waits for a host that opens within this time, and releases its lease otherwise.
_START_TIME_SPAN = 0.5  # More than the time between checkpoints, so that a short delay is not stretched to that.
_MANY_LEASES = 4  # With so many on one host, a part of its allowance is kept free.
_DOUBLING = 10.0  # Seconds in which an allowance that was cut doubles again.


@dataclass(slots=True)
class Demand:
    """What one lease has for one host."""

    waiting: int = 0
    running: int = 0
    reserved: int = 0  # Slots that may be in use before this checkpoint's answer arrives.
    delay: float = 0
    start_times: int = 0  # Start times that it was given and has not used yet.
    backoff: float = 0  # The host asked for this pause.
    overloaded: bool = False  # The pause was asked of a first try, so the allowance is cut too.
    latency: float | None = None
    error: str | None = None  # Of the latest request. Empty if it went well, and None if there has been none.


@dataclass(slots=True)
class Permit:
    slots: int = 0
    closed_until: float = 0
    next_at: float = 0
    start_times: list[float] = field(default_factory=list)  # When spaced requests may start.


_PERMITS = sa.select(permits).where(
    sa.or_(permits.c.host.in_(bindparam("names", expanding=True)), permits.c.lease_id == bindparam("lease"))
)
_DROP = permits.delete().where(permits.c.lease_id == bindparam("lease"))
_UPDATE = hosts.update().where(hosts.c.host == bindparam("name"))


@per_dialect
def _lock(conn: Connection) -> Any:
    """The statement that makes or touches the rows of hosts, and so locks them."""
    insert = upsert(conn, hosts)
    values = {name: sa.func.coalesce(insert.excluded[name], hosts.c[name]) for name in ("seen_at", "latency", "error")}
    return insert.on_conflict_do_update(index_elements=["host"], set_=values).returning(hosts)


@per_dialect
def _put_permit(conn: Connection) -> Any:
    insert = upsert(conn, permits)
    values = {name: insert.excluded[name] for name in ("priority", "want", "slots")}
    return insert.on_conflict_do_update(index_elements=["host", "lease_id"], set_=values)


def grant(
    conn: Connection,
    lease_id: str,
    priority: float,
    demands: dict[str, Demand],
    most: int,
    allowance: int,
    slow_to_yield: bool,
) -> dict[str, Permit]:
    """Give a lease its share of each host, of at most `most` slots. It gives up the hosts that it does not name."""
    now, names = time.time(), sorted(demands)  # Always the same order of locks.
    touched = [
        {"host": name, "seen_at": now, "latency": demands[name].latency, "error": demands[name].error} for name in names
    ]
    rows = conn.execute(_lock(conn), touched).all() if names else []
    others: dict[str, list[Any]] = defaultdict(list)
    before = {}
    for row in conn.execute(_PERMITS, {"names": names, "lease": lease_id}):
        if row.lease_id == lease_id:
            before[row.host] = dict(row._mapping)
        else:
            others[row.host].append(row)

    granted, after = {}, {}
    for row in rows:
        demand = demands[row.host]
        permit, limit = _pace(conn, row, demand, allowance, now)
        want = min(most, demand.waiting + demand.running)
        if want > 1 and (slow_to_yield or len(others[row.host]) >= _MANY_LEASES):
            limit -= limit // 16  # Kept free, so that a single scrape need not wait for a crawl to give way.
        permit.slots = share(limit, want, priority, others[row.host])
        granted[row.host] = permit
        slots = max(permit.slots, demand.reserved)
        after[row.host] = {"host": row.host, "lease_id": lease_id, "priority": priority, "want": want, "slots": slots}
    if before.keys() - after.keys():
        drop_permits(conn, lease_id)
        before = {}
    if changed := [permit for host, permit in after.items() if permit != before.get(host)]:
        conn.execute(_put_permit(conn), changed)
    return granted


def _pace(conn: Connection, host: sa.Row[Any], demand: Demand, allowance: int, now: float) -> tuple[Permit, int]:
    """Apply a back-off and hand out start times. Also gives the host's allowance of the moment."""
    limit: float = allowance
    if host.allowance:
        limit = min(allowance, host.allowance * 2 ** min(20, max(0, now - host.closed_until) / _DOUBLING))
    permit = Permit(closed_until=host.closed_until, next_at=host.next_at)
    if demand.backoff:
        if demand.overloaded and host.closed_until <= now:
            limit = max(1, limit / 2)
        permit.closed_until = max(host.closed_until, now + demand.backoff)
        values = {"closed_until": permit.closed_until, "allowance": limit, "throttles": host.throttles + 1}
        conn.execute(_UPDATE, {"name": host.host, **values})
    if demand.delay:
        start = max(now, permit.next_at, permit.closed_until)
        while (held := demand.start_times + len(permit.start_times)) < demand.waiting:
            if start > now + (_START_TIME_SPAN if held else HORIZON):
                break
            permit.start_times.append(start)
            permit.next_at = start = start + demand.delay
        if permit.start_times:
            conn.execute(_UPDATE, {"name": host.host, "next_at": permit.next_at})
    return permit, int(limit)


def drop_permits(conn: Connection, lease_id: str) -> None:
    conn.execute(_DROP, {"lease": lease_id})


def forget_old(conn: Connection) -> None:
    old = sa.select(hosts.c.host).where(hosts.c.seen_at < time.time() - 3_600).with_for_update(skip_locked=True)
    conn.execute(hosts.delete().where(hosts.c.host.in_(old)))
