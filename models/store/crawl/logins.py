"""The state of a job's `login`, which its workers share through `summary.login`.

While the job has no session, it has one frontier row with the role `session`, and no page is leased until that is done.
"""

import time
from typing import Any, NamedTuple

from sqlalchemy import Connection

from common.times import timestamp
from models.store.crawl import frontier
from models.store.crawl.frontier import SESSION_DEPTH, Link, Retry
from models.store.locking import LockedJob


class LoginState(NamedTuple):
    sign_ins: int = 0
    check_url: str | None = None  # A page that shows whether the session still holds. None while there is no session.
    error: str | None = None  # Why the last attempt to sign in failed.
    since: str | None = None  # When the attempts began to fail.
    until: str | None = None  # The time of the next attempt.


class LoginReport(NamedTuple):
    """What a worker knows of the login at a checkpoint."""

    origin: str  # Of the sign-in form.
    ended: int | None  # The `sign_ins` of a session that it found to have ended.


class SignIn(NamedTuple):
    """What came of an attempt to sign in."""

    check_url: str | None = None
    error: str | None = None
    stop_reason: str | None = None  # Set if there is to be no further attempt.


def state(job: LockedJob) -> LoginState:
    return LoginState(**job.summary.get("login", {}))


def record(job: LockedJob, attempt: SignIn, retry: Retry | None) -> None:
    before, now = state(job), time.time()
    if attempt.check_url:
        _save(job, LoginState(before.sign_ins + 1, attempt.check_url))
    else:
        until = timestamp(now + retry.seconds) if retry else None
        _save(job, LoginState(before.sign_ins, None, attempt.error, before.since or timestamp(now), until))


def forget_session(job: LockedJob) -> None:
    if "login" in job.summary:
        _save(job, LoginState(state(job).sign_ins))


def ensure_session(conn: Connection, job: LockedJob, report: LoginReport) -> None:
    """Queue a sign-in if the job has no session. Several workers may report the end of the same one."""
    if state(job).check_url and report.ended == state(job).sign_ins:
        forget_session(job)
    if not state(job).check_url and frontier.shallowest(conn, job) != SESSION_DEPTH:
        job.awaits_session = True
        frontier.add(conn, job, [Link(f"{report.origin}/", SESSION_DEPTH, "session", identity=str(time.time_ns()))])


def waiting(job: LockedJob, report: LoginReport | None) -> dict[str, Any] | None:
    """`summary.waiting`, while the site does not let the job sign in."""
    if not (report and (now := state(job)).error):
        return None
    host = frontier.host_key(report.origin)
    return {"host": host, "reason": "site_unavailable", "cause": now.error, "since": now.since, "until": now.until}


def _save(job: LockedJob, new: LoginState) -> None:
    job.set_summary("login", {name: value for name, value in new._asdict().items() if value is not None})
