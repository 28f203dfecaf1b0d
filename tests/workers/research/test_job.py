"""The loop: order, bounds, failures and the shape of what comes back."""

import asyncio

import pytest

from models.requests.research import ResearchRequest
from tests.doubles import Item
from tests.workers.research.pages import page, paths
from workers.document import Document, Page
from workers.query import QueryJob
from workers.research import run_research

ANSWER = "The tide tables give high water at the harbour for each day."


@pytest.fixture
def harbour(site):
    site["/"] = page("Harbour", cakes="Cakes", boats="Boats and the tide", sea="Tide tables")
    site["/cakes"] = page("Cakes")
    site["/boats"] = page("Boats")
    site["/sea"] = page("Sea", today="Tide tables for today")
    site["/today"] = page("Tide tables", ANSWER)
    return site


async def never(_):
    await asyncio.Event().wait()


def test_sources_come_ranked_with_excerpt_and_full_text(research, harbour):
    job = research(depth=2, threshold=0)
    best, results = job["results"][0], job["results"]
    assert (job["status"], job["stop_reason"]) == ("completed", None)
    assert (best["url"], best["depth"], best["excerpt"]) == (f"{harbour.url}/today", 2, ANSWER)
    assert best["markdown"].startswith("# Tide tables")
    assert [result["rank"] for result in results] == [1, 2, 3, 4, 5]
    assert [result["score"] for result in results] == sorted((result["score"] for result in results), reverse=True)
    expected = {"scorer": "words", "deepest_depth": 2, "candidates_left": 0, "errors": 0, "input_tokens": 0}
    assert expected.items() <= job["summary"].items()
    assert job["summary"]["seconds"] > job["summary"]["scorer_seconds"] > 0


@pytest.mark.parametrize(
    ("order", "fetched"), [("best", ["/", "/sea", "/today", "/boats"]), ("breadth", ["/", "/sea", "/boats", "/cakes"])]
)
def test_order(research, harbour, order, fetched):
    job = research(depth=2, threshold=0, batch_size=1, max_pages=4, order=order)
    assert harbour.fetched == fetched
    assert (job["status"], job["stop_reason"], job["summary"]["candidates_left"]) == ("partial", "max_pages", 1)


@pytest.mark.parametrize(("depth", "count"), [(0, 1), (1, 4), (2, 5)])
def test_depth_ends_a_job_as_completed(research, harbour, depth, count):
    job = research(depth=depth, threshold=0, max_pages=count)
    assert (job["status"], len(harbour.fetched), job["summary"]["deepest_depth"]) == ("completed", count, depth)


def test_links_below_the_threshold_are_not_followed(research, harbour):
    research()
    assert sorted(harbour.fetched) == ["/", "/boats", "/sea"]


@pytest.mark.parametrize("label", ["Table of contents", "Inhaltsverzeichnis", "Plan du site", "目次"])
def test_a_site_index_is_read_though_it_shares_no_word(research, site, label):
    site["/"] = page("Harbour", cakes="Cakes", all=label)
    site["/all"] = page("Everything", today="Tide tables")
    site["/today"] = page("Tide tables", ANSWER)
    assert paths(research(depth=2))[0] == "/today"
    assert site.fetched == ["/", "/all", "/today"]


def test_a_site_index_is_read_before_the_budget_goes_on_guesses(research, site):
    site["/"] = page("Harbour", all="Index", **{f"guess{n}": f"Tables for diners {n}" for n in range(2)})
    site["/all"] = page("Everything", **{f"tide{n}": "Tide tables" for n in range(3)})
    research(depth=2, batch_size=3, max_pages=5)
    assert sorted(site.fetched) == ["/", "/all", "/tide0", "/tide1", "/tide2"]


@pytest.fixture
def blog(site):
    """Thirty pages of posts, of which the third has the answer."""
    for number in range(1, 31):
        links = {f"page/{number + 1}": "Ältere Beiträge", f"post{number}": "Tide tables" if number == 3 else "Cakes"}
        site[f"/page/{number}" if number > 1 else "/"] = page(f"Blog {number}", ANSWER * (number == 3), **links)
    site["/post3"] = page("Spring", ANSWER)
    return site


def test_older_posts_are_paged_through_with_a_part_of_the_budget(research, blog):
    found = paths(research(depth=50, max_pages=12))
    assert found[:2] == ["/post3", "/page/3"]
    assert [path for path in blog.fetched if "/page/" in path] == [f"/page/{number}" for number in range(2, 7)]


def test_a_pages_own_history_and_tools_do_not_share_its_score(research, site):
    tools = {"w?title=Tide_tables&oldid=7": "Tide tables as of today", "wiki/Backlinks/Tide_tables": "What links here"}
    site["/wiki/Tide_tables"] = page("Tide tables", ANSWER, **tools, **{"wiki/Neaps": "The neap tide"})
    research(seeds=[f"{site.url}/wiki/Tide_tables"], max_pages=2)
    assert site.fetched[1:] == ["/wiki/Neaps"]


def test_a_wikis_special_pages_give_way_to_its_articles(research, site):
    site["/"] = page("Harbour", **{"wiki/Special:TideTables": "Tide tables", "wiki/Neaps": "The neap tide"})
    research(max_pages=2)
    assert site.fetched[1:] == ["/wiki/Neaps"]


def test_a_section_called_contents_is_no_site_index(research, site):
    site["/"] = page("Harbour", **{"cakes#contents": "Contents", "sea": "Tide tables"})
    research(depth=2)
    assert site.fetched == ["/", "/sea"]


def test_a_list_of_links_outweighs_a_mention_in_passing(research, site):
    site["/prose"] = page("Diary", 'We walked along the shore for most of the day. <a href="/a">Tide tables</a>.')
    site["/list"] = page("Links", "Tide tables.", b="Tide tables", c="Cakes, buns and other things from the bakery")
    research(seeds=[f"{site.url}/prose", f"{site.url}/list"], max_pages=3)
    assert site.fetched[2:] == ["/b"]


@pytest.mark.parametrize("style", [{}, {"links": False}, {"formats": ["text"]}])
def test_the_words_around_a_link_count(research, site, style):
    site["/"] = page(
        "Harbour", 'We bake daily. See <a href="/a">this</a>. For tide tables, look <a href="/b">here</a>.'
    )
    site["/b"] = page("Tide tables", ANSWER)
    research(max_pages=2, **style)
    assert site.fetched == ["/", "/b"]


async def test_a_pdf_is_not_parsed_again_in_the_workers_own_process():
    async def read(url):
        unparsable = Document(url, b"%PDF-1.7", content_type="application/pdf")
        return unparsable, Page("Tides", formats={"markdown": ANSWER})

    request = ResearchRequest(query="tides", seeds=["http://127.0.0.1/tides.pdf"], scorer="words", links=False)
    output = await run_research(request, QueryJob(None, None, read, None, deadline=1e10))
    assert output.results[0]["excerpt"] == ANSWER


def test_a_batch_is_fetched_at_once(research, site):
    barrier = asyncio.Barrier(3)

    async def together(request):
        await barrier.wait()
        return page(request.path)

    site["/"] = page("Harbour", **{f"p{n}": "Tide" for n in range(6)})
    site.pages |= {f"/p{n}": together for n in range(6)}
    assert research(batch_size=3)["counts"]["ok"] == 7
    assert site.peak == 3


def test_failures_spend_the_budget_and_spare_their_batch(research, harbour):
    del harbour.pages["/boats"]
    harbour.reply("/robots.txt", body="User-agent: *\nDisallow: /cakes", content_type="text/plain")
    job = research(depth=2, threshold=0, max_pages=4)
    outcomes = [(result["outcome"], result["status_code"]) for result in job["results"]]
    assert outcomes == [("ok", 200), ("ok", 200), ("failed", 404), ("skipped", None)]
    assert job["results"][-1]["error"]["code"] == "robots_disallowed"
    assert (job["stop_reason"], job["summary"]["errors"]) == ("max_pages", 2)


def test_with_credentials_no_link_that_signs_out_or_deletes_is_followed(research, site):
    site["/"] = page("Harbour", logout="Tide tables", x7="Abmelden", sea="Tide tables")
    site["/sea"] = page("Sea", ANSWER)
    job = research(threshold=0, headers={"Authorization": "Bearer token"})
    assert site.fetched == ["/", "/sea"]
    assert [result["error"]["code"] for result in job["results"][2:]] == ["unsafe_link"] * 2


def test_no_readable_page_fails_with_the_cause(research):
    job = research()
    assert job["status"] == "failed"
    assert "404" in job["error"]["message"]


def test_each_page_is_a_source_once(research, site):
    links = dict.fromkeys(["old", "today", "today#noon", "today?utm_source=x", "index.html", "chart.png"], "Tide")
    site["/"] = site["/index.html"] = page("Harbour", **links)
    site["/today"] = page("Tide tables", ANSWER)
    site.redirect("/old", "/today")
    assert paths(research(seeds=[f"{site.url}/", f"{site.url}/#top"], depth=3)) == ["/today", "/"]
    assert sorted(site.fetched) == ["/", "/index.html", "/old", "/today", "/today"]


def test_the_deadline_keeps_what_was_read(research, harbour):
    research(depth=0)  # A worker's first job also pays for imports.
    harbour["/boats"] = never
    job = research(timeout=6)
    assert (job["status"], job["stop_reason"], job["summary"]["candidates_left"]) == ("partial", "timeout", 1)
    assert sorted(paths(job)) == ["/", "/sea"]


def test_a_deadline_before_any_page_is_a_failure(research, site):
    site["/"] = never
    job = research(timeout=0.5)
    assert (job["status"], job["error"]["code"]) == ("failed", "timeout")


def test_without_seeds_a_search_gives_the_first_pages(research, harbour, doubles):
    doubles["brave"].hits = [Item(f"{harbour.url}/{path}") for path in ("cakes", "sea", "boats")]
    job = research(seeds=[], backends=["brave"], max_pages=4)
    assert doubles["brave"].calls[0].query["q"] == "tide tables"
    assert paths(job)[0] == "/today"
    assert sorted(harbour.fetched) == ["/cakes", "/sea", "/today"]


def test_a_search_with_no_hits_completes_but_an_outage_fails(research, doubles):
    job = research(seeds=[], backends=["brave"])
    assert (job["status"], job["results"]) == ("completed", [])
    doubles["brave"].fail("rate_limit")
    job = research(seeds=[], backends=["brave"])
    assert (job["status"], job["error"]["code"]) == ("failed", "rate_limited")


def test_one_failed_search_provider_makes_the_job_partial(research, harbour, doubles):
    doubles.give([Item(f"{harbour.url}/today")])
    doubles["brave"].fail("rate_limit")
    job = research(seeds=[], backends=["brave", "searxng"])
    assert (job["stop_reason"], paths(job)) == ("provider_failed", ["/today"])


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"query": "  "}, "query"),
        ({"threshold": 2}, "threshold"),
        ({"backends": ["altavista"]}, "altavista"),
        ({"backends": ["brave"], "seeds": ["http://127.0.0.1/"]}, "seeds"),
    ],
)
def test_bad_requests_are_refused_at_submit(service, options, named):
    reply = service.http.post("/v1/research", json={"query": "tides", **options})
    assert reply.status_code == 422
    assert named in reply.json()["detail"]
