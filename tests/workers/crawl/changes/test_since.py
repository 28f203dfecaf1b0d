"""What `since` says of each page."""

import itertools
import random
import time

from aiohttp import web

from models.requests import CrawlRequest
from models.store import ending, jobs
from models.store.callers.keys import Caller
from tests.support.jobs import Receiver, sql
from tests.support.servers import until
from tests.support.site import html
from tests.workers.crawl.changes.support import applied, changes, chunks


def again(stack, site, earlier, **options):
    return stack.run("crawl", url=site.url, since=earlier["id"], **options)


def delete(stack, *unwanted):
    for job in unwanted:
        stack.http.delete(f"/v1/jobs/{job['id']}").raise_for_status()
    for job in unwanted:
        until(lambda job=job: not sql(stack.db, "SELECT id FROM jobs WHERE id = :id", id=job["id"]))


def test_a_page_keeps_its_last_good_version_through_failures_bounds_and_deletions(stack, site):
    site.fan(3)
    site.pages |= {"/p0": html("Hub", "/behind"), "/behind": html("Behind")}
    first = stack.run("crawl", url=site.url)
    good = dict(site.pages)
    site.reply("/p0", 400)
    site.reply("/p1", 400)
    failing = again(stack, site, first)
    assert changes(failing, site) == {"/": "same", "/p0": None, "/p1": None, "/p2": "same", "/behind": "same"}
    bounded = again(stack, site, failing, max_pages=1)
    shallow = again(stack, site, bounded, max_depth=0)
    assert shallow["summary"]["changes"] == {"new": 0, "changed": 0, "same": 1, "removed": 0}
    delete(stack, first, failing, bounded)

    site.pages = good | {"/p2": html("/p2", "/", text="Edited.")}
    del site.pages["/p1"]
    last = again(stack, site, shallow)
    assert changes(last, site) == {"/": "same", "/p0": "same", "/p1": "removed", "/p2": "changed", "/behind": "same"}
    assert last["summary"]["changes"] == {"new": 0, "changed": 1, "same": 3, "removed": 1}
    delete(stack, shallow, last)
    assert not sql(stack.db, "SELECT id FROM versions WHERE url LIKE :site", site=f"{site.url}/%")


def test_failed_pages_are_retried_after_the_earlier_job_is_deleted(embedded, site):
    site.fan(1)
    first = embedded.run("crawl", url=site.url)
    site.reply("/p0", 400)
    second = again(embedded, site, first)
    delete(embedded, first)
    site["/p0"] = html("Renamed", "/")
    embedded.http.post(f"/v1/jobs/{second['id']}/resume", json={"only_failed": True}).raise_for_status()
    assert changes(embedded.finish(second["id"]), site) == {"/": "same", "/p0": "changed"}
    again(embedded, site, second)
    assert embedded.http.post(f"/v1/jobs/{second['id']}/resume").json()["code"] == "job_superseded"
    assert [result["title"] for result in embedded.results(second["id"], url_contains="/p0")] == ["Renamed"]


def test_a_job_that_never_started_hands_on_its_earlier_jobs_pages(embedded, site):
    site.fan(2)
    first = embedded.run("crawl", url=site.url)
    with embedded.db.transaction() as conn:
        unstarted, _ = jobs.create(conn, CrawlRequest(url=site.url, since=first["id"]), Caller(), "idle")
        ending.cancel(conn, unstarted.id)
    delete(embedded, first)
    assert set(changes(again(embedded, site, {"id": unstarted.id}), site).values()) == {"same"}


def test_a_move_a_title_and_a_cached_page_are_changes_and_a_token_is_not(embedded, site):
    tokens = itertools.count(1_798_000_000)

    async def noisy(_):
        return html("Noisy").replace("</p>", f' <a href="/file?ts={next(tokens)}">Download</a></p>')

    site.pages |= {"/": html("Front", "/old", "/titled", "/noisy"), "/old": html("Moving"), "/noisy": noisy}
    site.pages |= {"/titled": "<title>One</title><p>Text.", "/file": html("File")}
    first = embedded.run("crawl", url=site.url, max_age=600)
    site.pages |= {"/new": site.pages["/old"], "/titled": "<title>Two</title><p>Text."}
    site.reply("/old", 301, location="/new")
    second = again(embedded, site, first, max_age=600, changes_only=True)
    assert changes(second, site) == {"/old": "removed", "/new": "new", "/titled": "changed"}
    assert [result["moved_to"] for result in second["results"] if result["error"]] == [f"{site.url}/new"]


def test_keep_selectors_narrow_what_is_watched(embedded, site):
    options = {"urls": [site.url], "keep_selectors": ["#price"], "formats": ["markdown", "raw_html"], "since": "last"}
    found = []
    for visitors, price in ((1, 5), (2, 5), (3, 6)):
        site["/"] = f"<title>Shop</title><p>{visitors} visitors</p><p id=price>It costs {price}.</p>"
        (result,) = embedded.run("scrape", **options)["results"]
        found.append(result["change"])
        assert f"{visitors} visitors" in result["raw_html"]
    assert found == ["new", "same", "changed"] and "It costs [-5-]{+6+}." in result["word_diff"]


def test_a_burst_of_404s_in_one_section_removes_nothing(embedded, site):
    site.fan(30)
    first, asked = embedded.run("crawl", url=site.url), []

    async def flaky(request):
        asked.append(request.path)
        return web.Response(status=404) if asked.count(request.path) == 1 else html(request.path, "/")

    site.pages |= {f"/p{number}": flaky for number in range(10, 25)}
    assert again(embedded, site, first)["summary"]["changes"] == {"new": 0, "changed": 0, "same": 31, "removed": 0}


def test_a_page_that_becomes_a_copy_is_removed_unless_that_passes(embedded, site):
    site.fan(2)
    site["/p0"] = long = html("Long", text="A sentence that is long enough to be no notice. " * 60)
    first, own = embedded.run("crawl", url=site.url, concurrency=1), site.pages["/p1"]
    replies = iter([long])

    async def passing(_):
        return next(replies, own)

    site["/p1"] = passing
    second = again(embedded, site, first, concurrency=1)
    assert set(changes(second, site).values()) == {"same"}
    site["/p1"] = long
    third = again(embedded, site, second, concurrency=1, changes_only=True)
    assert changes(third, site) == {"/p1": "removed"} and third["results"][0]["error"]["code"] == "duplicate"


def test_a_site_whose_start_page_is_gone_loses_nothing(embedded, site):
    site.fan(2)
    first, pages = embedded.run("crawl", url=site.url), site.pages
    site.pages = {}
    down = again(embedded, site, first)
    assert (down["status"], down["summary"]["changes"]["removed"]) == ("failed", 0)
    site.pages = pages
    assert set(changes(again(embedded, site, down), site).values()) == {"same"}


def test_an_unlinked_page_is_removed_only_on_good_evidence(embedded, site):
    sitemap = f"<urlset><url><loc>{site.url}/listed</loc></url></urlset>"
    site.pages |= {"/": html("Front", "/linked"), "/linked": html("Linked"), "/listed": html("Listed")}
    site.reply("/sitemap.xml", body=sitemap, content_type="application/xml")
    site.reply("/robots.txt", body=f"Sitemap: {site.url}/sitemap.xml", content_type="text/plain")
    job = embedded.run("crawl", url=site.url)

    def removed():
        nonlocal job
        job = again(embedded, site, job)
        return {
            r["url"].removeprefix(site.url): r["error"]["code"] for r in job["results"] if r.get("change") == "removed"
        }

    site["/"] = html("Front")
    assert removed() == {"/linked": "not_linked"}
    site.reply("/sitemap.xml", 403)
    assert removed() == removed() == {}
    site.reply("/sitemap.xml", body=sitemap, content_type="application/xml")
    assert removed() == {}
    del site.pages["/sitemap.xml"], site.pages["/robots.txt"]
    assert removed() == {} and removed() == {"/listed": "not_linked"}


def test_a_page_that_new_rules_keep_out_is_removed_without_a_request(embedded, site):
    site.fan(2)
    first = embedded.run("crawl", url=site.url)
    site.hits.clear()
    assert changes(again(embedded, site, first, exclude=["/p1"]), site)["/p1"] == "removed"
    assert "/p1" not in site.fetched


def test_a_list_of_pages_is_watched(stack, site):
    site.fan(4)
    site.redirect("/alias", "/p3")
    urls = [site.url + path for path in ("/p0", "/p1", "/p2", "/alias")]
    first = stack.run("scrape", urls=urls, since="last", changes_only=True)
    store = applied({}, chunks(stack, first))
    stack.run("scrape", urls=urls, links=False)  # Another request, so not the last.
    site["/p0"] = html("Edited")
    del site.pages["/p1"]
    site.reply("/alias", 400)
    second = stack.run("scrape", urls=urls[::-1], since="last", changes_only=True, timeout=99)
    assert second["summary"]["since"] == first["id"]
    assert changes(second, site) == {"/p0": "changed", "/p1": "removed", "/alias": None}
    site.redirect("/alias", "/p3")
    third = stack.run("scrape", urls=[urls[0], urls[3]], since=second["id"], changes_only=True)
    assert changes(third, site) == {"/p2": "removed"}
    fresh = stack.run("scrape", urls=[urls[0], urls[3]])
    assert applied(store, chunks(stack, second) + chunks(stack, third)) == applied({}, chunks(stack, fresh))
    assert "is a scrape" in stack.http.post("/v1/crawl", json={"url": site.url, "since": third["id"]}).json()["detail"]


def test_the_changed_event_fires_only_when_something_did(embedded, site):
    site["/"] = html("Front")
    embedded.run("crawl", url=site.url)
    for number, expected in enumerate((["job.finished"], ["job.changed", "job.finished"])):
        receiver = Receiver(site, path=f"/hook{number}")
        embedded.run(
            "crawl", url=site.url, since="last", webhook={"url": receiver.url, "events": ["changed", "finished"]}
        )
        until(lambda receiver=receiver: "job.finished" in receiver.types)
        assert receiver.types == expected
        assert receiver.got[-1].event["data"]["summary"]["changes"]["changed"] == number
        site["/"] = html("Edited")


def test_runs_of_a_still_site_store_its_pages_once(stack, site):
    chance = random.Random(1)

    def page(text):
        async def answer(_):
            return html("Page", text=f'{text} <a href="https://e.example/?nonce={time.time_ns()}">Share</a>')

        return answer

    site.fan(5)
    site.pages |= {f"/p{n}": page(" ".join(f"{chance.getrandbits(24):x}" for _ in range(3_000))) for n in range(5)}

    def stored():
        tables = ("results", "versions", "known_pages")
        return sum(sql(stack.db, f"SELECT coalesce(sum(length(body)), 0) FROM {name}")[0][0] for name in tables)

    before, runs = stored(), [stack.run("crawl", url=site.url)]
    one = stored() - before
    for _ in range(5):
        runs.append(again(stack, site, runs[-1]))
    assert stored() - before < 1.1 * one
    delete(stack, *runs[:-1])
    assert stack.results(runs[-1]["id"]) == runs[-1]["results"]
    assert len(stack.results(runs[-1]["id"], url_contains="/p")) == 5
