"""Crawl rules, through the API, on both stacks."""

import asyncio
import gzip
from collections import Counter
from itertools import pairwise

import pytest
from aiohttp import web

from tests.support.servers import free_port
from tests.support.site import Site, html


def paths(job, site, outcome="ok"):
    return sorted(result["url"].removeprefix(site.url) for result in job["results"] if result["outcome"] == outcome)


def causes(job, site):
    return {r["requested_url"].removeprefix(site.url): r["error"]["code"] for r in job["results"] if r["error"]}


def urlset(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f"<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>{entries}</urlset>"


def test_every_page_is_fetched_and_stored_once(stack, site):
    site.fan(150)
    job = stack.run("crawl", url=site.url)
    assert (job["status"], job["stop_reason"]) == ("completed", None)
    assert job["counts"] == {"ok": 151, "failed": 0, "skipped": 0, "queued": 0}
    assert sorted(site.fetched) == paths(job, site) == sorted(site.pages)
    assert [result["seq"] for result in job["results"]] == list(range(1, 152))
    first = job["results"][0]
    assert (first["title"], first["depth"], first["status_code"], first["rendered"]) == ("Front", 0, 200, False)
    assert "a sentence of its own" in first["markdown"]
    assert "private" not in first


def test_broken_pages_do_not_keep_a_job_from_ending(stack, site):
    site["/"] = html("Front", "/500", "/slow", "/a", "/b", "/gone", "/loop", "/photo.jpg")
    site.reply("/500", 500)
    site["/slow"] = lambda _: asyncio.sleep(60)
    site.redirect("/a", "/same")
    site.redirect("/b", "/same")
    site.redirect("/loop", "/loop")
    site["/same"] = html("Same")
    job = stack.run("crawl", url=site.url, page_timeout=1)
    assert job["status"] == "completed"
    assert job["counts"] == {"ok": 2, "failed": 4, "skipped": 2, "queued": 0}
    assert Counter(causes(job, site).values()) == Counter(
        ["http_500", "timeout", "duplicate", "http_404", "too_many_redirects", "unsupported_type"]
    )
    assert (site.fetched.count("/500"), site.fetched.count("/gone"), site.fetched.count("/photo.jpg")) == (4, 2, 0)


@pytest.mark.parametrize("limit", [1, 10])
def test_the_page_limit_is_exact(stack, site, limit):
    site.fan(100)
    site.reply("/sitemap.xml", body=urlset(*(f"{site.url}/s{n}" for n in range(3000))), content_type="text/xml")
    job = stack.run("crawl", url=site.url, max_pages=limit, concurrency=64)
    assert (job["status"], job["stop_reason"]) == ("partial", "max_pages")
    assert job["counts"]["ok"] == len(site.fetched) == limit


def test_a_site_of_exactly_max_pages_is_completed(stack, site):
    site["/"] = html("Alone")
    assert stack.run("crawl", url=site.url, max_pages=1)["status"] == "completed"


def test_an_endless_calendar_meets_each_bound(stack, site):
    async def month(request):
        return html("Month", f"/m/{int(request.path.rpartition('/')[2] or 0) + 1}")

    site.fallback = month
    start = {"url": f"{site.url}/m/0", "sitemap": "skip", "respect_robots": False}
    assert stack.run("crawl", **start, max_pages=15)["counts"]["ok"] == 15
    shallow = stack.run("crawl", **start, max_depth=3)
    assert (shallow["status"], shallow["counts"]["ok"]) == ("completed", 4)
    assert shallow["summary"]["left_out"] == {"max_depth": [f"{site.url}/m/4"]}
    timed = stack.run("crawl", **start, timeout=2, max_pages=1_000_000)
    assert (timed["status"], timed["stop_reason"]) == ("partial", "timeout")


@pytest.mark.parametrize(("kind", "max_depth"), [("crawl", 3), ("crawl", None), ("map", None)])
def test_depth_is_the_fewest_hops_even_when_the_short_way_is_slow(stack, site, kind, max_depth):
    async def slow(_):
        await asyncio.sleep(1)
        while not max_depth and "/beyond" not in site.fetched:
            await asyncio.sleep(0.05)
        return html("Slow", "/target")

    site["/a/b/c/"] = html("Start", "/slow", "/quick")
    site.pages |= {"/slow": slow, "/quick": html("Quick", "/next"), "/next": html("Next", "/target")}
    site.pages |= {"/target": html("Target", "/leaf"), "/leaf": html("Leaf", "/beyond")}
    job = stack.run(kind, url=f"{site.url}/a/b/c/", max_depth=max_depth)
    depths = {result["title"]: result["depth"] for result in job["results"]}
    assert depths.pop(None, None) == (None if max_depth else 4)  # That of the page beyond, which is a 404.
    assert depths == {"Start": 0, "Slow": 1, "Quick": 1, "Next": 2, "Target": 2, "Leaf": 3}


def test_the_scope_follows_the_start_url_but_no_later_redirect(stack, site):
    with Site() as real, Site() as elsewhere:
        site.redirect("/", f"{real.url}/docs/")
        real["/docs/"] = html("Docs", "guide", "away", "/blog", "/docs-old", f"{elsewhere.url}/")
        real["/docs/guide"] = html("Guide")
        real.redirect("/docs/away", f"{elsewhere.url}/")
        site.redirect("/start/", f"{real.url}/docs/")
        job = stack.run("crawl", url=f"{site.url}/start/", scope="path")
        assert paths(job, real) == ["/docs/", "/docs/guide"]
        assert job["results"][0]["requested_url"] == f"{site.url}/start/"
        assert causes(job, real) == {"/docs/away": "out_of_scope"}
        assert not elsewhere.hits


def test_external_reads_outside_links_for_one_hop(stack, site):
    with Site() as other:
        site["/"] = html("Front", f"{other.url}/one")
        other["/one"] = html("One", "/two")
        job = stack.run("crawl", url=site.url, external=True)
        assert [result["title"] for result in job["results"]] == ["Front", "One"]
        assert other.fetched == ["/one"]


def test_spellings_of_one_page_are_fetched_once(stack, site):
    links = ["/a#part", "/a?utm_source=x", "/%61", "./x/../a", "/a?", "/a#!", "/a?page=2&b=1", "/a?b=1&page=2"]
    site["/"], site["/a"], site["/a?page=2&b=1"] = html("Front", *links), html("A"), html("A, continued")
    assert paths(stack.run("crawl", url=site.url), site) == ["/", "/a", "/a?page=2&b=1"]
    assert len(site.fetched) == 3
    assert paths(stack.run("crawl", url=site.url, ignore_query=True), site) == ["/", "/a"]


def test_patterns_filter_pages_and_the_start_page_still_leads_on(stack, site):
    site["/"] = html("Front", "/docs/a", "/docs/b?print=1", "/blog/c")
    site.pages |= {"/docs/a": html("A"), "/docs/b": html("B"), "/blog/c": html("C")}
    job = stack.run("crawl", url=site.url, include=["/docs/*"], exclude=["re:[?&]print="])
    assert paths(job, site) == ["/docs/a"]
    assert causes(job, site) == {"/": "not_included"}
    assert set(job["summary"]["left_out"]) == {"excluded", "not_included"}


def test_sitemaps_of_every_shape(stack, site):
    def index(*urls):
        entries = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
        return f"<sitemapindex>{entries}</sitemapindex>"

    with Site("127.0.0.2") as foreign:
        site.reply("/robots.txt", body=f"Sitemap: {site.url}/index.xml", content_type="text/plain")
        children = [f"{site.url}/{name}" for name in ("index.xml", "inner.xml", "missing.xml")]
        site.reply("/index.xml", body=index(*children, f"{foreign.url}/map.xml"), content_type="text/xml")
        site.reply("/inner.xml", body=index(f"{site.url}/pages.xml.gz"), content_type="text/xml")
        image = "</loc><i:image xmlns:i='urn:i'><i:loc>/photo</i:loc></i:image><loc>"
        entries = [f"<![CDATA[{site.url}/a?x=1&y=2]]>", f"\n {site.url}/b {image}", f"{site.url}/c?p=1&q=2"]
        packed = gzip.compress(urlset(*entries, f"{foreign.url}/", "mailto:x", "").encode())
        site.reply("/pages.xml.gz", body=packed, content_type="application/gzip")
        site.pages |= {path: html(path, "/linked") for path in ("/", "/a", "/b", "/c", "/linked")}
        listed = ["/a?x=1&y=2", "/b", "/c?p=1&q=2"]

        job = stack.run("crawl", url=site.url)
        assert paths(job, site) == ["/", *listed, "/linked"]
        assert causes(job, site) == {"/missing.xml": "http_404"}
        assert {result["depth"] for result in job["results"] if result["title"] == "/b"} == {1}
        assert paths(stack.run("crawl", url=site.url, sitemap="skip"), site) == ["/", "/linked"]
        assert paths(stack.run("crawl", url=f"{site.url}/index.xml", sitemap="only"), site) == listed
        assert not foreign.hits


def test_map_lists_urls_without_content(stack, site):
    site.fan(5)
    job = stack.run("map", url=site.url)
    assert paths(job, site) == sorted(site.pages)
    assert {result["markdown"] for result in job["results"]} == {None}


def test_robots_rules_are_obeyed_on_every_hop_and_listed(stack, site):
    rules = "User-agent: *\nDisallow: /\n\nUser-agent: Longline\nDisallow: /*?\nDisallow: /x\nAllow: /x/open$\n"
    site.reply("/robots.txt", body=rules, content_type="text/plain")
    site["/"] = html("Front", "/a?q=1", "/x/shut", "/x/open", "/hop")
    site["/x/open"] = html("Open")
    site.redirect("/hop", "/x/hidden")
    job = stack.run("crawl", url=site.url)
    assert causes(job, site) == dict.fromkeys(["/a?q=1", "/x/shut", "/hop"], "robots_disallowed")
    assert sorted(site.fetched) == ["/", "/hop", "/x/open"]


def test_an_unavailable_robots_txt_holds_the_crawl_off(stack, site):
    site.reply("/robots.txt", 503, retry_after="0.1")
    site["/"] = html("Front")
    job = stack.run("crawl", url=site.url)
    assert (job["status"], job["error"]["code"], site.fetched) == ("failed", "robots_unavailable", [])


def test_crawl_delay_holds_across_jobs(stack, site):
    site.reply("/robots.txt", body="User-agent: *\nCrawl-delay: 1", content_type="text/plain")
    site.fan(2)
    for job_id in [stack.submit("crawl", url=site.url, sitemap="skip") for _ in range(2)]:
        assert stack.finish(job_id)["counts"]["ok"] == 3
    assert min(later.at - earlier.at for earlier, later in pairwise(site.page_hits)) > 0.7


def test_a_429_pauses_the_whole_host_and_the_page_is_retried(stack, site):
    async def once(_):
        return (
            html("Later") if site.fetched.count("/p0") > 1 else web.Response(status=429, headers={"Retry-After": "2"})
        )

    site.fan(30)
    site["/p0"], site.latency = once, 0.1
    job = stack.run("crawl", url=site.url, concurrency=4)
    assert job["counts"] == {"ok": 31, "failed": 0, "skipped": 0, "queued": 0}
    refused = next(hit.at for hit in site.hits if hit.path == "/p0")
    assert not [hit for hit in site.hits if refused + 1 < hit.at < refused + 2]


def test_concurrency_and_the_host_allowance_hold_across_workers(stack, site):
    site.fan(120)
    site.latency = 0.1
    assert stack.run("crawl", url=site.url, concurrency=5, max_pages=40)["counts"]["ok"] == 40
    assert site.peak == 5
    for job_id in [stack.submit("crawl", url=site.url, concurrency=100) for _ in range(3)]:
        assert stack.finish(job_id)["counts"]["ok"] == 121
    assert 5 < site.peak <= 32


@pytest.mark.parametrize(
    ("address", "code", "kind"),
    [("127.0.0.1", "connection_refused", "upstream"), ("127.0.0.2", "blocked_address", "precondition")],
)
def test_a_dead_or_blocked_start_url_fails_the_job_with_its_cause(stack, address, code, kind):
    job = stack.run("crawl", url=f"http://{address}:{free_port()}/")
    assert (job["status"], job["error"]["code"], job["error"]["kind"]) == ("failed", code, kind)
