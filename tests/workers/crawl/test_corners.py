"""Redirects that meet, very long lists, and re-crawls whose ground has moved."""

import asyncio
import random
import subprocess
import time
from itertools import pairwise

import pytest
from aiohttp import web

from common.settings import Settings, load
from common.urls.patterns import Matcher
from models.errors import Invalid
from models.store import jobs, purge, results
from tests.support.servers import until
from tests.support.site import Site, html
from tests.workers.crawl.test_crawl import causes, paths, urlset
from workers.crawl import sitemaps
from workers.document import Document


@pytest.mark.parametrize("slow", ["/way", "/page"])
def test_a_page_that_a_redirect_reached_outlives_a_failed_visit_to_it(stack, site, slow):
    async def way(_):
        await asyncio.sleep(0.7 * (slow == "/way"))
        return web.Response(status=302, headers={"Location": "/page?utm_source=way"})

    async def page(request):
        if request.query:
            return html("Page")
        await asyncio.sleep(0.7 * (slow == "/page"))
        return web.Response(status=403)

    site.pages |= {"/": html("Front", "/way", "/page"), "/way": way, "/page": page}
    job = stack.run("crawl", url=site.url)
    assert [result["title"] for result in job["results"] if result["outcome"] == "ok"] == ["Front", "Page"]
    assert (job["status"], job["counts"]["queued"]) == ("completed", 0)


def test_redirects_that_meet_store_each_page_once(stack, site):
    site.fan(40)
    for number in range(40):
        site.redirect(f"/a{number}", f"/p{number}")
        site.redirect(f"/b{number}", f"/a{number}")
    site["/"] = html("Front", *(f"/{name}{number}" for number in range(40) for name in "apb"))
    job = stack.run("crawl", url=site.url, concurrency=32)
    assert paths(job, site) == sorted(["/", *(f"/p{number}" for number in range(40))])
    assert (job["status"], job["counts"]["queued"]) == ("completed", 0)


def test_an_outside_link_that_leads_back_inside_is_followed_on(embedded, site):
    with Site() as shortener:
        shortener.redirect("/x", f"{site.url}/hidden")
        site.pages |= {"/": html("Front", f"{shortener.url}/x"), "/hidden": html("Hidden", "/leaf"), "/leaf": html("L")}
        assert paths(embedded.run("crawl", url=site.url, external=True), site) == ["/", "/hidden", "/leaf"]


def test_include_holds_where_redirects_end(embedded, site):
    site["/"] = html("Front", "/docs", "/docs/old", "/docs/hop")
    site.pages |= {path: html(path) for path in ("/docs/", "/blog", "/docs/new")}
    for path, target in {"/docs": "/docs/", "/docs/old": "/blog", "/docs/hop": "/via", "/via": "/docs/new"}.items():
        site.redirect(path, target)
    job = embedded.run("crawl", url=site.url, include=["/docs", "re:^/docs/."])
    assert paths(job, site) == ["/docs/", "/docs/new"]
    assert causes(job, site) == {"/": "not_included", "/docs/old": "not_included"}


def test_sitemaps_alone_need_no_front_page(embedded, site):
    site.reply("/sitemap.xml", body=urlset(f"{site.url}/a"), content_type="text/xml")
    site["/a"] = html("A")
    job = embedded.run("crawl", url=site.url, sitemap="only")
    assert (job["status"], paths(job, site), causes(job, site)) == ("completed", ["/a"], {"/": "http_404"})


def test_a_sitemap_that_is_too_long_for_one_checkpoint_is_queued_whole(embedded, site):
    site.reply("/sitemap.txt", body="\n".join(f"{site.url}/{n}" for n in range(45_000)), content_type="text/plain")
    site.fallback = html("Page")
    job = embedded.run("crawl", url=f"{site.url}/sitemap.txt", max_pages=3, skip_junk=False)
    assert job["counts"] == {"ok": 3, "failed": 0, "skipped": 0, "queued": 44_997}
    assert paths(job, site) == ["/0", "/1", "/2"]


def test_pages_with_more_links_than_one_turn_takes_lose_none(embedded, site):
    site["/"] = html("Front", "/a", "/b", "/c")
    site.pages |= {f"/{name}": html(name, *(f"/{name}/{n}" for n in range(11_000))) for name in "abc"}
    job = embedded.run("map", url=site.url, max_pages=4)
    assert job["counts"] == {"ok": 4, "failed": 0, "skipped": 0, "queued": 33_000}


def test_no_delay_is_kept_for_what_is_not_fetched(embedded, site):
    site["/"] = html("Front", *(f"/{n}.png" for n in range(300)))
    site.reply("/sitemap.xml", body=urlset(*(f"{site.url}/{n}" for n in range(300))), content_type="text/xml")
    listed = embedded.run("map", url=site.url, sitemap="only", delay=0.5, timeout=60)
    assert (listed["status"], listed["counts"]["ok"]) == ("completed", 301)
    crawled = embedded.run("crawl", url=site.url, sitemap="skip", delay=0.5, timeout=60)
    assert (crawled["status"], crawled["counts"]["skipped"]) == ("completed", 300)


def test_the_delay_holds_between_the_requests_of_one_visit(embedded, site):
    site.pages |= {"/": "<meta http-equiv=refresh content='0; url=/there'>", "/there": html("There")}
    assert paths(embedded.run("scrape", urls=[site.url], delay=1), site) == ["/there"]
    assert min(later.at - earlier.at for earlier, later in pairwise(site.page_hits)) > 0.7


def test_a_name_too_long_for_an_index_fails_only_its_page(servers, site):
    site["/"] = html("Front")
    name = random.Random(0).randbytes(3_000).hex()
    job = servers.run("scrape", urls=[site.url, f"http://x{name}.invalid/"], timeout=60)
    assert (job["status"], job["counts"]["ok"], job["counts"]["failed"]) == ("completed", 1, 1)


def test_header_bytes_that_are_not_text_can_be_stored():
    assert results.pack({"url": "https://example.org/", "private": {"validators": {"If-None-Match": "\udcff"}}})["body"]


def test_patterns_keep_their_meaning_in_a_long_list():
    many = [f"/n{number}/*" for number in range(990)]
    matches = Matcher(["re:(?i)/upper", r"re:\Q/a.b", "re:/lower|^/x$", r"re:\Q/q\E", "https://blog.*", *many])
    for url in ("a.org/UPPER", "a.org/a.b", "a.org/x", "a.org/q", "blog.org/", "a.org/n989/z"):
        assert matches(f"https://{url}")
    for url in ("a.org/LOWER", "a.org/a-b", "a.org/x/y", "a.org/blog.", "a.org/z/n989/z"):
        assert not matches(f"https://{url}")


def test_a_sitemap_that_failed_is_read_by_a_retry(stack, site):
    site.reply("/robots.txt", body=f"Sitemap: {site.url}/map.xml", content_type="text/plain")
    site.pages |= {"/": html("Front"), "/a": html("A")}
    job = stack.run("crawl", url=site.url)
    assert causes(job, site) == {"/map.xml": "http_404"}
    site.reply("/map.xml", body=urlset(f"{site.url}/a"), content_type="text/xml")
    stack.http.post(f"/v1/jobs/{job['id']}/resume", json={"retry_failed": True}).raise_for_status()
    job = stack.finish(job["id"])
    assert (job["counts"], len(job["results"])) == ({"ok": 2, "failed": 0, "skipped": 0, "queued": 0}, 2)


def test_a_job_that_robots_txt_failed_can_be_resumed(stack, site):
    site.reply("/robots.txt", body="User-agent: *\nDisallow: /", content_type="text/plain")
    job_id = stack.run("crawl", url=site.url)["id"]
    stack.http.post(f"/v1/jobs/{job_id}/resume").raise_for_status()
    job = stack.finish(job_id)
    assert [(result["seq"], result["error"]["code"]) for result in job["results"]] == [(2, "robots_disallowed")]
    assert job["counts"] == {"ok": 0, "failed": 0, "skipped": 1, "queued": 0}


def test_a_passing_fault_does_not_hide_an_undeclared_sitemap(embedded, site):
    async def flaky(_):
        first = [hit.path for hit in site.hits].count("/sitemap.xml") == 1
        return web.Response(status=503) if first else urlset(f"{site.url}/a")

    site.pages |= {"/": html("Front"), "/a": html("A"), "/sitemap.xml": flaky}
    assert paths(embedded.run("crawl", url=site.url), site) == ["/", "/a"]


def changes(job, site):
    return {result["url"].removeprefix(site.url): result["change"] for result in job["results"]}


def test_a_recrawl_finds_pages_that_were_known_under_other_rules(embedded, site):
    site.pages |= {"/": html("Front", "/a/"), "/a/": html("A")}
    first = embedded.run("crawl", url=site.url)
    again = embedded.run("crawl", url=site.url, since=first["id"], fold_similar=True)
    assert changes(again, site) == {"/": "same", "/a/": "same"}


def test_a_304_from_where_a_page_has_moved_does_not_make_it_the_same(embedded, site):
    async def dated(request):
        if "If-Modified-Since" in request.headers:
            return web.Response(status=304)
        headers = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
        return web.Response(text=html(request.path), content_type="text/html", headers=headers)

    site.pages |= {"/": html("Front", "/old"), "/old": dated, "/other": dated}
    first = embedded.run("crawl", url=site.url)
    site.redirect("/old", "/other")
    expected = {"/": "same", "/old": "removed", "/other": "new"}
    assert changes(embedded.run("crawl", url=site.url, since=first["id"]), site) == expected


def test_a_recrawl_goes_on_after_its_earlier_crawl_is_deleted(stack, site):
    site["/"] = html("Front")
    first = stack.run("crawl", url=site.url)["id"]
    site["/"] = lambda _: asyncio.sleep(60)
    second = stack.submit("crawl", url=site.url, since=first)
    assert stack.http.delete(f"/v1/jobs/{first}").json()["code"] == "job_in_use"
    with stack.db.transaction() as conn:
        purge.expire(conn, days=0)
        assert not jobs.find(conn, first).gone
        conn.rollback()  # Other tests share this stack.
    stack.http.post(f"/v1/jobs/{second}/cancel")
    assert stack.http.delete(f"/v1/jobs/{first}").status_code == 204
    site["/"] = html("Front")
    stack.http.post(f"/v1/jobs/{second}/resume").raise_for_status()
    assert changes(stack.finish(second), site) == {"/": "same"}


def test_a_secret_leaves_the_database_files_when_its_job_ends(embedded, site):
    site.fan(20)
    secret = f"secret-{time.time_ns()}"
    assert embedded.run("crawl", url=site.url, headers={"Authorization": secret})["status"] == "completed"
    # In another process: closing a database's file drops the locks that this one has on it.
    search = ["grep", "-rqa", secret, str(embedded.folder / "data")]
    until(lambda: subprocess.run(search, check=False).returncode == 1)


def test_settings_name_a_malformed_url_or_file(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "other.env").write_text("A=1", "utf-16")
    with pytest.raises(Invalid, match=r"other\.env is not UTF-8"):
        load(Settings, tmp_path / "other.env")
    monkeypatch.setenv("LONGLINE_BROKER_URL", "redis://user:pass/word@host")
    with pytest.raises(Invalid, match="LONGLINE_BROKER_URL: its host or port is malformed"):
        load(Settings)


def test_a_sitemap_full_of_unclosed_sections_is_read_at_once():
    entry = "<url><loc><![CDATA[https://a.test/?a=1&b=2]]></loc></url>"
    for encoding in ("utf-8", "utf-16"):
        body = f"<urlset>{entry}{'<![CDATA[<?xml ' * 200_000}".encode(encoding)
        assert sitemaps.read(Document("https://a.test/sitemap.xml", body)) == (["https://a.test/?a=1&b=2"], [])


def test_a_cached_page_keeps_what_its_headers_tell_crawlers(embedded, site):
    site["/"] = html("Front", "/hidden")
    site.reply("/hidden", body=html("Hidden", "/"), X_Robots_Tag="noindex")
    for _ in range(2):
        job = embedded.run("crawl", url=site.url, max_age=600)
        assert [result["error"]["code"] for result in job["results"] if result["error"]] == ["not_content"]
    assert site.fetched.count("/hidden") == 1
