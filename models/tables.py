"""The database. Times are seconds since the epoch."""

from enum import IntEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, SmallInteger, Table, Text

metadata = sa.MetaData()
Serial = BigInteger().with_variant(Integer, "sqlite")  # Only INTEGER aliases SQLite's rowid.
Json = sa.JSON(none_as_null=True)


def _required(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _added(name: str, kind: Any, default: Any, spelled: Any) -> Column[Any]:
    """A required column from a later revision. The rows that were there got its default, as SQL spells it."""
    return Column(name, kind, nullable=False, default=default, server_default=spelled)


def _sparse_index(name: str, *columns: str, where: str | None = None) -> Index:
    """An index of only the rows that have a value in the column `where`, or else in the first of `columns`."""
    present = sa.text(f"{where or columns[0]} IS NOT NULL")
    return Index(name, *columns, sqlite_where=present, postgresql_where=present)


class State(IntEnum):
    """Where a frontier row stands."""

    QUEUED = 0
    LEASED = 1
    DONE = 2
    SUSPECT = 3  # Its worker died, so it is tried apart from the other suspects.
    LISTING = 4  # A sitemap or the like, read when the queue runs low.
    RETRY = 5  # Queued, in a resume that takes the failed pages only.
    DEFERRED = 6  # It failed for a cause that may pass, and gets a last try before the job ends.
    HELD = 7  # It may be junk, so it waits until the queue is empty and is then sampled.
    PENDING = 8  # It has been read, and waits for the verdict on whether it is junk.


jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    _required("kind", Text),
    _required("stack", Text),
    Column("owner", Text),
    _required("trusted", Boolean),  # It came from a command, which may reach the hosts that it names.
    Column("idempotency_key", Text, unique=True),
    Column("fingerprint", Text),
    _required("status", Text),
    Column("stop_reason", Text),
    _required("ok", Integer, 0),
    _required("failed", Integer, 0),
    _required("skipped", Integer, 0),
    _required("queued", Integer, 0),  # Pages without a result yet, the leased ones included.
    _required("listings", Integer, 0),
    _required("last_seq", Integer, 0),
    _required("indexed_seq", Integer, 0),
    _required("crashes", Integer, 0),
    _required("cookie_version", Integer, 0),  # Counts the checkpoints that changed its `cookies`.
    _required("awaits_session", Boolean, False),  # After a resume, until the start page has set its cookies again.
    _added("deferred", Integer, 0, "0"),  # Its frontier rows in that state.
    _added("stale_depths", Boolean, False, sa.false()),  # Whether any of its frontier rows has `stale_depth`.
    _added("is_sampling", Boolean, False, sa.false()),  # Its queue holds samples, which do not count as pages yet.
    Column("baselines", Json, default={}),  # By host: what its pages were like while it was healthy.
    Column("outages", Json, default={}),  # By host.
    Column("worker", Text),  # The one that last took it up.
    _required("pool", SmallInteger, State.QUEUED),  # The state that this run leases from.
    Column("max_pages", Integer),
    _required("timeout", Double),
    _required("created_at", Double),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("deadline", Double),
    Column("wake_at", Double),  # When the sweep sends a message if no worker has a lease. Null once it has ended.
    Column("gone", Text),  # "deleted" or "expired"
    _required("purging", Boolean, False),
    Column("root", Text),  # Where the start URL led. The scope follows it.
    Column("schedule_id", Text),  # This and the next two are set on a schedule's runs.
    Column("scheduled_for", Double),  # When it was due, or was asked for by hand.
    Column("manual", Boolean),
    _added("has_sitemap", Boolean, False, sa.false()),  # It has read one.
    Column("start_digest", Text),  # Of its kind and start URLs, by which `since: last` finds it.
    Column("recrawl", Json),  # Only with `since`: its rules for comparing, and how far each step has come.
    Column("importing_from", Text),  # The earlier job, until all of its pages are among this one's `known_pages`.
    Column("change_tag", Text),  # Only with Firecrawl's `changeTracking`.
    Column("error", Json),
    _required("summary", Json),
    Column("secrets", Json),
    _required("request", Json),
    Index("jobs_by_age", "created_at"),
    Index("jobs_by_status", "status", "finished_at"),
    Index("jobs_by_owner", "owner", "created_at"),
    Index("jobs_to_purge", "purging"),
    Index("jobs_by_start", "start_digest", "created_at"),
    _sparse_index("jobs_importing", "importing_from"),
    Index("jobs_by_schedule", "schedule_id", "created_at"),
)

schedules = Table(
    "schedules",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text),
    _required("trusted", Boolean),  # As for a job.
    _required("revoked", Boolean, False),
    _required("name", Text),
    _required("kind", Text),
    _required("cron", Text),
    _required("timezone", Text),
    _required("keep_runs", Integer),
    Column("due_at", Double),  # Null while it is paused.
    _required("created_at", Double),
    _required("updated_at", Double),
    Column("monitor_id", Text),  # A Firecrawl monitor is a group of schedules, one for each thing that it watches.
    Column("monitor", Json),  # What only Firecrawl's API shows of it.
    _required("request", Json),  # As callers see it, with credentials masked.
    Column("full_request", Json),  # With its credentials. Null once its key is revoked.
    Index("schedules_due", "due_at"),
    Index("schedules_by_owner", "owner", "created_at"),
    Index("schedules_by_monitor", "monitor_id"),
)

frontier = Table(
    "frontier",
    metadata,
    Column("id", Serial, primary_key=True),
    _required("job_id", Text),
    _required("key", LargeBinary),
    _required("state", SmallInteger),
    _required("role", Text),
    _required("depth", Integer),
    _required("level", Integer),  # A sitemap's nesting.
    _required("attempts", SmallInteger, 0),
    _required("crashes", SmallInteger, 0),
    _added("outages", SmallInteger, 0, "0"),  # Those that began while it was being read.
    Column("stale_depth", Boolean),  # Set when a nearer link to it turns up after it was leased.
    _required("due_at", Double, 0),
    Column("lease_id", Text),
    Column("seq", Integer),
    _required("host", Text),
    _required("url", Text),
    Column("referrer", Text),
    _added("trust", SmallInteger, 2, "2"),  # A `models.store.crawl.frontier.Trust`.
    Column("suspicion", Text),
    Column("shape", Text),  # Of its URL: while it is held, or once it is saved as a page that may be indexed.
    Column("fingerprint", LargeBinary),  # Of its text, once it is saved.
    Column("pending", LargeBinary),  # Its visit, in that state.
    _sparse_index("frontier_by_shape", "job_id", "shape", "state", where="shape"),
    _sparse_index("frontier_by_fingerprint", "fingerprint"),
    Index("frontier_by_key", "key", unique=True),
    Index("frontier_in_order", "job_id", "state", "depth", "id"),
    _sparse_index("frontier_stale_depths", "job_id", where="stale_depth"),
)

# What a crawl has learned about each URL shape that it sampled. `models.store.crawl.junk.shapes` explains the columns.
shapes = Table(
    "shapes",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    *(_required(name, Integer) for name in ("pages", "junk", "views", "archives", "noindexed", "junk_in_a_row")),
    _required("is_useful", Boolean),
    _required("is_trusted", Boolean),
    _required("covered", Json),
)

# The links that a crawl's rules left out, so that each is counted once.
left_out = Table(
    "left_out",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("digest", BigInteger, primary_key=True, autoincrement=False),  # The end of the link's frontier key.
    _required("is_too_deep", Boolean),
    sqlite_with_rowid=False,
)

results = Table(
    "results",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    _required("outcome", Text),
    Column("error_code", Text),
    Column("change", Text),
    _required("fetched_at", Double),
    _required("url", Text),
    _required("body", LargeBinary),  # The other fields: JSON, compressed with Zstandard.
    # With a version, `body` is compressed against the version's. An empty `body` or `url` is the same as the version's.
    Column("version_id", BigInteger),
    Column("previous_id", BigInteger),  # The version that a changed or removed page had.
    _sparse_index("results_by_version", "version_id"),
    _sparse_index("results_by_previous", "previous_id"),
    _sparse_index("results_with_errors", "job_id", "error_code", "seq", where="error_code"),
)

# A result's body that later jobs share while the page does not change.
versions = Table(
    "versions", metadata, Column("id", Serial, primary_key=True), _required("url", Text), _required("body", LargeBinary)
)

# The last good version of each page, as of the start of a job that has `since`.
known_pages = Table(
    "known_pages",
    metadata,
    Column("id", Serial, primary_key=True),
    _required("job_id", Text),
    _required("key", LargeBinary),  # As in the frontier.
    Column("alias", LargeBinary),  # The key of the URL that was asked for, without noise, if that is another.
    _required("version_id", BigInteger),
    _required("reusable", Boolean),  # It was read with this job's options, so it can answer a 304.
    Column("fate", Text),  # "kept" or "removed", once this job has found out.
    _required("url", Text),
    _required("body", LargeBinary),  # As in a result that has a version.
    Index("known_pages_by_job", "job_id", "id"),
    Index("known_pages_by_key", "key"),
    Index("known_pages_by_version", "version_id", "job_id"),
    _sparse_index("known_pages_by_alias", "alias"),
)

# The latest result for each URL and `change_tag`.
tagged_pages = Table(
    "tagged_pages",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    _required("job_id", Text),
    _required("seq", Integer),
    Index("tagged_pages_by_job", "job_id", "seq"),
)

# One worker's lease on one job. Its frontier rows and permits are its own for as long as this row lives.
leases = Table(
    "leases",
    metadata,
    Column("id", Text, primary_key=True),
    _required("job_id", Text),
    _required("worker", Text),
    _required("expires_at", Double),
    _required("priority", Double),
    _required("pages", Integer, 0),
    _required("want", Integer, 0),
    _required("slots", Integer, 0),
    Index("leases_by_job", "job_id"),
)

# What sites have set for a running job. These are secrets, and go when it ends.
cookies = Table(
    "cookies",
    metadata,
    Column("id", Serial, primary_key=True),
    _required("job_id", Text),
    _required("key", LargeBinary),
    _required("version", Integer),
    _required("cookie", Json),
    Index("cookies_by_key", "key", unique=True),
    Index("cookies_by_job", "job_id", "version"),
)

hosts = Table(
    "hosts",
    metadata,
    Column("host", Text, primary_key=True),
    _required("next_at", Double, 0),  # For requests that keep a delay.
    _required("closed_until", Double, 0),
    Column("allowance", Double),  # What the last back-off left of it.
    _required("throttles", Integer, 0),
    Column("latency", Double),
    Column("error", Text),  # The code of its latest request, if that failed for a cause that may pass.
    _required("seen_at", Double),
)

# A lease's share of a host's allowance.
permits = Table(
    "permits",
    metadata,
    Column("host", Text, primary_key=True),
    Column("lease_id", Text, primary_key=True),
    _required("priority", Double),
    _required("want", Integer),
    _required("slots", Integer),
    Index("permits_by_lease", "lease_id"),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    _required("stack", Text),
    _required("seen_at", Double),
    _required("status", Json),
)

# Running totals over all workers, by Prometheus sample name and labels.
counters = Table("counters", metadata, Column("name", Text, primary_key=True), _required("value", Double))

# Pages by outcome in short spans of time, for the dashboard's plots.
samples = Table(
    "samples",
    metadata,
    Column("at", BigInteger, primary_key=True, autoincrement=False),
    _required("ok", Integer),
    _required("failed", Integer),
)

keys = Table(
    "keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    _required("name", Text),
    _required("admin", Boolean),
    Column("max_queued_jobs", Integer),
    _required("created_at", Double),
    Column("revoked_at", Double),
)

uploads = Table(
    "uploads",
    metadata,
    Column("id", Text, primary_key=True),
    _required("stored_at", Double),
    _required("content_type", Text),
    _required("body", LargeBinary),
)

# The dashboard's sign-ins.
sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("key_id", Text),  # Null for LONGLINE_API_KEY, which has `operator_proof` instead.
    Column("operator_proof", Text),
    _required("expires_at", Double),
)

cache = Table(
    "cache",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    _required("stored_at", Double),
    _required("size", Integer),
    _required("head", Json),
    _required("body", LargeBinary),
    Index("cache_by_age", "stored_at", "size"),
)

# The webhook of one run of a job. It reads the job's results by cursor, so a crawl writes nothing more for it.
outbox = Table(
    "outbox",
    metadata,
    Column("id", Text, primary_key=True),
    _required("job_id", Text),
    _required("stack", Text),
    _required("created_at", Double),
    _required("receiver", Text),  # The target's origin.
    Column("target", Json),  # The request's `webhook`, until there is nothing left to send.
    _required("owes_start", Boolean),
    _required("owes_pages", Boolean),
    _required("after_seq", Integer),
    Column("changes_before", Integer),  # The job's changes when this run began. Null if no `changed` event is owed.
    Column("ending", Json),  # The job as this run left it, which a resume does not change.
    Column("due_at", Double),  # The next try, or the end of a lease. Null once it is done.
    Column("lease", Text),
    _required("attempts", Integer, 0),  # At the event that is next.
    _required("delivered", Integer, 0),
    _required("dropped", Integer, 0),
    Column("error", Json),
    Index("outbox_by_job", "job_id"),
    Index("outbox_due", "stack", "due_at"),
)

# What signs a caller's webhooks when neither the request nor the settings give a secret.
signers = Table("signers", metadata, Column("owner", Text, primary_key=True), _required("secret", Text))

# A job's results up to its `indexed_seq`, cut for search. The words of each are in `passage_words` under its
# id: a full-text table that each database spells in its own way, so only the migration describes it.
passages = Table(
    "passages",
    metadata,
    Column("id", Serial, primary_key=True),
    _required("job_id", Text),
    _required("seq", Integer),
    _required("number", Integer),  # Its place in the result.
    _added("weight", Double, 1.0, "1"),  # Multiplies its score.
    _required("body", LargeBinary),  # As a search returns it: JSON, compressed with Zstandard.
    Index("passages_by_job", "job_id", "seq", "number", unique=True),
)
