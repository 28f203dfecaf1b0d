"""A crawl reads each real page once: on sites with copies and traps, and on sites that only look like that."""

import asyncio
import random
from collections import Counter
from urllib.parse import unquote

import pytest

from tests.support import traps
from tests.support.servers import until
from tests.support.site import html
from tests.support.software.base import prose

OTHERS = 20


def saved(job, site):
    return sorted(
        unquote(r["url"].removeprefix(site.url)).partition("?sid=")[0] for r in job["results"] if r["outcome"] == "ok"
    )


def skips(job):
    return Counter(result["error"]["code"] for result in job["results"] if result["outcome"] == "skipped")


def crawl(stack, site, generated, **options):
    site.fallback = generated.handle
    return stack.run("crawl", url=site.url, **options)


def check(job, site, real, others=OTHERS):
    found = saved(job, site)
    assert not set(real) - set(found)
    assert len(found) - len(real) <= others, sorted(set(found) - set(real))
    assert (job["status"], job["counts"]["queued"]) == ("completed", 0)
    assert Counter(result["outcome"] for result in job["results"]) == +Counter(job["counts"])


@pytest.mark.parametrize("name", traps.TRAPS)
def test_traps_are_left_with_every_real_page_and_few_requests(embedded, site, name):
    generated = traps.facets(100) if name == "filters in the query" else traps.TRAPS[name]()
    check(crawl(embedded, site, generated), site, generated.real)
    assert len(site.fetched) < len(generated.real) + 300


def test_copies_are_found_although_their_links_have_other_session_ids(embedded, site):
    generated = traps.TRAPS["session id on some links"]()
    job = crawl(embedded, site, generated)
    check(job, site, generated.real, others=0)
    assert job["summary"]["session_parameters"] == ["sid"]


@pytest.mark.parametrize("records", [{"each": "li", "fields": {"name": "a"}}, {"fields": {"name": "h1"}}])
def test_a_job_that_keeps_only_records_leaves_endless_pages_too(embedded, site, records):
    generated = traps.TRAPS["endless pages that repeat the last"]()
    check(crawl(embedded, site, generated, **records), site, generated.real)


def test_numbered_pages_with_equal_records_are_no_copies_if_they_lead_elsewhere(embedded, site):
    def listing(number):
        links = [traps.a(f"/articles/{number}"), traps.a(f"/list/page/{min(number + 1, 15)}", "Next")]
        return traps.page("List", traps.items(links))

    site.pages = {f"/list/page/{n}": listing(n) for n in range(1, 16)} | {"/": listing(0)}
    site.pages |= {f"/articles/{n}": traps.article(n) for n in range(16)}
    check(embedded.run("crawl", url=site.url, fields={"name": "h1"}), site, site.pages, others=0)


@pytest.mark.parametrize("name", traps.WHOLE)
def test_sites_that_look_like_junk_stay_whole(embedded, site, name):
    generated = traps.WHOLE[name]()
    check(crawl(embedded, site, generated), site, generated.real, others=1)


@pytest.mark.parametrize("make", [lambda: traps.facets(60), traps.copies, traps.many_tags])
def test_the_pages_do_not_depend_on_the_order_of_reading(embedded, servers, site, make):
    one_by_one = saved(crawl(embedded, site, make(), concurrency=1), site)
    assert saved(crawl(servers, site, make(), concurrency=32), site) == one_by_one


def test_a_copy_that_was_read_first_gives_way_to_the_original(stack, site):
    def search():
        return stack.http.get(f"/v1/jobs/{job_id}/search", params={"query": "article"}).json()["passages"]

    async def slow(_):
        streamed.extend(await asyncio.to_thread(until, lambda: stack.results(job_id, url_contains="longer")))
        await asyncio.to_thread(until, search)
        return traps.article(1)

    streamed = []
    site.pages |= {"/": html("Front", "/a", "/a-longer-name"), "/a": slow, "/a-longer-name": traps.article(1)}
    job_id = stack.submit("crawl", url=site.url)
    job = stack.finish(job_id)
    check(job, site, ["/", "/a"], others=0)
    (copy,) = (result for result in job["results"] if result["error"])
    assert (copy["error"]["code"], copy["duplicate_of"], copy["markdown"]) == ("duplicate", f"{site.url}/a", None)
    assert copy["url"] == streamed[0]["url"] and copy["seq"] > streamed[0]["seq"]  # So a reader learns of it.
    assert {passage["url"] for passage in search()} == {f"{site.url}/a"}


@pytest.mark.parametrize("seed", range(3))
def test_each_text_is_saved_once_among_random_copies_and_redirects(stack, site, seed):
    pick = random.Random(seed)
    texts = {f"/{'x' * pick.randrange(4)}{n}": pick.randrange(25) for n in range(60)}
    redirects = {f"/go/{n}": pick.choice(list(texts)) for n in range(60)}
    for path, target in redirects.items():
        site.redirect(path, target)
    site.pages |= {path: traps.article(text) for path, text in texts.items()}
    site["/all"] = html("All", *texts)
    site["/"] = html("Front", "/all", *redirects)
    job = stack.run("crawl", url=site.url, concurrency=32)
    titles = [result["title"] for result in job["results"] if result["outcome"] == "ok"]
    assert sorted(titles) == sorted({"Front", "All", *(f"Article {text}" for text in texts.values())})


def test_junk_does_not_spend_max_pages(stack, site):
    generated = traps.print_views()
    job = crawl(stack, site, generated, max_pages=len(generated.real))
    check(job, site, generated.real, others=0)
    assert skips(job) == {"duplicate": 5, "not_content": 25}


def test_a_site_of_nothing_but_copies_is_not_read_to_its_end(embedded, site):
    site.reply("/sitemap.txt", body="\n".join(f"{site.url}/{n}" for n in range(5_000)), content_type="text/plain")
    site.fallback = traps.article(1, f"<p>{prose(2, 20)}</p>")
    job = embedded.run("crawl", url=f"{site.url}/sitemap.txt", max_pages=30, concurrency=32)
    assert (job["status"], job["stop_reason"], job["counts"]["ok"]) == ("partial", "max_pages", 1)
    assert len(site.fetched) < 1_000


def test_max_pages_holds_among_samples_and_a_resume_goes_on(stack, site):
    generated = traps.short_pages("/?name={word}", title="Part {}")
    job = crawl(stack, site, generated, max_pages=3)
    assert (job["status"], job["stop_reason"], job["counts"]["ok"]) == ("partial", "max_pages", 3)
    stack.http.post(f"/v1/jobs/{job['id']}/resume", json={"max_pages": 100}).raise_for_status()
    check(stack.finish(job["id"]), site, generated.real, others=0)
    assert len(site.fetched) == len(generated.real)


def test_a_held_link_may_be_the_shortest_way_within_max_depth(stack, site):
    site.pages |= {"/": html("Front", "/a", "/?via=b"), "/?via=b": html("Via", "/c"), "/a": html("A", "/b")}
    site.pages |= {"/b": html("B", "/c"), "/c": html("C", "/d"), "/d": html("D", "/e", "/")}
    job = stack.run("crawl", url=site.url, max_depth=3)
    check(job, site, ["/", "/a", "/?via=b", "/b", "/c", "/d"], others=0)
    assert job["summary"]["left_out_counts"] == [{"rule": "max_depth", "pattern": None, "count": 1}]


def test_skip_junk_false_reads_everything(embedded, site):
    job = crawl(embedded, site, traps.print_views(size=8), skip_junk=False)
    assert job["counts"] == {"ok": 17, "failed": 0, "skipped": 0, "queued": 0}


def test_named_urls_are_never_junk(embedded, site):
    site.fallback = traps.tools().handle
    assert saved(embedded.run("crawl", url=f"{site.url}/edit/3", max_depth=0), site) == ["/edit/3"]
    site.pages |= dict.fromkeys(["/a", "/b"], traps.article(1, head=traps.NOINDEX))
    assert saved(embedded.run("scrape", urls=[f"{site.url}/a", f"{site.url}/b"]), site) == ["/a", "/b"]


@pytest.mark.parametrize("name", ["calendar in the path", "endless pages that show their number"])
def test_a_map_leaves_traps_too(embedded, site, name):
    generated = traps.TRAPS[name]()
    site.fallback = generated.handle
    check(embedded.run("map", url=site.url), site, generated.real)


def test_mediawiki(embedded, mediawiki):
    check(embedded.run("crawl", url=mediawiki.url), mediawiki, mediawiki.articles)


def test_a_mediawiki_that_is_noindex_throughout(embedded, mediawiki):
    with mediawiki.configured("$wgDefaultRobotPolicy = 'noindex,nofollow';"):
        job = embedded.run("crawl", url=mediawiki.url)
    assert job["summary"]["ignored_signals"] == ["nofollow", "noindex"]
    check(job, mediawiki, mediawiki.articles)


def test_wordpress_and_its_listings_rank_below_their_posts(stack, wordpress):
    job = stack.run("crawl", url=wordpress.url)
    check(job, wordpress, ["/", *(url.removeprefix(wordpress.url) for url in wordpress.posts.values())])
    found = stack.http.get(f"/v1/jobs/{job['id']}/search", params={"query": "sextants", "limit": 50}).json()
    urls = list(dict.fromkeys(passage["url"] for passage in found["passages"]))
    assert urls[0].endswith("/sextants/") and len(urls) > 2


def test_a_recrawl_of_an_unchanged_site_finds_the_same_pages(embedded, site):
    generated = traps.many_tags(size=14)
    first = crawl(embedded, site, generated)
    again = crawl(embedded, site, generated, since=first["id"])
    assert again["summary"]["changes"] == {"new": 0, "changed": 0, "same": first["counts"]["ok"], "removed": 0}
