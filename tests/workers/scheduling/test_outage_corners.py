"""Outages that are hard to see: brief ones, early ones, notices that vary, and jobs that keep no text."""

import asyncio
import secrets
from concurrent.futures import ThreadPoolExecutor
from itertools import count, product

from aiohttp import web

from tests.support import outages
from tests.support.site import Site, html
from tests.workers.crawl.test_crawl import causes, paths, urlset
from tests.workers.scheduling.test_outages import waiting

LONG = "A page that has a good deal to say for itself. " * 50
SLUGS = ["/" + "-".join(pair) for pair in product(["the", "site", "is", "down", "are", "back"], repeat=2)]


async def notice(_):
    return '<title>Shop</title><nav><a href="/">Home</a></nav><main><p>Sorry, the site is down. We are back soon.'


async def notice_with_id(_):
    return f'<title>Hata 7{secrets.token_hex(6)}</title><main><p>Bağlantı kurulamadı. <a href="/">Ana sayfa</a>'


async def not_found(_):
    return web.Response(status=404)


async def to_removed_notice(_):
    return web.Response(status=302, headers={"Location": "/maintenance"})


async def bad_gateway(_):
    return web.Response(status=502)


def fill(site, size=40, fan=3, text="A short page.", names=None):
    """Each page is the only way to its children, and no two are alike."""
    names = ["/", *(names or (f"/p{number}" for number in range(1, size)))]
    for n, name in enumerate(names):
        site[name] = html(f"Page {n}", "/", *names[fan * n + 1 : fan * (n + 1) + 1], text=text)


def break_at(site, number, stand_in, requests, counted=lambda path: not path.endswith((".txt", ".xml"))):
    """From its `number`th page request on, the site gives `stand_in` for so many requests."""
    numbers = count(1)

    async def answer(request):
        if counted(request.path) and number <= next(numbers) < number + requests:
            return await stand_in(request)
        page = site.pages.get(request.path, not_found)
        return await page(request) if callable(page) else page

    site.stand_in = answer


def assert_whole(job, site):
    assert (job["status"], causes(job, site)) == ("completed", {})
    assert paths(job, site) == sorted(path for path, page in site.pages.items() if "<title>Page" in str(page))
    assert all(result["title"].startswith("Page") for result in job["results"])


# The site, the outage (its first request, its answer, its length in requests), and the job.
CASES = {
    "the notice has words of the URLs": ({"names": SLUGS}, (15, notice, 20), {}),
    "the notice has an id in its title": ({}, (15, notice_with_id, 12), {}),
    "a map": ({}, (15, notice, 12), {"kind": "map"}),
    "no format has the text": ({}, (15, notice, 12), {"formats": ["links"]}),
    "the start page has two links": ({"fan": 2}, (2, notice, 3), {}),
    "the second of a chain of long pages": ({"size": 6, "fan": 1, "text": LONG}, (2, notice, 2), {}),
    "two notices among long pages": ({"text": LONG}, (20, notice, 2), {}),
    "a redirect to a notice that is gone by then": ({}, (20, to_removed_notice, 1), {}),
    "two 404s in a row": ({}, (20, not_found, 2), {}),
}


def test_no_page_is_lost_and_no_notice_is_kept(embedded):
    def check(name):
        shape, outage, request = CASES[name]
        with Site() as site:
            fill(site, **shape)
            break_at(site, *outage)
            try:
                assert_whole(embedded.run(**{"kind": "crawl", "url": site.url, "concurrency": 1} | request), site)
            except AssertionError as error:
                return f"{name}: {error}"

    with ThreadPoolExecutor(len(CASES)) as pool:
        assert not list(filter(None, pool.map(check, CASES)))


def test_a_healthy_site_is_read_once_whatever_its_pages_are_like(embedded):
    for text, kind, size in product((LONG, "A short page."), ("crawl", "map"), (3, 30)):
        with Site() as site:
            fill(site, size, text=text)
            embedded.run(kind, url=site.url)
            assert sorted(site.fetched) == sorted(site.pages)


def test_a_single_notice_waits_for_what_other_workers_find(embedded, site):
    async def blocked_late(_):
        await asyncio.sleep(0.4)
        return web.Response(status=403)

    async def break_down(request):
        to_come = len(site.pages) - len(site.fetched)
        await asyncio.sleep(0.05)
        if to_come > 1:
            return site.pages.get(request.path) or await not_found(request)
        return await (blocked_late if to_come == 0 else notice)(request)

    fill(site, 30, fan=30)
    site.stand_in = break_down
    job_id = embedded.submit("crawl", url=site.url, concurrency=2)
    waiting(embedded, job_id)
    site.stand_in = None
    assert_whole(embedded.finish(job_id), site)


def test_the_host_that_the_start_url_leads_to_is_watched_from_its_second_page(embedded, site):
    fill(site)
    break_at(site, 2, notice, 4)
    with Site() as old_address:
        old_address.redirect("/", f"{site.url}/")
        assert_whole(embedded.run("crawl", url=old_address.url), site)


def test_pages_that_all_have_a_sign_in_box_are_watched_too(embedded, site):
    fill(site)
    site.pages = {path: page + "<form><input type=password></form>" for path, page in site.pages.items()}
    break_at(site, 15, notice, 12)
    assert_whole(embedded.run("crawl", url=site.url, concurrency=1), site)


def test_a_sitemap_that_a_brief_notice_hid_is_read_again(embedded, site):
    site.pages |= {"/": html("Page 0", "/a"), "/a": html("Page 1", "/"), "/listed": html("Page 2", "/")}
    site["/sitemap.xml"] = urlset(f"{site.url}/listed")
    break_at(site, 1, notice, 1, counted=lambda path: path == "/sitemap.xml")
    assert_whole(embedded.run("crawl", url=site.url), site)


def test_a_declared_sitemap_gets_a_last_try(embedded, site):
    async def server_error(_):
        return web.Response(status=500)

    site.pages |= {"/": html("Page 0", "/"), "/listed": html("Page 1", "/"), "/map.xml": urlset(f"{site.url}/listed")}
    site.reply("/robots.txt", body=f"Sitemap: {site.url}/map.xml", content_type="text/plain")
    break_at(site, 1, server_error, 3, counted=lambda path: path == "/map.xml")
    assert_whole(embedded.run("crawl", url=site.url), site)


def test_pages_from_the_cache_show_what_a_healthy_site_is_like(embedded, site):
    fill(site)
    embedded.run("crawl", url=site.url, max_age=600, max_pages=4)
    break_at(site, 1, notice, 10)
    assert_whole(embedded.run("crawl", url=site.url, max_age=600), site)


def test_a_notice_behind_a_redirect_does_not_stay_in_the_cache(embedded, site):
    site["/"] = html("Page 0", *(f"/p{number}" for number in range(1, 12)))
    for number in range(1, 12):
        site.redirect(f"/p{number}", f"/p{number}/")
        site[f"/p{number}/"] = html(f"Page {number}", "/")
    break_at(site, 4, notice, 10, counted=lambda path: path.endswith("/"))
    assert_whole(embedded.run("crawl", url=site.url, max_age=600), site)


def test_a_long_scrape_of_a_site_that_is_down_at_first_gives_its_pages_a_last_try(embedded, site):
    fill(site, 24)
    break_at(site, 1, bad_gateway, 3 * 24)
    assert_whole(embedded.run("scrape", urls=[site.url + path for path in site.pages]), site)


def test_a_host_that_stays_down_does_not_hide_the_hosts_behind_it(stack, site):
    fill(site, 3)
    with Site() as down:
        down["/0"] = html("First")
        break_at(down, 2, bad_gateway, 10**6)
        urls = [f"{down.url}/{number}" for number in range(2_500)] + [site.url + path for path in site.pages]
        job = stack.run("scrape", urls=urls, outage_timeout=0.5, concurrency=1)
    assert (job["status"], job["stop_reason"]) == ("partial", "site_unavailable")
    assert set(site.fetched) == set(site.pages)


def test_a_login_that_ends_is_seen_although_public_pages_go_on(embedded, site):
    def private(page):
        async def answer(request):
            is_signed_in = len(site.fetched) < 20 or request.cookies["sid"] == "new"
            return page if is_signed_in else await outages.to_sign_in(request)

        return answer

    links = [f"/{section}/{number}" for number in range(15) for section in ("news", "help", "members", "blog")]
    site.pages |= {path: html(f"Page {path}", "/") for path in links}
    site.pages |= {path: private(site.pages[path]) for path in links if "members" in path}
    site.pages |= {"/": html("Page /", *links), "/login": outages.to_sign_in}
    job_id = embedded.submit("crawl", url=site.url, cookies={"sid": "old"}, concurrency=1)
    job = embedded.finish(job_id)
    assert (job["status"], job["stop_reason"], causes(job, site)) == ("partial", "login_required", {})
    embedded.http.post(f"/v1/jobs/{job_id}/resume", json={"cookies": {"sid": "new"}}).raise_for_status()
    job = embedded.finish(job_id)
    assert (job["status"], paths(job, site)) == ("completed", sorted(["/", *links]))
