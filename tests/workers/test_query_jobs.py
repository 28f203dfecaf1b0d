"""Search and research as ordinary jobs, on both stacks."""

import asyncio

from aiohttp import web

from tests.doubles import Item
from tests.support.jobs import sql
from tests.support.servers import until
from tests.support.site import html
from tests.workers.test_faults import expire_leases


def test_a_search_reads_its_top_hits_and_the_guard_holds_for_them(stack, site, outside):
    site["/tides"] = html("Tides")
    outside.give([Item(f"{site.url}/tides", "Tides", "Daily"), Item("http://127.0.0.2/", "Inside", "Secret")])
    job = stack.run("search", query="tides", extract_count=2)
    first, second = job["results"]
    assert (job["status"], first["rank"], first["seq"]) == ("completed", 1, 1)
    assert "a sentence of its own" in first["markdown"]
    assert second["extract_error"]["code"] == "blocked_address"


def test_code_and_docs_need_no_key(stack, outside):
    assert stack.run("code", query="next_tide")["status"] == "completed"
    assert stack.run("docs", query="next tide", library="tide")["status"] == "completed"


def test_an_outage_is_an_error_and_the_job_can_be_resumed(stack, outside):
    outside["duckduckgo"].fail("rate_limit")
    job = stack.run("search", query="tides", backends=["duckduckgo"])
    assert (job["status"], job["error"]["kind"]) == ("failed", "upstream")
    assert stack.run("search", query="tides", backends=["duckduckgo", "keenable"])["status"] == "partial"
    outside.reset()
    assert stack.http.post(f"/v1/jobs/{job['id']}/resume").status_code == 202
    assert stack.finish(job["id"])["status"] == "completed"


def test_a_missing_key_or_an_impossible_mix_is_refused_at_submit(embedded):
    refusal = embedded.http.post("/v1/search", json={"query": "tides", "backends": ["brave"]}).json()
    assert (refusal["kind"], "BRAVE_API_KEY" in refusal["detail"]) == ("precondition", True)
    refusal = embedded.http.post("/v1/scrape", json={"urls": ["127.0.0.1"], "via": "kagi", "images": False}).json()
    assert (refusal["kind"], "`images`" in refusal["detail"]) == ("validation", True)


def test_kagi_can_run_a_scrape(new_stack, outside):
    stack = new_stack(workers=1, KAGI_API_KEY=outside.keys["KAGI_API_KEY"])
    urls = [f"https://example.org/{number}" for number in range(12)]
    outside.give([Item(url, "Title", "Snippet") for url in urls])
    job = stack.run("scrape", urls=urls, via="kagi")
    assert sorted(result["url"] for result in job["results"] if result["markdown"]) == sorted(urls)
    assert len(outside["kagi"].calls) < 12


def test_research_ranks_what_it_finds_by_following_links(stack, site):
    site["/"] = html("Front", "/tide-tables", "/cakes")
    site["/tide-tables"] = html("Tide tables", text="The tide tables give the times of high tide for each port. " * 5)
    site["/cakes"] = html("Cakes")
    job = stack.run("research", query="tide tables", seeds=[site.url], scorer="words")
    assert (job["results"][0]["title"], job["results"][0]["rank"]) == ("Tide tables", 1)


def test_research_that_is_cancelled_keeps_the_pages_that_it_read(stack, site):
    site.pages |= {"/cakes": html("Cakes"), "/tides": html("Tides", "/tides-more", text="Tides rise and fall. " * 9)}
    site["/tides-more"] = lambda _: asyncio.sleep(100)
    job_id = stack.submit("research", query="tides", seeds=[f"{site.url}/cakes", f"{site.url}/tides"], scorer="words")
    drafts = "SELECT count(*) FROM results WHERE job_id = :job"  # Each page has one when read, and one when scored.
    until(lambda: "/tides-more" in site.fetched and sql(stack.db, drafts, job=job_id)[0][0] == 4)
    assert stack.results(job_id) == []
    assert stack.http.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    assert [(result["rank"], result["title"]) for result in stack.results(job_id)] == [(1, "Tides"), (2, "Cakes")]
    until(lambda: not site.busy, 20)


def test_the_pages_of_a_query_job_are_tried_three_times(embedded, site):
    replies = iter([web.Response(status=500), asyncio.sleep(60), html("Tides")])

    async def page(_):
        reply = next(replies)
        return await reply if asyncio.iscoroutine(reply) else reply

    site["/"] = page
    job = embedded.run("research", query="tides", seeds=[site.url], scorer="words", page_timeout=1)
    assert [result["title"] for result in job["results"]] == ["Tides"]


def test_research_starts_again_when_its_worker_dies(new_stack, site):
    stack = new_stack(workers=1)
    site["/"] = lambda _: asyncio.sleep(100)
    job_id = stack.submit("research", query="tides", seeds=[site.url], scorer="words")
    until(lambda: site.fetched)
    stack.workers[0].kill()
    stack.workers[0].wait()
    site["/"] = html("Tides")
    expire_leases(stack)
    stack.revive()
    assert [result["title"] for result in stack.finish(job_id)["results"]] == ["Tides"]
