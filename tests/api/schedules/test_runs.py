"""When a schedule's runs start, and what they follow from."""

import asyncio
import threading
import time
from collections import Counter

import pytest

from tests.support.jobs import Receiver, sql
from tests.support.schedules import create, history, make_due, next_run, run_now
from tests.support.servers import until
from tests.support.site import html


def test_each_due_time_starts_one_run_with_several_workers(stack, site):
    site.fan(45)
    ids = [create(stack, "scrape", {"urls": [f"{site.url}/p{number}"]}) for number in range(45)]
    sql(stack.db, "UPDATE schedules SET due_at = 1 WHERE name LIKE :site", site=f"{site.url}/%")
    until(lambda: len(site.fetched) >= 45)
    for schedule_id in ids:
        (run,) = history(stack, schedule_id)
        assert (stack.finish(run["id"])["status"], run["schedule"]) == ("completed", schedule_id)
    assert set(Counter(site.fetched).values()) == {1}


def test_missed_runs_become_one_which_follows_from_the_last(stack, site):
    site.fan(2)
    schedule_id = create(stack, "crawl", {"url": site.url, "changes_only": True}, cron="0 0 1 1 *")
    first = run_now(stack, schedule_id)
    assert len(first["results"]) == 3

    site["/p1"] = html("/p1", "/", text="This page now says something else.")
    make_due(stack, schedule_id, ago=5 * 365 * 86_400)
    until(lambda: len(history(stack, schedule_id)) > 1)
    second = stack.finish(history(stack, schedule_id)[0]["id"])
    assert second["request"]["since"] == first["id"]
    assert [(page["url"], page["change"]) for page in second["results"]] == [(f"{site.url}/p1", "changed")]
    ((due_at,),) = sql(stack.db, "SELECT due_at FROM schedules WHERE id = :id", id=schedule_id)
    assert due_at > time.time() and len(history(stack, schedule_id)) == 2


def test_runs_do_not_overlap(stack, site):
    released = threading.Event()

    async def slow(_):
        while not released.is_set():
            await asyncio.sleep(0.02)
        return html("Slow")

    site["/"], site["/other"] = slow, html("Other")
    schedule_id = create(stack, "scrape", {"urls": [site.url]})
    cancelled = stack.http.post(f"/v1/schedules/{schedule_id}/run").json()["id"]
    stack.http.post(f"/v1/jobs/{cancelled}/cancel")
    running = stack.http.post(f"/v1/schedules/{schedule_id}/run").json()["id"]
    for path in (f"/v1/schedules/{schedule_id}/run", f"/v1/jobs/{cancelled}/resume"):
        refused = stack.http.post(path)
        assert (refused.status_code, refused.json()["code"]) == (409, "schedule_running")

    make_due(stack, schedule_id)
    next_run(stack, create(stack, "scrape", {"urls": [f"{site.url}/other"]}))  # Now the workers have seen it due.
    assert len(history(stack, schedule_id)) == 2
    released.set()
    until(lambda: len(history(stack, schedule_id)) == 3)
    assert history(stack, schedule_id)[0]["created_at"] >= stack.job(running)["finished_at"]


def test_old_runs_are_pruned(stack, site):
    site.fan(1)
    schedule_id = create(stack, "crawl", {"url": site.url}, keep_runs=2)
    ids = [run_now(stack, schedule_id)["id"] for _ in range(4)]
    assert [job["id"] for job in history(stack, schedule_id)] == [ids[3], ids[2]]
    assert stack.http.get(f"/v1/jobs/{ids[0]}").status_code == 404
    assert {page["change"] for page in stack.results(ids[3])} == {"same"}


@pytest.mark.parametrize("broken", ['"max_pages": 0', '"since": "0000000000000000"'])
def test_a_run_that_cannot_start_is_a_failed_job_with_a_webhook(stack, site, broken):
    receiver = Receiver(site)
    schedule_id = create(stack, "crawl", {"url": site.url})
    stored = f'{{"url": "{site.url}", "webhook": {{"url": "{receiver.url}"}}, {broken}}}'
    sql(stack.db, "UPDATE schedules SET full_request = :stored WHERE id = :id", stored=stored, id=schedule_id)
    run = next_run(stack, schedule_id)
    assert run["status"] == "failed" and "could not start" in run["error"]["message"]
    assert broken.split('"')[1] in run["error"]["message"]
    told = until(lambda: receiver.got)[0].event
    assert (told["type"], told["data"]["schedule"], told["data"]["error"]) == (
        "job.finished",
        schedule_id,
        run["error"],
    )
    shown = stack.http.get(f"/v1/schedules/{schedule_id}").json()
    assert shown["last_run"]["error"] == run["error"] and shown["next_run_at"]
