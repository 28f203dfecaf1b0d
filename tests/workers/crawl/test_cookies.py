"""The cookies that a site sets follow the job, and end with it."""

import asyncio
import itertools
import subprocess
import time

import sqlalchemy as sa
from aiohttp import web

from models import tables
from tests.support.servers import until
from tests.support.site import html


def members_only(site, count, extra=tuple):
    """A front page that starts a session, which its other pages need."""
    secret = f"secret-{time.time_ns()}"

    async def page(request):
        lines = list(extra())
        if request.path == "/":
            text, lines = html("Front", *(f"/p{number}" for number in range(count))), [f"sid={secret}", *lines]
        elif request.cookies.get("sid") == secret:
            text = html(request.path)
        else:
            return web.Response(status=403)
        return web.Response(text=text, content_type="text/html", headers=[("Set-Cookie", line) for line in lines])

    site.pages = dict.fromkeys(["/", *(f"/p{number}" for number in range(count))], page)
    return secret


def count(stack, table, job_id):
    with stack.db.connect() as conn:
        return conn.scalar(sa.select(sa.func.count()).where(table.c.job_id == job_id))


def test_a_session_reaches_every_worker_and_is_never_shown(stack, site):
    secret, site.latency = members_only(site, 200), 0.1
    job_id = stack.submit("crawl", url=site.url)
    until(lambda: count(stack, tables.leases, job_id) == 2)
    assert secret not in str(stack.job(job_id))
    job = stack.finish(job_id)
    assert (job["counts"]["ok"], job["counts"]["failed"], secret in str(job)) == (201, 0, False)
    assert count(stack, tables.cookies, job_id) == 0


def test_a_session_outlasts_a_pause_and_then_leaves_the_database_files(embedded, site):
    secret = members_only(site, 1)
    job = embedded.run("crawl", url=site.url, sitemap="skip", delay=7)
    assert job["counts"]["ok"] == 2
    search = ["grep", "-rqa", secret, str(embedded.folder / "data")]
    until(lambda: subprocess.run(search, check=False).returncode == 1)


def test_each_resume_starts_a_session_before_it_reads_on(stack, site):
    members_only(site, 30)
    job_id = stack.run("crawl", url=site.url, max_pages=10)["id"]
    for max_pages in (20, 40):
        members_only(site, 30)
        assert stack.http.post(f"/v1/jobs/{job_id}/resume", json={"max_pages": max_pages}).status_code == 202
        job = stack.finish(job_id)
    assert (job["status"], job["counts"]) == ("completed", {"ok": 31, "failed": 0, "skipped": 0, "queued": 0})
    assert sorted(site.fetched) == sorted([*site.pages, "/", "/"])


def test_a_resume_goes_on_when_the_start_page_is_gone(embedded, site):
    site.fan(2)
    site.reply("/", body=site.pages["/"], set_cookie="seen=1")
    job_id = embedded.run("crawl", url=site.url, max_pages=2)["id"]
    site.reply("/", 500)
    embedded.http.post(f"/v1/jobs/{job_id}/resume", json={"max_pages": 3})
    assert embedded.finish(job_id)["counts"] == {"ok": 3, "failed": 0, "skipped": 0, "queued": 0}


def test_a_new_cookie_on_every_reply_neither_piles_up_nor_ends_the_session(stack, site):
    numbers = itertools.count()
    members_only(site, 900, lambda: [f"n{next(numbers)}={'x' * 50}", f"last={next(numbers)}; Max-Age=600"])
    site["/p899"] = lambda _: asyncio.sleep(100)
    job_id = stack.submit("crawl", url=site.url)
    until(lambda: stack.job(job_id)["counts"]["queued"] == 1 and len(site.fetched) > 1)
    assert stack.job(job_id)["counts"]["ok"] == 900
    assert 50 < count(stack, tables.cookies, job_id) <= 200
    stack.http.post(f"/v1/jobs/{job_id}/cancel")
    assert count(stack, tables.cookies, job_id) == 0


def test_pages_of_a_session_are_cached_only_for_jobs_that_start_alike(stack, site):
    members_only(site, 2)

    def cached(**options):
        results = stack.run("crawl", url=site.url, max_age=60, **options)["results"]
        assert {result["outcome"] for result in results} == {"ok"}
        return {result["title"] for result in results if "cached_at" in result["metadata"]}

    assert cached(exclude=["/p1"]) == set()
    assert cached() == {"/p0"}
    stranger = stack.run("scrape", urls=[f"{site.url}/p0"], max_age=60)
    assert stranger["results"][0]["status_code"] == 403


def test_a_scraped_page_that_sets_a_cookie_is_cached(stack, site):
    members_only(site, 0)
    jobs = [stack.run("scrape", urls=[site.url], max_age=60) for _ in range(2)]
    assert ["cached_at" in job["results"][0]["metadata"] for job in jobs] == [False, True]


def test_a_cookie_from_robots_txt_does_not_let_the_cache_skip_a_login(stack, site):
    members_only(site, 2)
    site["/robots.txt"] = lambda _: asyncio.sleep(0, web.Response(text="", headers={"Set-Cookie": "lane=1"}))
    stack.run("crawl", url=site.url, max_age=60, exclude=["/p1"])
    assert stack.run("crawl", url=site.url, max_age=60)["counts"]["ok"] == 3
