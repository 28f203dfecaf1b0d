"""Celery's own command, and Flower's history, on Redis."""

import contextlib
import subprocess
import sys
from pathlib import Path

import httpx

from tests.cli.flower import client, counts, task_in
from tests.support.servers import free_port, until


def celery(stack, *arguments):
    command = [Path(sys.executable).with_name("celery"), "-A", "workers.app", *arguments]
    return subprocess.run(command, env=stack.env, cwd=stack.folder, capture_output=True, text=True, check=True).stdout


@contextlib.contextmanager
def flower_of(stack):
    process = stack.spawn("flower", "--port", str(port := free_port()))
    with client(f"http://127.0.0.1:{port}", "secret") as flower:

        def answers():
            with contextlib.suppress(httpx.TransportError):
                return flower.get("/healthcheck").is_success

        try:
            until(answers)
            yield flower
        finally:
            process.kill()
            process.wait()


def test_celery_sees_and_revokes_a_job_and_flower_remembers_it(new_stack, site):
    stack = new_stack("servers", workers=1, LONGLINE_FLOWER_PASSWORD="secret")
    site.fan(5_000)
    site.latency = 0.2
    done = stack.run("scrape", urls=[f"{site.url}/p0"])["id"]
    failed = stack.run("scrape", urls=[f"{site.url}/missing"])["id"]
    crawl = stack.submit("crawl", url=site.url, concurrency=1, max_pages=5_000)
    until(lambda: stack.job(crawl)["counts"]["ok"])
    assert "1 node online" in celery(stack, "status", "--timeout", "3")
    active = celery(stack, "inspect", "active", "--timeout", "3")
    assert f"'id': '{crawl}'" in active and "longline.crawl" in active
    celery(stack, "control", "revoke", crawl)
    assert stack.job(crawl, wait=60)["status"] == "cancelled"

    stack.workers[0].kill()
    stack.workers[0].wait()
    stack.revive()
    with flower_of(stack) as flower:  # Neither it nor this worker saw the jobs run.
        for job_id, state in {done: "SUCCESS", failed: "FAILURE", crawl: "REVOKED"}.items():
            task_in(flower, job_id, state)
        until(lambda: counts(flower) == [3, 1, 1])
        stack.http.post(f"/v1/jobs/{crawl}/resume").raise_for_status()
        task_in(flower, crawl, "STARTED")
