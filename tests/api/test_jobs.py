"""A job's life: submit, poll, read, cancel, resume, delete. On both stacks."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from tests.support.servers import until
from tests.support.site import Site, html


def slow_crawl(stack, site, pages=400, **request):
    site.fan(pages)
    site.latency = 0.05
    job_id = stack.submit("crawl", url=site.url, concurrency=4, **request)
    until(lambda: stack.job(job_id)["counts"]["ok"] >= 5)
    return job_id


def resume(stack, job_id, **changes):
    return stack.http.post(f"/v1/jobs/{job_id}/resume", json=changes)


def test_submit_gives_a_job_that_is_readable_at_once(stack, site):
    site["/"] = html("Front")
    reply = stack.http.post("/v1/scrape", json={"urls": [site.url]})
    assert reply.status_code == 202
    job = stack.http.get(reply.headers["location"]).json()
    assert (job["id"], job["kind"], job["request"]["urls"]) == (reply.json()["id"], "scrape", [f"{site.url}/"])
    assert job["id"] in [listed["id"] for listed in stack.http.get("/v1/jobs?kind=scrape").json()["jobs"]]


def test_wait_gives_the_results_with_the_job(stack, site):
    site["/"] = html("Front")
    reply = stack.http.post("/v1/scrape?wait=60", json={"urls": [site.url, f"{site.url}/missing"]})
    job = reply.json()
    assert (reply.status_code, job["status"], job["done"]) == (200, "completed", True)
    assert sorted((result["outcome"], result["status_code"]) for result in job["results"]) == [
        ("failed", 404),
        ("ok", 200),
    ]


@pytest.mark.parametrize("label", ["application/x-www-form-urlencoded", "text/plain;charset=UTF-8", None])
def test_json_is_read_whatever_its_content_type(embedded, site, label):
    def send(method, path, body):
        headers = {"Content-Type": label} if label else {}
        return embedded.http.request(method, path, content=json.dumps(body), headers=headers).raise_for_status()

    new = {"kind": "crawl", "cron": "@yearly", "request": {"url": site.url}}
    path = send("POST", "/v1/schedules", new).headers["location"]
    assert send("PATCH", path, {"paused": True}).json()["paused"]
    embedded.http.delete(path)


def test_an_idempotency_key_gives_the_first_job_again(stack, site):
    def submit(url):
        return stack.http.post("/v1/map", json={"url": url}, headers={"Idempotency-Key": site.url}).json()

    assert submit(site.url)["id"] == submit(site.url)["id"]
    assert submit(f"{site.url}/other")["code"] == "idempotency_conflict"


def test_a_cursor_sees_each_result_once_while_they_grow(stack, site):
    job_id = slow_crawl(stack, site, 100)
    seen, page = [], {"next": 0, "done": False}
    while not page["done"]:
        page = stack.http.get(
            f"/v1/jobs/{job_id}/results", params={"after": page["next"], "limit": 7, "wait": 5}
        ).json()
        seen += [result["url"] for result in page["results"]]
    assert sorted(seen) == sorted(site.url + path for path in site.pages)


def test_max_chars_cuts_on_reading_and_offset_reads_on(stack, site):
    site["/"] = html("Long", text="word " * 300)
    job = stack.run("scrape", urls=[site.url])
    pieces, part = [], {"next_offset": 0, "truncated": True}
    while part["truncated"]:
        [part] = stack.results(job["id"], max_chars=400, offset=part["next_offset"])
        pieces.append(part["markdown"])
    assert (len(pieces), "".join(pieces)) == (4, job["results"][0]["markdown"])


def test_cancel_stops_the_requests_and_keeps_what_was_saved(stack, site):
    job_id = slow_crawl(stack, site)
    cancelled = stack.http.post(f"/v1/jobs/{job_id}/cancel").json()
    time.sleep(2)
    hits = len(site.hits)
    time.sleep(0.5)
    assert len(site.hits) == hits
    assert stack.http.post(f"/v1/jobs/{job_id}/cancel").json() == cancelled
    assert (cancelled["status"], len(stack.results(job_id))) == ("cancelled", cancelled["counts"]["ok"])

    site.latency, saved = 0, {result["url"].removeprefix(site.url) for result in stack.results(job_id)}
    assert resume(stack, job_id).status_code == 202
    assert stack.finish(job_id)["counts"] == {"ok": 401, "failed": 0, "skipped": 0, "queued": 0}
    assert not saved & {hit.path for hit in site.hits[hits:]}


def test_a_long_back_off_is_shown_capped_and_can_be_cancelled(stack, site):
    site.reply("/", 429, retry_after="99999999")
    job_id = stack.submit("scrape", urls=[site.url])
    waiting = until(lambda: stack.job(job_id)["summary"].get("waiting"))
    assert waiting["host"] == site.url.removeprefix("http://")
    assert waiting["until"] < time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() + 200))
    assert stack.http.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    assert site.fetched == ["/"]


def test_a_closed_host_does_not_hold_up_the_others(stack, site):
    with Site() as closed:
        closed.fallback = lambda _: asyncio.sleep(0, web.Response(status=429, headers={"Retry-After": "100"}))
        site.fan(60)
        job_id = stack.submit(
            "scrape", urls=[f"{closed.url}/{n}" for n in range(60)] + [site.url + p for p in site.pages]
        )
        until(lambda: stack.job(job_id)["counts"]["ok"] == 61)
        assert len(closed.fetched) <= 8
        stack.http.post(f"/v1/jobs/{job_id}/cancel")


def test_a_scrape_does_not_wait_for_crawls_that_fill_its_host(stack, site):
    site.fan(900)
    site.latency = 0.5
    crawls = [stack.submit("crawl", url=site.url, concurrency=32) for _ in range(3)]
    until(lambda: site.busy >= 28)
    assert stack.run("scrape", urls=[f"{site.url}/p1"])["status"] == "completed"
    assert {stack.job(job_id)["status"] for job_id in crawls} == {"running"}
    for job_id in crawls:
        stack.http.post(f"/v1/jobs/{job_id}/cancel")


def test_a_slow_page_does_not_stop_the_others(stack, site):
    site.fan(200)
    site["/p0"] = lambda _: asyncio.sleep(100)
    job_id = stack.submit("crawl", url=site.url, concurrency=2, page_timeout=100)
    assert until(lambda: stack.job(job_id)["counts"]["ok"] == 200)
    stack.http.post(f"/v1/jobs/{job_id}/cancel")


def test_more_jobs_than_slots_all_finish_and_let_a_scrape_pass(stack, site):
    site.fan(12)
    front, scraped = site.pages["/"], []

    async def held_back(_):
        while not scraped:
            await asyncio.sleep(0.05)
        return front

    site["/"] = held_back
    crawls = [stack.submit("crawl", url=site.url, page_timeout=120) for _ in range(90)]
    with Site() as other:
        other["/"] = html("Other")
        scraped.append(stack.run("scrape", urls=[other.url])["status"])
    assert scraped == ["completed"]
    assert {stack.finish(job_id)["counts"]["ok"] for job_id in crawls} == {13}


def test_pollers_that_ask_together_never_get_an_old_answer(stack, site):
    job_id = slow_crawl(stack, site)
    with ThreadPoolExecutor(8) as pool:
        polls = pool.map(stack.job, [job_id] * 200)
        assert stack.http.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"
        assert stack.job(job_id)["status"] == "cancelled"
        assert {job["id"] for job in polls} == {job_id}


def test_delete_removes_a_running_job(stack, site):
    job_id = slow_crawl(stack, site)
    assert stack.http.delete(f"/v1/jobs/{job_id}").status_code == 204
    assert stack.http.get(f"/v1/jobs/{job_id}/results").json()["code"] == "job_not_found"


def test_resume_with_a_larger_budget_fetches_nothing_twice(stack, site):
    site.fan(40)
    job_id = stack.run("crawl", url=site.url, max_pages=10)["id"]
    assert resume(stack, job_id).json()["code"] == "budget_spent"
    resume(stack, job_id, max_pages=100)
    job = stack.finish(job_id)
    assert (job["status"], job["stop_reason"], job["request"]["max_pages"]) == ("completed", None, 100)
    assert job["summary"]["paused_seconds"] > 0
    assert sorted(site.fetched) == sorted(site.pages)
    assert resume(stack, job_id).json()["code"] == "nothing_to_resume"


def test_resume_can_retry_just_the_failed_pages(stack, site):
    site.fan(20)
    mended = site.pages.pop("/p1")
    job = stack.run("crawl", url=site.url, max_pages=6, concurrency=1)
    assert job["counts"] == {"ok": 5, "failed": 1, "skipped": 0, "queued": 15}
    site["/p1"] = mended
    resume(stack, job["id"], only_failed=True, max_pages=100)
    again = stack.finish(job["id"])
    assert (again["status"], again["counts"]) == ("partial", {"ok": 6, "failed": 0, "skipped": 0, "queued": 15})
    assert (again["results"][-1]["seq"], again["results"][-1]["title"]) == (7, "/p1")


def test_secrets_are_masked_then_erased_and_a_resume_asks_for_them(stack, site):
    site.fan(3)
    job = stack.run("crawl", url=site.url, max_pages=1, headers={"X-Token": "hunter2"}, cookies={"id": "hunter3"})
    assert job["request"]["headers"] == {site.url: {"X-Token": "***"}}
    with stack.db.connect() as conn:
        assert "hunter" not in str(conn.exec_driver_sql("SELECT * FROM jobs").all()) + stack.log
    assert resume(stack, job["id"], max_pages=9).json()["code"] == "secrets_erased"
    resume(stack, job["id"], max_pages=9, headers={"X-Token": "new"}, cookies={})
    assert stack.finish(job["id"])["counts"]["ok"] == 4
    assert [hit.headers["X-Token"] for hit in site.page_hits] == ["hunter2", "new", "new", "new"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (["127.0.0.1"], "The body must be a JSON object"),
        ({"url": "ftp://example.org"}, "url: 'ftp://example.org' is not an http"),
        ({"url": "https://me:pw@example.org"}, "'https://***@example.org' holds credentials"),
        ({"url": "127.0.0.1", "maxPages": 3}, "maxPages: no such option"),
        ({"url": "127.0.0.1", "max_pages": 0}, "max_pages"),
        ({"url": "127.0.0.1", "exclude": ["re:(?<=a)b"]}, "exclude.0"),
        ({"url": "127.0.0.1", "keep_selectors": ["a["]}, "not a CSS selector"),
        ({"url": "127.0.0.1", "headers": {"X": "a\r\nY: b"}}, "headers.X"),
        ({"url": "127.0.0.1/" + "a" * 9000}, "at most 8,192 characters"),
    ],
)
def test_a_bad_request_is_refused_by_name(embedded, body, named):
    reply = embedded.http.post("/v1/crawl", json=body)
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")
    assert named in reply.json()["detail"]


@pytest.mark.parametrize(
    ("content", "status"),
    [(b"{", 422), (b"[" * 200_000, 422), (b'{"urls": ["\\ud800"]}', 422), (b" " * (33 << 20), 413)],
    ids=["broken", "nested", "surrogate", "huge"],
)
def test_a_bad_body_gets_a_problem_document(embedded, content, status):
    reply = embedded.http.post("/v1/scrape", content=iter([content]))
    assert (reply.status_code, reply.json()["kind"]) == (status, "validation")


def test_the_status_of_a_huge_scrape_stays_small(embedded, site):
    site.reply("/robots.txt", 503, retry_after="100")
    urls = [f"{site.url}/{number}" for number in range(100_001)]
    assert "100000" in embedded.http.post("/v1/scrape", json={"urls": urls}).json()["detail"]
    reply = embedded.http.post("/v1/scrape", json={"urls": urls[:20_000]})
    assert (reply.json()["counts"]["queued"], len(reply.content) < 10_000) == (20_000, True)
    embedded.http.delete(reply.headers["location"])
