import random

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import migrations
from models.db import REVISION
from models.store import jobs
from models.store.reports import passages
from models.tables import metadata
from tests.support.jobs import page, seed, sql
from tests.support.servers import until
from workers.maintenance import Maintenance

AGE = "UPDATE jobs SET finished_at = finished_at - 86400 * :days WHERE id = :job"


def rows_of(stack, job_id):
    count = "SELECT count(*) FROM {} WHERE job_id = :job".format
    return sum(sql(stack.db, count(table), job=job_id)[0][0] for table in ("results", "frontier", "passages"))


def test_the_migrations_make_the_tables(stack):
    with stack.db.connect() as conn:
        assert ScriptDirectory.from_config(migrations.config(conn)).get_heads() == [REVISION]
        options = {"include_name": migrations.is_described, "compare_server_default": True}
        assert compare_metadata(MigrationContext.configure(conn, opts=options), metadata) == []


def test_a_large_job_is_gone_at_once_and_its_rows_soon_after(stack):
    job_id, kept = seed(stack.db, (page(f"/{number}") for number in range(7_000))), seed(stack.db, [page("/")])
    assert stack.http.delete(f"/v1/jobs/{job_id}").status_code == 204
    assert stack.http.get(f"/v1/jobs/{job_id}/results").status_code == 404
    until(lambda: not sql(stack.db, "SELECT 1 FROM jobs WHERE id = :job", job=job_id))
    assert rows_of(stack, job_id) == 0 and len(stack.results(kept)) == 1


async def test_only_a_retention_time_expires_jobs(stack, worker_context):
    old, young, unfinished = (seed(stack.db, [page("/")], end=end) for end in (True, True, False))
    assert stack.http.get(f"/v1/jobs/{old}/search?query=text&wait=100").json()["passages"]
    sql(stack.db, AGE, days=3_650, job=old)
    sql(stack.db, AGE, days=29, job=young)
    await Maintenance(worker_context(db=stack.db), None).tidy()
    assert len(stack.results(old)) == 1

    await Maintenance(worker_context(db=stack.db, retention_days=30), None).tidy()
    until(lambda: rows_of(stack, old) == 0)
    for route in ("", "/results", "/export", "/events", "/search?query=x", "/webhooks"):
        reply = stack.http.get(f"/v1/jobs/{old}{route}")
        assert (reply.status_code, reply.json()["code"]) == (410, "job_expired")
    assert old not in stack.http.get("/v1/jobs").text
    assert len(stack.results(young)) == len(stack.results(unfinished)) == 1


async def test_the_sqlite_files_shrink_when_a_searched_job_expires(worker_context, tmp_path):
    worker, noise = worker_context(retention_days=1), random.Random(0)
    with worker.db.engine.connect() as conn:
        empty = conn.exec_driver_sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").scalar()
    job_id = seed(worker.db, [page(f"/{number}", noise.randbytes(5_000).hex(" ", 5)) for number in range(60)])
    for batch in await worker.db.read(passages.prepare, await worker.db.read(jobs.find, job_id)):
        await worker.db.write(passages.add, batch)
    sql(worker.db, AGE, days=2, job=job_id)

    def size():
        return sum(file.stat().st_size for file in tmp_path.glob("longline.db*"))

    assert size() > 2_000_000
    maintenance = Maintenance(worker, None)
    await maintenance.tidy()
    await maintenance.purge()
    assert size() < empty + 100_000
