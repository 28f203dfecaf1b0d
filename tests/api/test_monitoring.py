import json
import re
import subprocess
import time
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from models.store.reports import monitoring
from tests.support.jobs import Receiver, extend, page, seed, sql
from tests.support.servers import Postgres, until

RULES = Path(__file__).parents[2] / "deploy/alerts.yml"


def promtool(*arguments, text=None):
    run = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def scrape(stack):
    families = text_string_to_metric_families(stack.http.get("/metrics").raise_for_status().text)
    return {" ".join([s.name, *s.labels.values()]): s.value for family in families for s in family.samples}


def test_alert_rules_fire_when_they_should():
    promtool("check", "rules", RULES)
    promtool("test", "rules", Path(__file__).with_name("alerts_test.yml"))


def test_metrics_add_up_over_workers(stack, site):
    site.fan(20)
    del site.pages["/p0"]
    before = scrape(stack)
    stack.run("crawl", url=site.url)
    with stack.db.transaction() as conn:
        monitoring.beat(conn, "another", "idle", {}, {'provider_errors a"b': 2, "recovered": 3, "render 0.5": 1})
    gains = {"longline_pages_total ok": 20, "longline_pages_total failed": 1, "longline_jobs completed": 1}
    gains |= {"longline_fetch_seconds_count": 21, "longline_extract_seconds_bucket +Inf": 20}
    gains |= {'longline_provider_errors_total a"b': 2, "longline_recovered_leases_total": 3}
    gains |= {"longline_render_seconds_bucket 1.0": 1}
    until(lambda: (now := scrape(stack)) and all(now[name] - before.get(name, 0) >= gains[name] for name in gains))
    after = scrape(stack)
    assert (after["longline_workers"], after["longline_broker_up"]) == (2, 1) and "longline_queue_depth" in after
    declared = re.findall(r"# TYPE (\w+)", stack.http.get("/metrics").text)  # Some have samples only in trouble.
    assert set(re.findall(r"longline_\w+", RULES.read_text())) <= set(declared)
    promtool("check", "metrics", text=stack.http.get("/metrics").text)


def test_waiting_and_silent_jobs_show(worker_context):
    db = worker_context().db
    _, running, _ = seed(db, end=False), seed(db, end=False), seed(db)
    sql(db, "UPDATE jobs SET created_at = created_at - 5000")
    started = "UPDATE jobs SET status = 'running', started_at = 1, deadline = :at + timeout WHERE id = :job"
    sql(db, started, at=time.time() - 2_000, job=running)
    with db.connect() as conn:
        census = monitoring.census(conn, "idle")
        assert (census.queue_age // 1_000, census.silence // 1_000, census.queued_pages) == (5, 2, 2)
        assert census.jobs == {"queued": 1, "running": 1, "completed": 1}
        extend(db, running, [page("/")])
        assert monitoring.census(conn, "idle").silence < 1_000


def test_readyz_names_the_part_that_is_down(new_stack):
    with Postgres() as database:
        stack = new_stack("servers", workers=1, LONGLINE_DATABASE_URL=database.new_database())

        def says(code):
            until(lambda: stack.http.get("/readyz").json().get("code") == code)
            assert stack.http.get("/readyz").status_code == 503 and stack.http.get("/healthz").status_code == 200

        stack.workers[0].terminate()
        says("no_workers")
        assert scrape(stack)["longline_workers"] == 0
        stack.redis.stop()
        says("broker_unavailable")
        assert scrape(stack)["longline_broker_up"] == 0
        database.stop()
        says("database_unavailable")
        for path in ("/readyz", "/v1/jobs"):  # The caller's key, if any, could not be checked.
            assert stack.http.get(path).json()["detail"] == "The database is down"
        database.start()
        stack.redis.start()
        says("no_workers")


def test_logs_are_json_with_the_jobs_id_and_no_secret(embedded, site):
    async def gone(_):
        return 410

    site.fan(1)
    webhook = {"url": Receiver(site, gone, "/hush-path").url, "secret": "hush-secret", "headers": {"X-A": "hush-hook"}}
    secrets = {"headers": {"Authorization": "hush-header"}, "cookies": {"session": "hush-cookie"}, "webhook": webhook}
    job_id = embedded.run("crawl", url=f"{site.url}/?token=hush-token", **secrets)["id"]

    def entries():
        return [json.loads(line) for line in embedded.log.splitlines(keepends=True) if line.endswith("\n")]

    until(lambda: {entry["level"] for entry in entries() if entry.get("job_id") == job_id} == {"info", "warning"})
    assert all({"time", "level", "part", "message"} <= set(entry) for entry in entries())
    assert "hush" not in embedded.log
