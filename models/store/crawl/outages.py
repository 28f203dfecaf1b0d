"""What a job's workers share about the health of its hosts: pages that were good, and outages."""

import time
from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple, get_args

from common.times import timestamp
from models.store.locking import LockedJob

Reason = Literal["site_unavailable", "blocked", "login_required"]
REASONS = get_args(Reason)

_PROBE_SECONDS = (1, 30)  # The shortest and the longest pause between probes.
_BASELINES = 16  # A list of URLs may name thousands of hosts, and the job's row must stay small.


class Failure(NamedTuple):
    """A page that was good before is not any more."""

    reason: Reason
    cause: str
    signatures: list[str]  # Of the pages that the host gives in place of its own.
    timeout: float  # How long such an outage may last.


def keep_baselines(job: LockedJob, baselines: Mapping[str, Any]) -> None:
    if baselines:
        merged = {host: known for host, known in job.baselines.items() if host not in baselines} | dict(baselines)
        kept = {*list(merged)[-_BASELINES:], *job.outages}
        job.baselines = {host: known for host, known in merged.items() if host in kept}


def record(job: LockedJob, probes: Mapping[str, Failure | None]) -> None:
    """Begin, prolong or end outages. The longer one has lasted, the longer the pause before its next probe."""
    now, (shortest, longest) = time.time(), _PROBE_SECONDS
    for host, failure in probes.items():
        outages = dict(job.outages)
        since = outages.pop(host, {}).get("since", now)
        if failure:
            ends_at, pause = since + failure.timeout, min(max((now - since) / 3, shortest), longest)
            expired = now >= ends_at
            probe_at = now + pause if expired else min(now + pause, ends_at)
            outages[host] = failure._asdict() | {"since": since, "probe_at": probe_at, "expired": expired}
        job.outages = outages


def assign_probes(job: LockedJob, lease_id: str, live_leases: Collection[str]) -> list[str]:
    """The hosts that this lease is to probe now. Each probe goes to one worker."""
    due = [
        host
        for host, outage in job.outages.items()
        if outage["probe_at"] <= time.time() and outage.get("prober") not in live_leases
    ]
    job.outages = job.outages | {host: job.outages[host] | {"prober": lease_id} for host in due}
    return due


def given_up(job: LockedJob) -> dict[str, Any] | None:
    """The outage to end the job with, once all have lasted too long."""
    return waiting(job) if all(outage["expired"] for outage in job.outages.values()) else None


def waiting(job: LockedJob) -> dict[str, Any] | None:
    """The longest outage, as `summary.waiting` shows it."""
    if not job.outages:
        return None
    host, outage = min(job.outages.items(), key=lambda item: item[1]["since"])
    times = {"since": timestamp(outage["since"]), "until": timestamp(outage["probe_at"])}
    return {"host": host, "reason": outage["reason"], "cause": outage["cause"], **times}
