"""A host's allowance, spacing and back-off hold for every request of every kind of job."""

import asyncio
from itertools import pairwise

import pytest
from aiohttp import web

from tests.doubles import Item
from tests.support.servers import until
from tests.support.site import Site, html


def crawl_delay(site, seconds):
    site.reply("/robots.txt", body=f"User-agent: *\nCrawl-delay: {seconds}", content_type="text/plain")


def shortest_gap(site):
    return min(later.at - earlier.at for earlier, later in pairwise(site.page_hits))


def urls(site):
    return [site.url + path for path in site.pages if path.startswith("/p")]


def research(stack, seeds, **options):
    return stack.submit("research", query="tides", seeds=seeds, scorer="words", depth=0, **options)


def test_search_research_and_a_scrape_share_a_crawl_delay(stack, site, outside):
    crawl_delay(site, 1)
    site.fan(2)
    outside.give([Item(url, "Tides", "Daily") for url in urls(site)])
    search = stack.submit("search", query="tides", extract_count=2)
    for job_id in (search, research(stack, urls(site)), stack.submit("scrape", urls=urls(site))):
        assert [bool(result["markdown"]) for result in stack.finish(job_id)["results"]] == [True, True]
    assert shortest_gap(site) > 0.7


def test_research_keeps_within_the_host_allowance(stack, site):
    site.fan(40)
    site.latency = 0.3
    for job_id in [research(stack, urls(site), max_pages=40, batch_size=40, concurrency=40) for _ in range(3)]:
        assert stack.finish(job_id)["counts"]["ok"] == 40
    assert 8 < site.peak <= 32


def test_a_pause_that_research_met_holds_for_other_jobs(stack, site):
    site.fan(1)
    site.reply("/", 429, retry_after="100")
    assert stack.finish(research(stack, [site.url]))["error"]["code"] == "http_429"
    assert stack.finish(research(stack, urls(site)))["error"]["code"] == "host_paused"
    scrape = stack.submit("scrape", urls=urls(site))
    until(lambda: stack.job(scrape)["summary"].get("waiting"))
    stack.http.post(f"/v1/jobs/{scrape}/cancel")
    assert site.fetched == ["/"]


def test_research_waits_out_a_short_pause(stack, site):
    replies = iter([web.Response(status=429, headers={"Retry-After": "1"}), html("Tides")])
    site["/"] = lambda _: asyncio.sleep(0, next(replies))
    assert stack.finish(research(stack, [site.url]))["counts"]["ok"] == 1
    assert shortest_gap(site) > 0.7


def test_a_hit_that_runs_out_of_time_leaves_its_hosts_line(embedded, site, outside):
    crawl_delay(site, 20)
    site.fan(3)
    outside.give([Item(url, "Tides", "Daily") for url in urls(site)])
    job = embedded.run("search", query="tides", extract_count=3, extract_timeout=2)
    assert [result.get("extract_error", {}).get("code") for result in job["results"]] == [None, "timeout", "timeout"]
    assert site.fetched == ["/p0"]


@pytest.mark.parametrize("render", ["never", "always"])
def test_redirects_keep_the_delay_and_waiting_is_not_the_pages_time(embedded, site, render):
    for path, target in pairwise(["/", "/a", "/b", "/c", "/d", "/end"]):
        site.redirect(path, target)
    site["/end"] = html("End")
    (result,) = embedded.run("scrape", urls=[site.url], delay=1, page_timeout=4, render=render)["results"]
    assert (result["url"], result["outcome"]) == (f"{site.url}/end", "ok")
    assert [path for path in site.fetched if path != "/favicon.ico"] == ["/", "/a", "/b", "/c", "/d", "/end"]
    assert site.page_hits[5].at - site.page_hits[1].at > 3


def test_a_file_that_the_browser_met_is_fetched_after_the_delay(embedded, site):
    site.reply("/", body="Plain words", content_type="text/plain")
    (result,) = embedded.run("scrape", urls=[site.url], delay=5, render="always")["results"]
    assert (result["markdown"].strip(), site.fetched) == ("Plain words", ["/", "/"])
    assert shortest_gap(site) > 1


def test_a_spaced_loop_of_redirects_ends(embedded, site):
    site.redirect("/", "/")
    assert embedded.run("scrape", urls=[site.url], delay=0.01)["error"]["code"] == "too_many_redirects"
    assert len(site.fetched) == 21


def test_a_redirect_comes_under_the_pacing_of_its_target(stack, site):
    crawl_delay(site, 1)
    site.fan(3)
    site.reply("/p2", 404)
    with Site() as shortener:
        for number, url in enumerate(urls(site)):
            shortener.redirect(f"/p{number}", url)
        job = stack.run("scrape", urls=urls(shortener))
    assert (sorted(result["url"] for result in job["results"]), job["counts"]["ok"]) == (urls(site), 2)
    assert shortest_gap(site) > 0.7


def test_a_429_behind_a_redirect_pauses_the_host_that_gave_it(embedded, site):
    site.reply("/", 429, retry_after="100")
    with Site() as shortener:
        shortener.redirect("/", site.url)
        shortener["/own"] = html("Its own page")
        assert embedded.finish(research(embedded, [shortener.url]))["error"]["code"] == "http_429"
        assert embedded.finish(research(embedded, [site.url]))["error"]["code"] == "host_paused"
        assert embedded.run("scrape", urls=[f"{shortener.url}/own"], timeout=60)["status"] == "completed"
