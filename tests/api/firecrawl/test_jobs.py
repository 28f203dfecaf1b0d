import hmac
import json

import httpx
import pytest
from aiohttp import web
from firecrawl import Firecrawl
from firecrawl.v2.types import ScrapeOptions, WebhookConfig
from firecrawl.v2.utils.error_handler import BadRequestError, FirecrawlError

from models.store.callers import keys
from tests.api.firecrawl.support import batch, crawl, finished, hold, paths, sitemap
from tests.support.outages import FAULTS
from tests.support.servers import until
from tests.support.site import Site, html


def test_a_crawl_with_its_counts_and_errors(server, sdk, site):
    site["/"] = html("Front", "/a", "/gone", "/private", "/film", "/logo.png", "/moved")
    site["/a"] = html("A")
    site.redirect("/moved", "/")
    site.reply("/film", body=b"\0", content_type="video/mp4")
    site.reply("/robots.txt", body=f"User-agent: *\nDisallow: /private\nSitemap: {site.url}/lost.xml")
    job = sdk.crawl(site.url, poll_interval=0.1, scrape_options=ScrapeOptions(formats=["markdown", "images"]))

    assert (job.status, job.completed, job.total) == ("completed", 3, 3) and job.expires_at
    codes = {page.metadata.source_url.removeprefix(site.url): page.metadata.status_code for page in job.data}
    assert codes == {"/": 200, "/a": 200, "/gone": 404}
    assert (job.data[0].images, job.data[0].raw_html) == ([], None)
    problems = sdk.get_crawl_errors(job.id)
    assert problems.robots_blocked == [f"{site.url}/private"]
    assert [error.url.removeprefix(site.url) for error in problems.errors] == ["/film", "/lost.xml"]


@pytest.mark.parametrize(
    ("start", "options", "expected"),
    [
        ("/docs", {"sitemap": "skip"}, "/docs /docs/a /docs/a?v=2 /docs/deep"),
        ("/docs", {"ignore_query_parameters": True}, "/docs /docs/a /docs/deep /docs/listed"),
        ("/docs", {"sitemap": "only", "max_discovery_depth": 0}, "/docs /docs/listed"),
        ("/docs", {"max_discovery_depth": 0}, "/docs /docs/listed"),
        ("/docs", {"max_discovery_depth": 1, "sitemap": "skip"}, "/docs /docs/a /docs/a?v=2"),
        ("/docs", {"exclude_paths": ["/a$", "listed"], "crawl_entire_domain": True}, "/docs /shop"),
        ("/docs", {"include_paths": ["/a$"]}, "/docs/a /docs/a?v=2"),
        ("/docs", {"include_paths": ["nothing"]}, ""),
        ("/docs", {"limit": 1}, "/docs"),
        ("/old", {"sitemap": "only"}, "/docs/listed /old"),
        ("/gone", {}, "/gone"),
    ],
)
def test_scope(server, sdk, site, start, options, expected):
    site["/docs"], site["/docs/a"] = html("Docs", "/docs/a", "/docs/a?v=2", "/shop"), html("A", "/docs/deep")
    site.pages |= {path: html(path) for path in ("/docs/deep", "/docs/listed", "/shop")}
    site.redirect("/old", "/docs")
    sitemap(site, "/docs/listed")
    job = crawl(server, sdk, site.url + start, **options)
    assert (job.status, paths(site, job.data), job.total) == ("completed", expected.split(), len(job.data))


def test_the_start_path_is_a_string_prefix_and_similar_urls_are_one_page(server, sdk, site):
    links = ["/blog/", "/blog/index.html", "/blog-old", "/blog-old/index.php", "/shop"]
    site.fallback = html("Page", *links)
    assert paths(site, crawl(server, sdk, f"{site.url}/blog", sitemap="skip").data) == ["/blog", "/blog-old"]
    job = crawl(server, sdk, f"{site.url}/blog", sitemap="skip", deduplicate_similar_urls=False)
    assert paths(site, job.data) == sorted(["/blog", *links[:-1]])


def test_external_links_go_one_hop_and_robots_can_be_ignored(server, sdk, site):
    with Site() as other:
        site["/"], other["/one"], other["/two"] = html("Front", f"{other.url}/one"), html("1", "/two"), html("2")
        site.reply("/robots.txt", body="User-agent: *\nDisallow: /")
        assert crawl(server, sdk, site.url).status == "failed"
        job = crawl(server, sdk, site.url, allow_external_links=True, ignore_robots_txt=True)
    assert paths(site, job.data) == ["/", f"{other.url}/one"]


async def test_paging(server, sdk, async_sdk, site):
    site.fan(130)
    job = await async_sdk.crawl(url=site.url, poll_interval=0.2)
    everything = [page.metadata.url for page in job.data]
    assert len(set(everything)) == len(everything) == job.completed == 131
    job_id = server.http.get("/v1/jobs", params={"limit": 1}).json()["jobs"][0]["id"]
    assert len(sdk.get_crawl_status(job_id).data) == 131

    first = server.http.get(f"/v2/crawl/{job_id}", params={"skip": 101, "limit": 15}).json()
    assert first["next"].startswith(f"{server.url}/v2/crawl/{job_id}?")
    last = server.http.get(first["next"]).json()
    assert [page["metadata"]["url"] for page in first["data"] + last["data"]] == everything[101:]
    assert "next" not in last and None not in last.values()


def test_a_running_crawl_is_listed_and_cancelled_by_its_own_key_only(server, sdk, site):
    with server.db.transaction() as conn:
        mine, other = (Firecrawl(api_key=keys.create(conn, name)["key"], api_url=server.url) for name in "ab")
    site["/"] = html("Front", "/slow")
    hold(site, "/slow")
    started = mine.start_crawl(site.url)
    assert started.url == f"{server.url}/v2/crawl/{started.id}"
    job = until(lambda: (job := mine.get_crawl_status(started.id)).completed and job)
    assert (job.status, job.total, len(job.data)) == ("scraping", 2, 1)
    assert [(each.id, each.url) for each in mine.get_active_crawls().crawls] == [(started.id, f"{site.url}/")]

    assert other.get_active_crawls().crawls == []
    for ask in (other.get_crawl_status, other.get_crawl_errors, other.cancel_crawl):
        with pytest.raises(FirecrawlError) as refusal:
            ask(started.id)
        assert refusal.value.status_code == 404
    with pytest.raises(FirecrawlError, match="no job"):
        other.start_batch_scrape([site.url], append_to_id=started.id)

    assert mine.cancel_crawl(started.id)
    job = mine.get_crawl_status(started.id)
    assert (job.status, len(job.data), mine.get_active_crawls().crawls) == ("cancelled", 1, [])
    assert not sdk.cancel_crawl(crawl(server, sdk, site.url, limit=1).id)


async def test_a_batch_over_two_sites(server, async_sdk, site):
    with Site() as other:
        site["/a"], other["/b"] = html("A"), html("B")
        other.reply("/film", body=b"\0", content_type="video/mp4")
        urls = [f"{site.url}/a", f"{site.url}/gone", f"{other.url}/b", f"{other.url}/film"]
        options = ScrapeOptions(headers={"X-Token": "abc"})
        started = await async_sdk.start_batch_scrape([*urls, "http://no such"], options=options)
        job = await finished(server, started.id, async_sdk.get_batch_scrape_status)
    assert started.invalid_urls == ["http://no such"]
    assert (job.status, job.completed) == ("completed", 3)
    assert {page.metadata.source_url for page in job.data} == set(urls[:3])
    assert all(hit.headers["X-Token"] == "abc" for hit in site.page_hits + other.page_hits)
    problems = await async_sdk.get_batch_scrape_errors(started.id)
    assert [error["url"] for error in problems["errors"]] == urls[3:]


def test_invalid_urls_can_stop_a_batch(sdk, site):
    with pytest.raises(BadRequestError, match="'http://no such' is not a URL"):
        sdk.start_batch_scrape([site.url, "http://no such"], ignore_invalid_urls=False)


def test_urls_are_appended_to_a_running_batch_and_to_a_finished_one(stack, site):
    sdk = Firecrawl(api_key="none-needed", api_url=stack.url)
    site.fan(2)
    gate, slow = hold(site, "/slow"), f"{site.url}/slow"
    job_id = sdk.start_batch_scrape([slow, f"{site.url}/gone"], formats=["markdown"]).id
    assert sdk.start_batch_scrape([f"{site.url}/p0", slow], append_to_id=job_id).id == job_id
    gate.set()
    assert finished(stack, job_id, sdk.get_batch_scrape_status).completed == 3

    with pytest.raises(BadRequestError, match="onlyMainContent: must be as in job"):
        sdk.start_batch_scrape([site.url], append_to_id=job_id, only_main_content=False)
    job = batch(stack, sdk, [f"{site.url}/p1"], append_to_id=job_id)
    assert (job.status, job.total, paths(site, job.data)) == ("completed", 4, ["/gone", "/p0", "/p1", "/slow"])
    assert sorted(site.fetched) == paths(site, job.data)


def test_a_cancelled_batch_takes_no_more(sdk, site):
    hold(site, "/")
    job_id = sdk.start_batch_scrape([site.url]).id
    assert sdk.cancel_batch_scrape(job_id)
    with pytest.raises(FirecrawlError, match="cancelled"):
        sdk.start_batch_scrape([f"{site.url}/more"], append_to_id=job_id)


def test_an_idempotency_key_gives_the_first_job_again(server, sdk, site):
    site["/"] = html("Front")
    assert len({sdk.start_batch_scrape([site.url], idempotency_key=site.url).id for _ in range(2)}) == 1
    key = {"x-idempotency-key": f"crawl {site.url}"}
    first, again, other = (
        server.http.post("/v2/crawl", json={"url": site.url, "limit": limit}, headers=key) for limit in (1, 1, 2)
    )
    assert (first.json(), other.status_code) == (again.json(), 409)


@pytest.fixture
def deliveries(site):
    async def receive(request):
        body = await request.read()
        signed = (
            request.headers["X-Firecrawl-Signature"] == f"sha256={hmac.digest(b'hook-secret', body, 'sha256').hex()}"
        )
        got.append(json.loads(body) | {"signed": signed, "token": request.headers.get("X-Token")})
        return web.Response()

    site["/hook"], got = receive, []
    return got


def ended(deliveries):
    return until(lambda: deliveries and deliveries[-1]["type"].endswith(("completed", "failed")) and deliveries)


def test_webhooks_carry_the_same_documents_as_the_status(server, sdk, site, deliveries):
    site["/"] = html("Front", "/gone", "/film", "/logo.png")
    site.reply("/film", body=b"\0", content_type="video/mp4")
    webhook = {"url": f"{site.url}/hook", "headers": {"X-Token": "abc"}, "metadata": {"order": "7"}}
    job_id = sdk.start_crawl(site.url, webhook=webhook, scrape_options={"formats": ["markdown", "images"]}).id

    assert [got["type"] for got in ended(deliveries)] == ["crawl.started", *["crawl.page"] * 3, "crawl.completed"]
    documents = [page for got in deliveries for page in got["data"]]
    assert len(documents) == 2 and documents == server.http.get(f"/v2/crawl/{job_id}").json()["data"]
    assert ["video/mp4" in got["error"] for got in deliveries if not got["success"]] == [True]
    common = {"id": job_id, "signed": True, "token": "abc", "metadata": {"order": "7"}}
    assert all(got.items() >= common.items() for got in deliveries)


@pytest.mark.parametrize("events", [["completed"], ["completed", "failed"]])
def test_a_cancelled_batch_is_no_success_and_sends_only_the_events_asked_for(sdk, site, deliveries, events):
    hold(site, "/")
    webhook = WebhookConfig(url=f"{site.url}/hook", events=events)
    sdk.cancel_batch_scrape(sdk.start_batch_scrape([site.url], webhook=webhook).id)
    assert [(got["type"], got["success"]) for got in ended(deliveries)] == [(f"batch_scrape.{events[-1]}", False)]


def test_a_crawl_that_gives_up_on_its_site_has_failed_and_keeps_its_pages(server, sdk, site, deliveries):
    async def go_down(_):
        shop.stand_in = FAULTS["502"]
        return web.Response(status=502)

    with Site() as shop:
        shop.fan(8)
        shop["/p2"] = go_down
        webhook = {"url": f"{site.url}/hook", "style": "firecrawl"}
        job = server.run("crawl", url=shop.url, concurrency=1, outage_timeout=0.1, webhook=webhook)
    shown = sdk.get_crawl_status(job["id"])
    assert (job["status"], shown.status) == ("partial", "failed") and len(shown.data) == job["counts"]["ok"] > 0
    (last,) = ended(deliveries)
    assert last["type"] == "crawl.failed" and "site_unavailable" in last["error"] and "502" in last["error"]


def test_links_keep_the_scheme_that_a_proxy_names(server, site):
    proxy = httpx.HTTPTransport(local_address="127.0.0.2")  # By default, uvicorn believes only 127.0.0.1.
    headers = {"Authorization": f"Bearer {server.key}", "X-Forwarded-Proto": "https"}
    with httpx.Client(transport=proxy, headers=headers) as client:
        assert client.post(f"{server.url}/v2/crawl", json={"url": site.url}).json()["url"].startswith("https://")


def test_a_webhook_must_pass_the_guard(sdk, site):
    with Site("127.0.0.2") as forbidden, pytest.raises(BadRequestError, match=r"webhook: .*LONGLINE_ALLOW_HOSTS"):
        sdk.start_crawl(site.url, webhook=forbidden.url)
