"""Which job a request's `since` names, and how a job that has it begins."""

from hashlib import blake2b
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from models.requests import JobRequest
from models.status import CHANGES, ENDED
from models.tables import jobs

# How long a job runs and how it reports do not change what it would find in the end. `start_digest` covers its URLs.
_OPERATIONAL = frozenset(
    {"since", "changes_only", "webhook", "urls", "max_pages", "max_age", "concurrency", "delay", "proxy"}
    | {"timeout", "page_timeout", "outage_timeout", "max_tokens"}
)
# These choose the pages, but do not change how a page is read.
_SELECTING = frozenset(
    {"url", "max_depth", "scope", "include", "exclude", "ignore_query", "fold_similar", "external", "sitemap", "note"}
    | {"skip_junk"}
)


def start_digest(request: JobRequest) -> str | None:
    """Equal for jobs of one kind that start from the same URLs, or the same query."""
    if "since" not in type(request).model_fields:
        return None
    start = sorted(set(request.start_urls())) or [getattr(request, "query", "")]
    return blake2b("\n".join([request.kind, *start]).encode(), digest_size=12).hexdigest()


def latest(conn: Connection, request: JobRequest, shown: dict[str, Any], owner: str | None) -> str | None:
    """The owner's newest job that had the same request and has ended. `shown` is the request as it would be stored."""
    query = sa.select(jobs.c.id, jobs.c.request).where(jobs.c.start_digest == start_digest(request))
    query = query.where(jobs.c.owner == owner, jobs.c.status.in_(ENDED), jobs.c.gone.is_(None))
    with conn.execute(query.order_by(jobs.c.created_at.desc()).execution_options(yield_per=10)) as rows:
        return next((row.id for row in rows if _agree(request, shown, row.request, _OPERATIONAL)), None)


def _agree(request: JobRequest, shown: dict[str, Any], stored: dict[str, Any], ignored: frozenset[str]) -> bool:
    """A request that an older release stored lacks the newer fields, which then have their defaults."""
    fields = type(request).model_fields
    return all(
        stored.get(name, fields[name].get_default(call_default_factory=True)) == value
        for name, value in shown.items()
        if name not in ignored
    )


def columns(request: JobRequest, shown: dict[str, Any], earlier: sa.Row[Any] | None) -> dict[str, Any]:
    """The columns of a new job that has `since`."""
    recrawl: dict[str, Any] = {
        name: shown[name] for name in ("ignore_query", "fold_similar", "max_depth") if name in shown
    }
    summary: dict[str, Any] = {"changes": dict.fromkeys(CHANGES, 0)}
    if not earlier:
        return {"recrawl": recrawl, "summary": summary}
    # The earlier job may have stopped before it came to the sitemaps, or have failed to read them.
    before = earlier.recrawl or {}
    is_unknown = earlier.status != "completed" or before.get("evidence") == "none"
    recrawl["had_sitemap"] = earlier.has_sitemap or (is_unknown and before.get("had_sitemap", False))
    # A request that lacks fields was stored by an older release, which extracted pages in its own way.
    is_current = shown.keys() <= earlier.request.keys()
    recrawl["reads_alike"] = is_current and _agree(request, shown, earlier.request, _OPERATIONAL | _SELECTING)
    return {
        "recrawl": recrawl,
        "summary": summary | {"since": earlier.id},
        "importing_from": earlier.id,
        "baselines": earlier.baselines,  # The site may be broken from the first page on.
    }
