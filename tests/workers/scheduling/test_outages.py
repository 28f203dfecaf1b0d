"""A site that breaks in mid-crawl costs no page, and a page that is broken holds up no site."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from aiohttp import web

from tests.support import outages
from tests.support.servers import until
from tests.support.site import Site, html
from tests.workers.crawl.test_crawl import causes, paths, urlset


def tree(site, size, latency=0.02):
    """Each page is the only way to its three children, so a page that is lost takes others with it."""
    names = ["/", *(f"/p{number}" for number in range(1, size))]
    site.pages |= {name: html(f"Page {name}", "/", *names[3 * n + 1 : 3 * n + 4]) for n, name in enumerate(names)}
    site.latency = latency


def stop_at(site, hits):
    """Keep the site's replies back from this request on, so that a test can break it at a known point."""
    real, reached = dict(site.pages), []

    async def answer(request):
        while len(site.page_hits) > hits and not reached:
            await asyncio.sleep(0.01)
        page = site.stand_in or real[request.path]
        return await page(request) if callable(page) else page

    site.pages = dict.fromkeys(real, answer)

    def arrive():
        until(lambda: len(site.page_hits) > hits)
        return lambda: reached.append(True)

    return arrive


def assert_whole(job, site):
    assert (job["status"], causes(job, site)) == ("completed", {})
    assert sorted(result["title"] for result in job["results"]) == sorted(f"Page {path}" for path in site.pages)
    assert "waiting" not in job["summary"]


def waiting(stack, job_id):
    """What the job says of the outage, once it has seen it."""

    def outage():
        job = stack.job(job_id)
        assert not job["finished_at"], {(r["title"], str(r["error"])) for r in stack.results(job_id)[-3:]}
        return "cause" in (wait := job["summary"].get("waiting", {})) and wait

    return until(outage, pause=0.2)


def test_every_kind_of_outage_is_waited_out(stack):
    def crawl(fault):
        with Site() as site:
            tree(site, 60)
            arrive = stop_at(site, 20)
            job_id = stack.submit("crawl", url=site.url, max_pages=60, concurrency=4)
            go_on = arrive()
            with outages.broken(site, fault):
                go_on()
                wait = waiting(stack, job_id)
                assert wait["host"] == site.url.removeprefix("http://")
            job = stack.finish(job_id)
            assert (fault, job["status"], causes(job, site)) == (fault, "completed", {})
            assert_whole(job, site)
            return wait["reason"]

    with ThreadPoolExecutor(len(outages.FAULTS)) as pool:
        reasons = dict(zip(outages.FAULTS, pool.map(crawl, outages.FAULTS), strict=True))
    assert reasons == dict.fromkeys(outages.FAULTS, "site_unavailable") | dict.fromkeys(["403", "challenge"], "blocked")


@pytest.mark.parametrize("fault", ["notice", "502"])
def test_an_outage_is_seen_with_one_page_to_go_on(embedded, site, fault):
    names = ["/", *(f"/p{number}" for number in range(1, 20))]
    site.pages |= {name: html(f"Page {name}", "/", *names[n + 1 : n + 2]) for n, name in enumerate(names)}
    arrive = stop_at(site, 15)
    job_id = embedded.submit("crawl", url=site.url)
    go_on = arrive()
    with outages.broken(site, fault):
        go_on()
        waiting(embedded, job_id)
    assert_whole(embedded.finish(job_id), site)


def test_a_notice_is_seen_by_a_crawl_that_keeps_a_delay(embedded, site):
    tree(site, 13, latency=0)
    real = site.pages["/p11"]

    async def breaks(_):
        site.pages["/p11"], site.stand_in = real, outages.FAULTS["notice_in_layout"]
        return await site.stand_in(None)

    site["/p11"] = breaks
    job_id = embedded.submit("crawl", url=site.url, delay=0.1, concurrency=1, sitemap="skip")
    waiting(embedded, job_id)
    site.stand_in = None
    assert_whole(embedded.finish(job_id), site)


@pytest.mark.parametrize("fault", ["notice", "redirect_to_notice"])
def test_an_outage_that_one_page_meets_is_seen(embedded, site, fault):
    tree(site, 20, latency=0)
    real = site.pages["/p15"]

    async def once(request):
        site.pages["/p15"] = real
        return await outages.FAULTS[fault](request)

    site["/p15"], site.fallback = once, outages.FAULTS[fault]
    assert_whole(embedded.run("crawl", url=site.url, concurrency=1, sitemap="skip", respect_robots=False), site)


def test_a_notice_that_comes_now_and_then_is_not_kept(embedded, site):
    tree(site, 120, latency=0)
    real, numbers = dict(site.pages), count()

    async def flaky(request):
        is_bad = (number := next(numbers)) > 30 and number % 7 == 0
        return await outages.FAULTS["notice"](request) if is_bad else real[request.path]

    site.pages = dict.fromkeys(real, flaky)
    assert_whole(embedded.run("crawl", url=site.url, concurrency=1), site)


def test_a_site_that_stays_down_ends_the_job_and_a_resume_finishes_it(stack, site):
    tree(site, 60)
    arrive = stop_at(site, 20)
    job_id = stack.submit("crawl", url=site.url, outage_timeout=3, max_age=600)
    go_on = arrive()
    with outages.broken(site, "notice"):
        go_on()
        since = time.time()
        labels = f'host="{waiting(stack, job_id)["host"]}",reason="site_unavailable"'
        assert f"longline_jobs_waiting{{{labels}}} 1.0" in stack.http.get("/metrics").text
        job = stack.finish(job_id)
        assert (job["status"], job["stop_reason"], job["counts"]["failed"]) == ("partial", "site_unavailable", 0)
        assert job["counts"]["queued"] and job["summary"]["outage"]["cause"]
        assert len([hit for hit in site.hits if hit.at > since]) < 60  # Most are those that showed the outage.

        stack.http.post(f"/v1/jobs/{job_id}/resume", json={"outage_timeout": 0}).raise_for_status()
        assert stack.finish(job_id)["counts"] == job["counts"]
    stack.http.post(f"/v1/jobs/{job_id}/resume").raise_for_status()
    job = stack.finish(job_id)
    assert_whole(job, site)
    assert "outage" not in job["summary"]


@pytest.mark.parametrize("wall", [outages.to_sign_in, outages.sign_in_form])
def test_an_ended_login_stops_the_job_until_it_has_new_credentials(embedded, site, wall):
    tree(site, 60)
    arrive = stop_at(site, 20)
    job_id = embedded.submit("crawl", url=site.url, cookies={"sid": "old"})
    go_on = arrive()
    site.stand_in = wall
    go_on()
    job = embedded.finish(job_id)
    assert (job["status"], job["stop_reason"], causes(job, site)) == ("partial", "login_required", {})
    site.stand_in = None
    embedded.http.post(f"/v1/jobs/{job_id}/resume", json={"cookies": {"sid": "new"}}).raise_for_status()
    assert_whole(embedded.finish(job_id), site)


def test_a_page_behind_a_login_is_never_the_sign_in_form(embedded, site):
    site.pages |= {
        "/": html("Front", "/members", "/login"),
        "/members": outages.to_sign_in,
        "/login": outages.to_sign_in,
    }
    job = embedded.run("crawl", url=site.url)
    assert (job["status"], paths(job, site, "skipped")) == ("completed", ["/members"])
    job = embedded.run("scrape", urls=[f"{site.url}/members"])
    assert job["error"]["code"] == "login_required"
    site["/members"] = html("Members")
    embedded.http.post(f"/v1/jobs/{job['id']}/resume", json={"cookies": {"sid": "new"}}).raise_for_status()
    assert [result["title"] for result in embedded.finish(job["id"])["results"]] == ["Members"]


@pytest.mark.parametrize("status", [403, 404, 500])
def test_a_section_of_broken_pages_is_no_outage(embedded, site, status):
    tree(site, 10, latency=0)
    site["/p9"] = html("Page /p9", *(f"/dead/{number}" for number in range(200)))
    for number in range(200):
        site.reply(f"/dead/{number}", status)
    job = embedded.run("crawl", url=site.url)
    assert (job["status"], job["counts"]["ok"], job["counts"]["failed"]) == ("completed", 10, 200)
    good = [path for path in site.fetched if not path.startswith("/dead")]
    assert len(good) - 10 < (len(site.fetched) - len(good)) / 3  # The probes.


def test_a_page_that_failed_for_a_while_gets_a_last_try(stack, site):
    async def mended_in_the_end(_):
        return html("Page /p1", "/late") if site.fetched.count("/p1") > 3 else web.Response(status=500)

    tree(site, 4)
    site.pages |= {"/p1": mended_in_the_end, "/late": html("Page /late")}
    assert_whole(stack.run("crawl", url=site.url, max_pages=5), site)


def test_a_sitemap_behind_a_failing_gateway_is_waited_for(embedded, site):
    async def sitemap(_):
        return web.Response(status=502) if down else urlset(f"{site.url}/listed")

    down = True
    site.pages |= {"/": html("Front"), "/listed": html("Listed"), "/sitemap.xml": sitemap}
    job = embedded.run("crawl", url=site.url, outage_timeout=2)
    assert (job["status"], job["stop_reason"]) == ("partial", "site_unavailable")
    assert causes(job, site) == {"/sitemap.xml": "http_502"}

    embedded.http.post(f"/v1/jobs/{job['id']}/resume", json={"outage_timeout": 100}).raise_for_status()
    tries = len(site.hits)
    until(lambda: len(site.hits) > tries + 1)
    down = False
    job = embedded.finish(job["id"])
    assert (job["status"], paths(job, site), causes(job, site)) == ("completed", ["/", "/listed"], {})


def test_a_recrawl_does_not_take_a_notice_for_a_change(embedded, site):
    tree(site, 30)
    first = embedded.run("crawl", url=site.url)
    with outages.broken(site, "notice_in_layout"):
        job_id = embedded.submit("crawl", url=site.url, since=first["id"])
        waiting(embedded, job_id)
    assert {result["change"] for result in embedded.finish(job_id)["results"]} == {"same"}


def test_pages_that_are_really_alike_are_kept(embedded, site):
    tree(site, 30, latency=0)
    site["/p29"] = html("Page /p29", *(f"/stub/{number}" for number in range(20)))
    site.pages |= {f"/stub/{number}": html("Stub", text=f"Part {number} is to come.") for number in range(20)}
    job = embedded.run("crawl", url=site.url)
    assert (job["status"], job["counts"]["ok"]) == ("completed", 50)


def test_a_short_scrape_does_not_wait_for_a_site(embedded, site):
    site["/a"] = html("A")
    for path in ("/b", "/c", "/d", "/e"):
        site.reply(path, 502)
    job = embedded.run("scrape", urls=[site.url + path for path in site.pages])
    assert (job["status"], job["counts"]["failed"], len(site.fetched)) == ("completed", 4, 1 + 4 * 3)
