"""Faults, with real processes. `bench/faults.py` is the long form."""

import asyncio
import resource
import subprocess
import sys
import time

import psutil
import pytest

from bench import faults
from common import limits
from models import tables
from tests.conftest import BACKENDS
from tests.support.servers import Postgres, until
from tests.support.site import html

SHORT = {
    "embedded": ["double_messages", "site_notice kill_stack", "kill_chromium", "pause_worker"],
    "servers": ["flush_redis", "restart_redis", "restart_postgres", "site_502 kill_worker", "kill_api double_messages"],
}


@pytest.mark.timeout(400)
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_short_fault_run_loses_and_repeats_nothing(backend, tmp_path):
    with faults.Run(backend, tmp_path, pages=300) as run:
        for names in SHORT[backend]:
            run.strike(names.split())
        assert run.audit() == []


def expire_leases(stack):
    with stack.db.transaction() as conn:
        conn.execute(tables.leases.update().values(expires_at=0))


def test_a_page_that_kills_its_worker_fails_alone(new_stack, site):
    stack = new_stack(workers=1)

    async def poison(_):
        stack.workers[-1].kill()
        await asyncio.sleep(60)

    site.fan(20)
    site["/p3"], site.latency = poison, 0.05
    job_id = stack.submit("crawl", url=site.url)
    for _ in range(limits.CRASHES):
        stack.workers[-1].wait(60)
        expire_leases(stack)
        stack.revive()
    job = stack.finish(job_id)
    assert job["counts"] == {"ok": 20, "failed": 1, "skipped": 0, "queued": 0}
    assert [(r["url"], r["error"]["code"]) for r in job["results"] if r["error"]] == [
        (f"{site.url}/p3", "worker_crash")
    ]


def test_the_watchdog_ends_a_worker_whose_loop_hangs(embedded, tmp_path):
    hang = (
        "import time, workers.app, workers.maintenance as maintenance; from common.settings import Settings\n"
        "maintenance._HUNG = 3\n"
        "async def hang(self): time.sleep(999)\n"
        "maintenance.Maintenance.tidy = hang\n"
        "workers.app.run(Settings(stack='apart'))"
    )
    env = embedded.env | {"LONGLINE_STACK_DIR": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", hang], env=env, capture_output=True, text=True, timeout=90)
    assert (ended.returncode, "Timeout (0:00:03)" in ended.stderr) == (1, True)


@pytest.mark.parametrize("backend", BACKENDS)
def test_sigterm_hands_the_work_back(new_stack, backend, site):
    stack = new_stack(backend, workers=1)
    site.fan(30)
    site["/p29"] = lambda _: asyncio.sleep(60)
    job_id = stack.submit("crawl", url=site.url)
    until(lambda: stack.job(job_id)["counts"]["ok"] == 30)
    stack.workers[0].terminate()
    assert stack.workers[0].wait(30) == 0
    with stack.db.connect() as conn:
        assert conn.execute(tables.leases.select()).all() == []
    site["/p29"] = html("Quick now", "/")
    stack.revive()
    assert stack.finish(job_id)["counts"]["ok"] == 31
    assert sorted(site.fetched) == sorted([*site.pages, "/p29"])


def test_the_time_in_which_no_worker_ran_does_not_count_against_the_timeout(new_stack, site):
    stack = new_stack(workers=1)
    site.fan(1)
    site["/p0"] = lambda _: asyncio.sleep(60)
    job_id = stack.submit("crawl", url=site.url, timeout=600)
    until(lambda: "/p0" in site.fetched)
    stack.workers[0].kill()
    stack.workers[0].wait()
    with stack.db.transaction() as conn:  # As if that had been an hour ago.
        conn.execute(tables.leases.update().values(expires_at=tables.leases.c.expires_at - 3_600))
        conn.execute(tables.jobs.update().values(deadline=tables.jobs.c.deadline - 3_600))
    site["/p0"] = html("Quick now")
    stack.revive()
    assert stack.finish(job_id)["status"] == "completed"


def test_writes_that_fail_for_a_while_lose_nothing(new_stack, site):
    stack = new_stack(workers=1)
    site.fan(300)
    site.latency = 0.05
    job_id = stack.submit("crawl", url=site.url)
    until(lambda: stack.job(job_id)["counts"]["ok"] > 10)
    worker = psutil.Process(stack.workers[0].pid)
    worker.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))  # To the worker, the disk is full.
    time.sleep(1.5)
    stuck = stack.job(job_id)
    worker.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    job = stack.finish(job_id)
    assert (stuck["status"], job["status"], job["counts"]["ok"], len(job["results"])) == (
        "running",
        "completed",
        301,
        301,
    )


def test_with_a_server_down_the_api_says_so_and_recovers(new_stack, site):
    site["/"] = html("Front")
    with Postgres() as postgres:
        stack = new_stack("servers", workers=1, LONGLINE_DATABASE_URL=postgres.url())
        stack.redis.stop()
        job_id = stack.submit("scrape", urls=[site.url])
        assert stack.http.get("/readyz").json()["code"] == "broker_unavailable"
        postgres.stop()
        reply = stack.http.get(f"/v1/jobs/{job_id}")
        assert (reply.status_code, reply.json()["code"]) == (503, "database_unavailable")
        assert stack.http.get("/healthz").status_code == 200
        postgres.start()
        stack.redis.start()
        assert stack.finish(job_id)["status"] == "completed"
