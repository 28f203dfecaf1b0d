"""The overview says what is wrong, in Chromium."""

import asyncio
import signal
import time

import pytest
from playwright.sync_api import expect

from models.tables import hosts
from tests.api.dashboard.conftest import FAILED, on_both_stacks
from tests.support.jobs import page as saved
from tests.support.jobs import seed, sql
from tests.support.servers import until
from tests.support.site import Site


def attention(page):
    return page.get_by_role("region", name="Needs attention")


def host_row(page, site):
    return page.get_by_role("list", name="Hosts").get_by_role("listitem").filter(has_text=site.url[len("http://") :])


@pytest.fixture
def cancelling(team):
    """Ids of jobs that must not outlast the test."""
    job_ids = []
    yield job_ids
    team.http.post("/v1/jobs/delete", json={"ids": job_ids})


@on_both_stacks
def test_sites_that_break_in_mid_crawl_are_not_fine(page, visit, team, cancelling):
    async def hang(_):
        await asyncio.sleep(600)

    with Site() as broken, Site() as hung:
        with Site() as stopped:
            for site in (broken, hung, stopped):
                site.fan(300)
                cancelling.append(team.submit("crawl", url=site.url, delay=0.05))
            until(lambda: all(team.job(job)["counts"]["ok"] > 5 for job in cancelling))
            broken.reply("/", 502)
            broken.pages, hung.pages = dict.fromkeys(broken.pages, broken.pages["/"]), dict.fromkeys(hung.pages, hang)
        visit()
        expect(host_row(page, broken)).to_contain_text("502")
        expect(host_row(page, stopped)).to_contain_text("Site down")
        expect(host_row(page, hung)).to_contain_text("Slow")
        for site in (broken, stopped):
            expect(attention(page)).to_contain_text(f"{site.url[len('http://') :]} is down")
        expect(attention(page)).to_contain_text(f"{hung.url[len('http://') :]}: keeps requests waiting")
        expect(page.get_by_role("list", name="Workers").locator(f"a[href$='{cancelling[1]}']")).to_be_visible()


def test_a_delay_is_no_trouble_and_a_pause_is(page, visit, team, site, cancelling):
    with Site() as throttling:
        site.fan(3)
        throttling.reply("/", 429, retry_after="50")
        cancelling += [team.submit("crawl", url=site.url, delay=20), team.submit("crawl", url=throttling.url)]
        visit(f"/jobs/{cancelling[0]}")
        expect(page.get_by_role("status")).to_contain_text("delay is 20 s. Nothing is wrong")
        page.get_by_role("link", name="Overview").click()
        expect(attention(page)).to_contain_text(f"{throttling.url[len('http://') :]} asked for a pause")
        expect(attention(page).locator(f"a[href$='{cancelling[0]}']")).to_have_count(0)
        expect(host_row(page, throttling)).to_contain_text("Paused")


@on_both_stacks
def test_figures_agree_with_their_lists_and_failures_are_not_green(page, visit, team, member):
    mostly_failed = seed(team.db, [saved("/")] * 17 + [FAILED] * 324)
    recent, old = seed(team.db), seed(team.db)
    change = "UPDATE jobs SET owner = :owner, status = :status, finished_at = finished_at - :age WHERE id = :job"
    for job, status, age in ((mostly_failed, "completed", 0), (recent, "failed", 0), (old, "failed", 90_000)):
        sql(team.db, change, owner=member["id"], status=status, age=age, job=job)
    visit(key=member["key"])
    expect(attention(page)).to_contain_text("324 of 341 pages failed, with HTTP 502")
    expect(page.get_by_text("Mostly failed")).to_have_attribute("data-state", "failed")
    page.locator(".tile", has_text="Failed in 24 h").get_by_role("link", name="1").click()
    expect(page.get_by_text("1 job", exact=True)).to_be_visible()
    page.get_by_role("link", name="Ended in the last 24 h").click()
    expect(page.get_by_text("2 jobs", exact=True)).to_be_visible()


def test_long_lists_say_that_there_is_more(page, visit, team, cancelling):
    cancelling += [seed(team.db, end=False) for _ in range(8)]
    for job in cancelling:
        sql(team.db, "UPDATE jobs SET status = 'running' WHERE id = :job", job=job)
    now = time.time()
    with team.db.transaction() as conn:
        conn.execute(
            hosts.insert(), [{"host": f"{n}.test", "closed_until": now + 99, "seen_at": now} for n in range(7)]
        )
    visit()
    expect(page.get_by_role("link", name="more running")).to_be_visible()
    page.get_by_role("button", name="more host").click()
    expect(page.get_by_role("listitem").filter(has_text=".test").get_by_text("Paused")).to_have_count(7)
    sql(team.db, "DELETE FROM hosts WHERE host LIKE '%.test'")


def test_a_killed_worker_is_reported_and_not_counted(page, visit, team):
    team.start_worker()
    visit()
    expect(page.get_by_text("2 workers")).to_be_visible()
    killed = team.workers.pop()
    killed.kill()
    killed.wait()
    expect(attention(page)).to_contain_text(f"worker-{killed.pid}-")
    expect(page.get_by_text("1 worker", exact=True)).to_be_visible()
    sql(team.db, "DELETE FROM workers WHERE name LIKE :name", name=f"worker-{killed.pid}-%")


@pytest.mark.parametrize("team", ["servers"], indirect=True)
def test_with_the_broker_down_it_says_so_and_keeps_new_jobs(page, visit, team, site):
    site.fan(1)
    team.redis.stop()
    try:
        visit()
        expect(attention(page)).to_contain_text("The broker is down")
        page.get_by_role("link", name="New job").click()
        page.get_by_label("URL", exact=True).fill(site.url)
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("Waiting for a worker")
    finally:
        team.redis.start()
    expect(page.get_by_role("link", name="Front")).to_be_visible()


def test_a_frozen_server_is_not_shown_as_live(page, visit, team):
    visit()
    expect(page.get_by_role("heading", name="Workers")).to_be_visible()
    team.api.send_signal(signal.SIGSTOP)
    try:
        page.get_by_role("button", name="1 hour").click()
        expect(page.get_by_role("alert")).to_contain_text("The server is not answering. What you see is from")
    finally:
        team.api.send_signal(signal.SIGCONT)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_view_that_is_opened_without_a_connection_recovers(page, visit):
    visit()
    expect(page.get_by_role("heading", name="Workers")).to_be_visible()
    page.context.set_offline(True)
    page.get_by_role("button", name="1 hour").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.get_by_role("navigation").get_by_role("link", name="Jobs").click()
    expect(page.get_by_text("Trying again")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_label("Search jobs")).to_be_visible()
