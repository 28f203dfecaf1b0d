"""`summary.tokens`: what the language model has read and written for a job, over all of its workers.

Under a cap, each call first reserves the most that it can cost, and settles when the reply says what it did cost.
"""

import time
from typing import Any

from sqlalchemy import Connection

from common import limits
from models.store.locking import LockedJob, locked

_NONE = {"input": 0, "output": 0, "total": 0}


def reserve(conn: Connection, job_id: str, call_id: str, cap: int, least: int, most: int) -> int | None:
    """The tokens that the call may use: 0 if the cap leaves less than `least`, None if other calls must end first."""
    with locked(conn, job_id) as job:
        for other, (size, expires_at) in _reserved(job).items():
            if expires_at < time.time():  # Its worker died, and the call may have been paid for.
                _settle(job, other, size, 0)
        left = cap - int(job.summary.get("tokens", _NONE)["total"])
        free = left - sum(int(size) for size, _ in _reserved(job).values())
        if left < least or not job.active:
            return 0
        if free < most and _reserved(job):
            return None
        granted = min(free, most)
        job.set_summary("reserved_tokens", _reserved(job) | {call_id: [granted, time.time() + limits.LLM_SECONDS + 10]})
        return granted


def settle(conn: Connection, job_id: str, call_id: str, read: int, written: int) -> None:
    with locked(conn, job_id) as job:
        _settle(job, call_id, read, written)


def _settle(job: LockedJob, call_id: str, read: int, written: int) -> None:
    used, spent = job.summary.get("tokens", _NONE), {"input": read, "output": written, "total": read + written}
    job.set_summary("tokens", {name: used[name] + count for name, count in spent.items()})
    job.set_summary(
        "reserved_tokens", {other: held for other, held in _reserved(job).items() if other != call_id} or None
    )


def _reserved(job: LockedJob) -> dict[str, Any]:
    """The size of each reservation and when it expires, by call."""
    return dict(job.summary.get("reserved_tokens", {}))
