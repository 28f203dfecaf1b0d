"""Keeps copies and traps out of a crawl.

A suspect link waits in the frontier as `HELD`, and a doubtful page that has been read waits as `PENDING`. Both are
taken up only when the queue has run empty, and in a fixed order, so the outcome does not depend on which worker read
what first. `judging` saves or skips the pending pages by the rules in `verdicts`, `copies` and `traps`.
`sampling` picks held links to read next, and leaves out the rest once their samples add nothing.
"""

from collections.abc import Callable

from sqlalchemy import Connection

from models.store import ending
from models.store.crawl import frontier
from models.store.crawl.junk import judging, sampling
from models.store.locking import LockedJob
from models.tables import State

_FEWEST_PENDING = 50
_MOST_PENDING = 20_000
_JUNK_PER_PAGE = 10  # Of `max_pages`.
_LEAST_JUNK = 500


def advance(conn: Connection, job: LockedJob, identify: Callable[[str], str], *, exact_depth: bool) -> bool:
    """Take one step, if the queue has run empty. Call it with no page leased. True if there was a step to take."""
    waiting = frontier.shallowest(conn, job, (State.HELD, State.PENDING))
    if waiting is None:
        return False
    # With `max_depth`, deeper rows wait for these, whose links may yet be a shorter way to them.
    queued = frontier.shallowest(conn, job)
    if job.deferred or (queued is not None and not (exact_depth and queued > waiting + 1)):
        return False
    job.is_sampling = False
    if frontier.shallowest(conn, job, (State.PENDING,)) is None:
        return job.pool == State.QUEUED and sampling.advance(conn, job, waiting if exact_depth else None)
    if not judging.judge_some(conn, job, identify, job.budget):
        ending.conclude(conn, job, "max_pages")
    return True


def limit_pending(conn: Connection, job: LockedJob, identify: Callable[[str], str], room: int) -> None:
    """Judge pending pages early if they far outnumber those that the job may still save."""
    most = min(max(4 * job.budget, _FEWEST_PENDING), _MOST_PENDING)
    if not job.is_sampling and judging.has_pending(conn, job, most):
        judging.judge_some(conn, job, identify, room)


def has_read_too_much(job: LockedJob) -> bool:
    """Junk does not spend `max_pages`, so this bounds a crawl of a site that has little else."""
    return bool(job.queued) and job.summary.get("junk_read", 0) > max(
        _JUNK_PER_PAGE * (job.max_pages or 0), _LEAST_JUNK
    )
