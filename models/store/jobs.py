"""Jobs as callers see them: create, look up, describe."""

import re
import secrets
import time
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from common.times import timestamp
from models.errors import Expired, Invalid, NotFound, OverLimit, Precondition
from models.requests import KINDS, JobRequest, ScrapeRequest
from models.status import ACTIVE, FRONTIER_KINDS
from models.store import locking, outbox
from models.store.callers.keys import Caller
from models.store.crawl import frontier, staging
from models.store.crawl.frontier import Link
from models.store.recrawl import hits, since, tagged
from models.tables import State, jobs

MASK = "***"
GRACE = 2.0  # Seconds for a worker to take a new job, after which the sweep sends its message again.
_SHOWN_URLS = 100
_ID = re.compile(r"[0-9a-f]{16}")
_GET = sa.select(jobs).where(jobs.c.id == sa.bindparam("job"))
_PROGRESS = sa.select(jobs.c.status, jobs.c.last_seq, jobs.c.queued, jobs.c.max_pages).where(
    jobs.c.id == sa.bindparam("job")
)


def create(
    conn: Connection,
    request: JobRequest,
    caller: Caller,
    stack: str,
    idempotency_key: str | None = None,
    staged: str | None = None,
) -> tuple[sa.Row[Any], bool]:
    """The job, and whether it is new. Only a key that was used before gives an old one.

    `staged` is the id under which `models.store.crawl.staging` has already stored the request's URLs.
    """
    key = fingerprint = None
    if idempotency_key:
        key = sha256(f"{caller.id} {idempotency_key}".encode()).hexdigest()
        fingerprint = sha256(f"{idempotency_key} {request.kind} {request.model_dump_json()}".encode()).hexdigest()
    if conn.dialect.name == "postgresql":  # Or two submissions at once could both pass the checks below.
        conn.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(caller.id or ""))))
    if key and (old := conn.execute(sa.select(jobs).where(jobs.c.idempotency_key == key)).first()):
        if old.fingerprint != fingerprint:
            raise Invalid("idempotency_conflict", "This Idempotency-Key was already used for a different request")
        return old, False
    check_room(conn, caller)
    stored = shown(request)
    earlier = check_earlier(conn, request, caller)

    job_id, now = staged or secrets.token_hex(8), time.time()
    urls = request.start_urls() if request.kind in FRONTIER_KINDS else []
    values = {
        "id": job_id,
        "kind": request.kind,
        "stack": stack,
        "owner": caller.id,
        "trusted": caller.is_command,
        "idempotency_key": key,
        "fingerprint": fingerprint,
        "status": "queued",
        "max_pages": getattr(request, "max_pages", len(urls)) if urls else None,
        "queued": staging.finish(conn, staged) if staged else 0,
        "timeout": request.timeout,
        "created_at": now,
        "wake_at": now + GRACE,
        "summary": {},
        "start_digest": since.start_digest(request),
        "change_tag": tagged.tag_of(stored, caller.id) if urls else None,
        "secrets": request.secrets() or None,
        "request": stored,
    }
    if stored.get("since"):
        values |= since.columns(request, stored, earlier) if urls else hits.columns(conn, earlier)
    conn.execute(jobs.insert(), values)
    outbox.add(conn, job_id, stack, request.webhook)
    if urls and not staged:
        with locking.locked(conn, job_id) as job:
            frontier.add(conn, job, start_links(request))
    return conn.execute(_GET, {"job": job_id}).one(), True


def check_same_options(conn: Connection, job_id: str, request: ScrapeRequest, caller: Caller) -> None:
    """URLs can be added only with the options that the job was asked with."""
    job, free = get(conn, job_id, caller), {"urls"}
    _check_extendable(job)
    if not (job.status in ACTIVE and request.webhook):  # A run keeps its webhook, and a new run may have another.
        free.add("webhook")
    for name, value in shown(request).items():
        if name not in free and job.request.get(name, value) != value:
            raise Invalid("invalid_request", f"{name}: must be as in job {job_id}, which the URLs are added to")


def _check_extendable(job: sa.Row[Any] | locking.LockedJob) -> None:
    if job.kind != ScrapeRequest.kind or job.status == "cancelled":
        raise Precondition("cannot_extend", f"Job {job.id} is a {job.status} {job.kind}, so it takes no more URLs")


def extend(
    conn: Connection, job_id: str, request: ScrapeRequest, links: list[Link], caller: Caller, stack: str
) -> sa.Row[Any]:
    """Add some of a request's URLs to a scrape. One that has ended runs again."""
    with locking.locked(conn, job_id) as job:
        _check_extendable(job)
        check_not_superseded(job)
        queued = job.queued
        frontier.add(conn, job, links)
        job.max_pages = (job.max_pages or 0) + job.queued - queued
        if job.queued > queued and not job.active:
            check_room(conn, caller)
            frontier.merge_pools(conn, job)
            job.status, job.stack, job.pool = "queued", stack, State.QUEUED
            job.wake_at, job.deadline = time.time() + GRACE, None
            locking.update(
                conn, job_id, stop_reason=None, error=None, finished_at=None, secrets=request.secrets() or None
            )
            outbox.add(conn, job_id, stack, request.webhook, job)
    return get(conn, job_id, caller)


def start_links(request: JobRequest) -> list[Link]:
    """A request's URLs with their hosts interleaved, so that one slow host does not delay all the others."""
    seen: dict[str, int] = {}

    def place(link: Link) -> int:
        host = link.url.split("/", 3)[2]
        seen[host] = seen.get(host, 0) + 1
        return seen[host]

    return sorted((Link(url, role="start") for url in request.start_urls()), key=place)


def check_room(conn: Connection, caller: Caller) -> None:
    count = conn.scalar(sa.select(sa.func.count()).where(jobs.c.status.in_(ACTIVE), jobs.c.owner == caller.id)) or 0
    if count >= caller.max_queued_jobs:
        message = f"{count:,} of your jobs are unfinished, which is the limit. Wait for one to end, or cancel one"
        raise OverLimit("too_many_jobs", message, retry_after=5)


def check_earlier(conn: Connection, request: JobRequest, caller: Caller) -> sa.Row[Any] | None:
    """The job that `since` names, if there is one."""
    job_id = getattr(request, "since", None)
    if job_id == "last":
        job_id = since.latest(conn, request, shown(request), caller.id)
    if job_id in (None, "none"):
        return None
    # The lock keeps a deletion from starting before the new job is seen to need this one.
    conn.execute(sa.select(jobs.c.id).where(jobs.c.id == job_id).with_for_update(read=True))
    try:
        earlier = get(conn, str(job_id), caller)
    except NotFound as error:
        raise type(error)(error.code, f"since: {error.message}") from None
    if earlier.kind != request.kind:
        raise Invalid("invalid_request", f"since: job {earlier.id} is a {earlier.kind}, not a {request.kind}")
    if earlier.status in ACTIVE:
        raise Precondition("job_active", f"since: job {earlier.id} has not ended yet")
    return earlier


def check_not_superseded(job: locking.LockedJob) -> None:
    if job.recrawl and job.recrawl.get("superseded"):
        message = f"Job {job.id} cannot go on, since a later job has taken it as `since` and tried its failed pages"
        raise Precondition("job_superseded", message)


def shown(request: JobRequest) -> dict[str, Any]:
    fields = request.model_dump(mode="json") | {name: _masked(name, value) for name, value in request.secrets().items()}
    if isinstance(request, ScrapeRequest):
        fields["urls"] = request.urls[:_SHOWN_URLS]
    return fields


def _masked(name: str, value: Any) -> Any:
    if name == "webhook":  # Its address is often a secret too.
        return {"url": "/".join([*value["url"].split("/", 3)[:3], MASK]), "events": value.get("events", ["finished"])}
    if isinstance(value, dict):
        return {key: _masked("", inner) for key, inner in value.items()}
    if isinstance(value, list):  # Actions, of which typed text may be a password.
        return [step | {"text": MASK} if "text" in step else step for step in value]
    return MASK


def request_of(job: sa.Row[Any]) -> JobRequest:
    """The request of an unfinished job, with its secrets."""
    return KINDS[job.kind].model_validate(job.request | {"webhook": None} | (job.secrets or {}))


def find(conn: Connection, job_id: str) -> sa.Row[Any] | None:
    return conn.execute(_GET, {"job": job_id}).first() if _ID.fullmatch(job_id) else None


def get(conn: Connection, job_id: str, caller: Caller, *, expired_too: bool = False) -> sa.Row[Any]:
    job = find(conn, job_id)
    if not job or job.gone == "deleted" or not (caller.admin or job.owner == caller.id):
        raise locking.no_such_job(job_id)
    if job.gone and not expired_too:
        raise Expired("job_expired", f"Job {job_id} has expired: this server deletes jobs after a retention time")
    return job


def pages_to_wait_for(conn: Connection, job_id: str, after: float) -> float | None:
    """About how many pages come before a job ends or has results past `after`. None if it has got there."""
    job = conn.execute(_PROGRESS, {"job": job_id}).first()
    if not job or job.status not in ACTIVE or job.last_seq > after:
        return None
    return float(min(job.queued, (job.max_pages or 0) - job.last_seq, after - job.last_seq))


def describe(job: sa.Row[Any]) -> dict[str, Any]:
    """A row as `models.results.Job`."""
    return {
        "id": job.id,
        "kind": job.kind,
        "status": job.status,
        "stop_reason": job.stop_reason,
        "counts": {"ok": job.ok, "failed": job.failed, "skipped": job.skipped, "queued": job.queued},
        "error": job.error,
        "summary": job.summary,
        "request": job.request,
        "schedule": job.schedule_id,
        "created_at": timestamp(job.created_at),
        "started_at": timestamp(job.started_at),
        "finished_at": timestamp(job.finished_at),
    }
