"""`summary.records`: how many records a job has, and how many of them have each field."""

from collections import Counter

from common import limits
from models.records import Json, is_model_error
from models.store.locking import LockedJob


def add(job: LockedJob, tallies: list[Json], *, sign: int = 1) -> None:
    """With a `sign` of -1, take back the tallies of results that no longer count."""
    if not tallies:
        return
    before = job.summary.get("records", {})
    count = before.get("count", 0) + sign * sum(tally["rows"] for tally in tallies)
    pages = before.get("pages", 0) + sign * sum(tally["rows"] > 0 for tally in tallies)
    filled = Counter({name: field["filled"] for name, field in before.get("fields", {}).items()})
    errors = Counter(before.get("errors", {}))
    examples = dict(before.get("examples", {}))
    for tally in tallies:
        filled.update({name: sign * number for name, number in tally["filled"].items()})
        for code, message in tally["errors"]:
            errors[code] += sign
            examples.setdefault(code, message)
    names = list(filled)[: limits.RECORD_FIELDS]  # A model that has no schema may make up any number of them.
    fields = {name: {"filled": filled[name], "rate": round(filled[name] / max(count, 1), 4)} for name in names}
    problems = {"errors": dict(+errors), "examples": examples}
    job.set_summary("records", {"count": count, "pages": pages, "fields": fields, **problems})


def shortfall(job: LockedJob) -> str | None:
    """The job's `stop_reason` if the language model left some pages without their records."""
    codes = job.summary.get("records", {}).get("errors", {})
    if "max_tokens" in codes:
        return "max_tokens"
    return "provider_failed" if any(map(is_model_error, codes)) else None
