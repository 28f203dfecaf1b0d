"""Keep the last good version of each page for jobs that have `since`, and store an unchanged page once."""

from hashlib import blake2b

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Json = sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.create_table(
        "versions",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "known_pages",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("alias", sa.LargeBinary()),
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.Column("reusable", sa.Boolean(), nullable=False),
        sa.Column("fate", sa.Text()),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    op.create_index("known_pages_by_job", "known_pages", ["job_id", "id"])
    op.create_index("known_pages_by_key", "known_pages", ["key"])
    op.create_index("known_pages_by_version", "known_pages", ["version_id", "job_id"])
    _sparse_index("known_pages_by_alias", "known_pages", "alias")
    op.create_table(
        "tagged_pages",
        sa.Column("key", sa.LargeBinary(), primary_key=True),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("seq", sa.Integer(), nullable=False),
    )
    op.create_index("tagged_pages_by_job", "tagged_pages", ["job_id", "seq"])

    for name in ("version", "previous"):
        op.add_column("results", sa.Column(f"{name}_id", sa.BigInteger()))
        _sparse_index(f"results_by_{name}", "results", f"{name}_id")
    for name in ("start_digest", "importing_from", "change_tag"):
        op.add_column("jobs", sa.Column(name, sa.Text()))
    op.add_column("jobs", sa.Column("recrawl", Json))
    op.add_column("jobs", sa.Column("has_sitemap", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_index("jobs_by_start", "jobs", ["start_digest", "created_at"])
    _sparse_index("jobs_importing", "jobs", "importing_from")
    op.add_column("outbox", sa.Column("changes_before", sa.Integer()))

    op.execute("DELETE FROM frontier WHERE role = 'earlier'")  # Such a row listed the earlier crawl's pages.
    _fill_jobs(op.get_bind())


def _sparse_index(name: str, table: str, column: str) -> None:
    present = sa.text(f"{column} IS NOT NULL")
    op.create_index(name, table, [column], sqlite_where=present, postgresql_where=present)


def _fill_jobs(conn: sa.Connection) -> None:
    """Let `since: last` find the stored jobs, and let the stored re-crawls go on and serve as `since`."""
    texts = [sa.column(name, sa.Text) for name in ("id", "kind", "status", "gone", "start_digest", "importing_from")]
    jobs = sa.table("jobs", *texts, *(sa.column(name, Json) for name in ("request", "summary", "recrawl")))
    stored = sa.select(jobs).where(jobs.c.kind.in_(("crawl", "scrape")), jobs.c.gone.is_(None))
    rows = {job.id: job for job in conn.execute(stored)}
    followed = {job.request.get("since") for job in rows.values()}
    urls_of = sa.text("SELECT url FROM frontier WHERE job_id = :job")
    counts_of = sa.text("SELECT change, count(*) FROM results WHERE job_id = :job AND change != '' GROUP BY change")
    for job in rows.values():
        request = job.request
        urls = {request["url"]} if job.kind == "crawl" else set(conn.scalars(urls_of, {"job": job.id}))
        digest = blake2b("\n".join([job.kind, *sorted(urls)]).encode(), digest_size=12).hexdigest()
        values: dict[str, object] = {"start_digest": digest}
        if since := request.get("since"):
            counts = dict.fromkeys(("new", "changed", "same", "removed"), 0)
            counts |= {row[0]: row[1] for row in conn.execute(counts_of, {"job": job.id})}
            is_superseded = job.status == "completed" and job.id in followed
            rules = {name: request[name] for name in ("ignore_query", "fold_similar", "max_depth")}
            values["summary"] = job.summary | {"since": since, "changes": counts}
            values["recrawl"] = rules | {"superseded": is_superseded}
            values["importing_from"] = since if since in rows and not is_superseded else None
        conn.execute(jobs.update().where(jobs.c.id == job.id).values(values))
