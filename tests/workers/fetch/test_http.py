import asyncio
import gzip
import time
from email.utils import formatdate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common import limits
from models.errors import PageError
from tests.workers.fetch.servers import after, hang, html, redirect
from workers.fetch import redirects, retry_after

in_loop = pytest.mark.asyncio(loop_scope="module")

RULES = """\ufeffUser-agent: crawler
Disallow: /

User-agent: *
Disallow: /*?
Disallow: /*.pdf$
Disallow: /private
Allow: /private/open
Crawl-delay: 99999
Sitemap: /map.xml
"""


@in_loop
async def test_validators_charset_and_routes(job, serve):
    site = await serve({"/": html("é", charset="latin-1", headers={"CSP": "x" * 20_000}), "/old": redirect("/")})
    document = await job().get(site.url + "/old#/route", headers={"If-None-Match": "1"})
    assert (document.url, document.body, document.charset) == (site.url + "/#/route", b"\xe9", "latin-1")
    assert site.seen("/")[0].headers["If-None-Match"] == "1"


@in_loop
async def test_a_gzip_bomb_and_a_corrupt_body_fail(job, serve):
    headers = {"Content-Encoding": "gzip"}
    bomb = gzip.compress(bytes(limits.BODY_BYTES + 1), 1)
    site = await serve({"/bomb": {"body": bomb, "headers": headers}, "/bad": {"body": b"plain", "headers": headers}})
    for page, code in (("/bomb", "too_large"), ("/bad", "connection_error")):
        with pytest.raises(PageError) as caught:
            await job().get(site.url + page)
        assert caught.value.code == code


@in_loop
async def test_webhooks_are_guarded_and_follow_no_redirect(web, serve, forbidden):
    site = await serve({"/": redirect(forbidden.url), "/slow": hang})
    assert await web.post(site.url + "/", b"{}", {"X-Event": "1"}, 30) == 302
    assert (site.requests[0].method, site.requests[0].headers["X-Event"]) == ("POST", "1")
    for url, code in ((forbidden.url, "blocked_address"), (site.url + "/slow", "timeout")):
        with pytest.raises(PageError) as caught:
            await web.post(url, b"{}", {}, 0.2)
        assert caught.value.code == code
    assert not forbidden.requests


@in_loop
async def test_robots_rules(job, own_web, serve):
    site = await serve({"/robots.txt": RULES})
    robots = await job(on=own_web()).robots(site.url + "/a")
    pages = ["/", "/a?b", "/a.pdf", "/a.pdf.html", "/private/x", "/private/open", "/#/a?b"]
    assert [page for page in pages if not robots.allows(site.url + page)] == ["/a?b", "/a.pdf", "/private/x"]
    assert (robots.delay, robots.sitemaps) == (limits.CRAWL_DELAY_SECONDS, [site.url + "/map.xml"])


@in_loop
async def test_robots_is_fetched_once_for_jobs_that_are_alike(job, own_web, serve):
    site, web = await serve({"/robots.txt": after(0.05, "User-agent: longline\nDisallow: /")}), own_web()
    answers = await asyncio.gather(*(job(on=web).robots(site.url) for _ in range(5)))
    assert not any(robots.allows(site.url + "/") for robots in answers)
    assert len(site.requests) == 1
    await job(on=web, cookies={site.url: {"a": "1"}}).robots(site.url)
    await job({"127.0.0.2"}, on=web).robots(site.url)
    assert len(site.requests) == 3


@in_loop
async def test_robots_that_is_missing_allows_and_one_that_fails_holds(job, own_web, serve, forbidden):
    session = job(on=own_web())
    assert (await session.robots((await serve()).url)).allows("http://site.test/a")
    down = await serve({"/robots.txt": {"status": 503, "headers": {"Retry-After": "9"}}})
    with pytest.raises(PageError) as caught:
        await session.robots(down.url)
    error = caught.value
    assert (error.code, error.retryable, error.retry_after, error.status_code) == ("robots_unavailable", True, 9, 503)
    with pytest.raises(PageError, match="LONGLINE_ALLOW_HOSTS"):
        await session.robots(forbidden.url)


@in_loop
async def test_a_broken_site_withdraws_no_rules(job, own_web, serve, monkeypatch):
    for name in ("_KEEP_SECONDS", "_KEEP_STALE_SECONDS"):
        monkeypatch.setattr(f"workers.fetch.robots.{name}", 0)
    site, session, allowed = await serve(), job(on=own_web()), []
    rules = {"text": "User-agent: *\nAllow: /\n\nUser-agent: Longline/0.0.1\nDisallow: /private"}
    broken = [{"status": 403}, "<h1>Back soon</h1>", {"text": "Database error"}, redirect("/robots.txt")]
    for answer in (rules, *broken, {"status": 404}, rules, {"text": "# None"}):
        site.pages["/robots.txt"] = answer
        allowed.append((await session.robots(site.url)).allows(site.url + "/private"))
    assert allowed == [False] * 5 + [True, False, True]


@in_loop
async def test_a_refusal_that_was_part_of_an_outage_is_forgotten(job, own_web, serve):
    site, session = await serve({"/robots.txt": {"status": 403}}), job(on=own_web())
    assert (await session.robots(site.url)).allows(site.url + "/")
    site.pages["/robots.txt"] = {"text": "User-agent: *\nDisallow: /"}
    session.doubt_robots(f"127.0.0.1:{site.port}")
    assert not (await session.robots(site.url)).allows(site.url + "/")


def test_retry_after():
    values = ["2", "9" * 400, formatdate(time.time() + 9_999, usegmt=True), formatdate(0, usegmt=True), "-1", "soon"]
    cap = limits.BACKOFF_SECONDS
    assert [retry_after({"retry-after": value}) for value in values] == [2, cap, cap, 0, None, None]


@settings(derandomize=True)
@given(st.sampled_from(["", "//", "http://", "http://u:p@"]), st.text())
def test_any_location_gives_a_normal_url_or_bad_redirect(start, rest):
    try:
        url = redirects.target("https://site.test/a", start + rest)
    except PageError as error:
        assert error.code == "bad_redirect"
    else:
        assert url.startswith("http") and "@" not in url.split("/")[2]
        assert redirects.target("https://site.test/a", url) == url


@in_loop
async def test_a_job_of_many_hosts_asks_each_for_robots_txt_once_and_keeps_few_sockets(job, serve, names):
    site, session = await serve({"/robots.txt": {"text": "User-agent: *\nDisallow: /private"}}), job()
    names.update({f"host{number}.test": ["127.0.0.1"] for number in range(1_200)})
    for name in [*names, *names]:
        url = f"http://{name}:{site.port}/private"
        assert not (await session.robots(url)).allows(url)
    assert len(site.requests) == 1_200
    assert sum(request.transport is not None for request in site.requests) < 300


@in_loop
async def test_the_memory_of_robots_txt_is_bounded_by_size(job, serve, names, own_web):
    site, session = await serve({"/robots.txt": {"text": "#" * 500_000}}), job(on=own_web())
    names.update({f"host{number}.test": ["127.0.0.1"] for number in range(70)})
    for name in [*names, "host69.test", "host0.test"]:
        await session.robots(f"http://{name}:{site.port}/")
    assert len(site.requests) == 71
