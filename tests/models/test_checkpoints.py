"""What a checkpoint's statements must get right on both databases."""

import pytest

from common.settings import Settings
from models import tables
from models.db import Database
from models.errors import Unavailable
from models.store import results, warm_up
from models.store.crawl import frontier, left_out
from models.store.crawl.crawling import FrontierProgress, Wanted
from models.store.crawl.frontier import Link
from models.store.crawl.left_out import LinkReport
from models.store.locking import locked
from models.store.scheduling import checkpoints, leases
from tests.support.jobs import page, seed, sql

URLS = [f"https://a.test/{number}" for number in range(100)]


def test_a_link_that_was_too_deep_stops_counting_once_a_shorter_way_turns_up(stack):
    report = LinkReport({("max_depth", None): {url: url for url in URLS}, ("out_of_scope", None): {"b": "b"}})
    job_id = seed(stack.db, end=False)
    with stack.db.transaction() as conn, locked(conn, job_id) as job:
        for reached, expected in ((URLS[:30], [70, 1]), (URLS[:30], [70, 1]), (URLS, [1])):
            left_out.record(conn, job, report)
            frontier.add(conn, job, map(Link, reached))
            left_out.recount_too_deep(conn, job)
            assert [row["count"] for row in job.summary["left_out_counts"]] == expected
        assert job.summary["left_out"] == {"out_of_scope": ["b"]}


def test_a_worker_leaves_the_others_their_part_of_the_last_rows(stack):
    job_id = seed(stack.db, end=False)
    with stack.db.transaction() as conn:
        with locked(conn, job_id) as job:
            frontier.add(conn, job, map(Link, URLS[1:]))
        names = [f"{job_id} {name}" for name in ("first", "second")]
        for name in names:
            leases.take(conn, job_id, name, name, "idle")
        progress = FrontierProgress([], 0, Wanted(140, ahead=124))
        taken = [checkpoints.commit(conn, checkpoints.Report(job_id, name, progress, 32, 32)) for name in names]
        assert [len(checkpoint.assignment.entries) for checkpoint in taken] == [50, 25]
        for name in names:
            leases.release(conn, job_id, name)


def test_a_lost_connection_is_replaced_if_idle_and_an_outage_if_in_use(postgres):
    url = postgres.new_database()
    db, other = (Database(Settings(database_url=url)) for _ in range(2))
    db.migrate()

    def end_connections():
        others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        assert sql(other, f"SELECT pg_terminate_backend(pid, 10000) {others}") == [(True,)]

    job_id = seed(db, end=False)
    end_connections()
    assert sql(db, "SELECT 1") == [(1,)]
    with pytest.raises(Unavailable), db.transaction() as conn, locked(conn, job_id) as job:
        end_connections()
        results.append(conn, job, [results.pack(page("/"))])
    assert sql(db, "SELECT count(*) FROM results") == [(0,)]
    for each in (db, other):
        each.engine.dispose()


def test_the_warm_up_leaves_no_row(worker_context):
    warm_up.run(db := worker_context().db)
    assert not [name for name in tables.metadata.tables if sql(db, f"SELECT 1 FROM {name}")]
