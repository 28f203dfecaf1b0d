"""Notices and 404s that only one or two requests get, and logins that end without a sign."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from tests.support import traps
from tests.support.site import Site
from tests.support.software.base import prose
from tests.workers.crawl.test_crawl import causes, paths
from tests.workers.scheduling.test_outage_corners import break_at, not_found
from tests.workers.scheduling.test_outages import waiting

MENU = [traps.a("/about", "About"), traps.a("/help", "Help")]
SIGN_IN_BOX = "<form method=post><input name=user><input type=password name=pw></form>"


async def notice(_):
    return traps.page("Un momento", "<p>Demasiadas solicitudes. Vuelva a intentarlo más tarde.</p>", nav=MENU)


async def notice_that_links_to_the_menu(_):
    return traps.page("Un momento", f"<p>Estamos de mantenimiento.</p>{traps.items(MENU)}")


async def to_notice(_):
    return web.Response(status=302, headers={"Location": "/espere"})


def fill(site, size=30, fan=3, path="/entry/{}".format):
    """Short pages in one template, each with words of its own, and each the only way to its children."""
    names = ["/", *map(path, range(1, size))]
    for n, name in [*enumerate(names), (size, "/about"), (size + 1, "/help")]:
        children = traps.items(map(traps.a, names[fan * n + 1 : fan * (n + 1) + 1]))
        site[name] = traps.page(f"Entry {n}", f"<p>{prose(n)[:150]}</p>{children}", nav=MENU)


def assert_whole(job, site):
    assert (job["status"], causes(job, site)) == ("completed", {})
    assert paths(job, site) == sorted(path for path, page in site.pages.items() if isinstance(page, str))
    assert all(result["title"].startswith("Entry") for result in job["results"])


# The site, then the first request that gets the reply, the reply, and how many requests get it.
CASES = {
    "a notice for a page that leads to others": ({}, (5, notice, 1)),
    "a notice for the last page": ({}, (32, notice, 1)),
    "a notice for two pages": ({}, (12, notice, 2)),
    "a notice in a chain": ({"size": 8, "fan": 1}, (7, notice, 1)),
    "a notice in a chain, for the probe too": ({"size": 8, "fan": 1}, (7, notice, 3)),
    "a notice whose text has links": ({}, (5, notice_that_links_to_the_menu, 1)),
    "a notice for the start page": ({}, (1, notice, 1)),
    "a notice for the first four requests": ({}, (1, notice, 4)),
    "a redirect to a notice": ({}, (5, to_notice, 1)),
    "a 404": ({}, (5, not_found, 1)),
    "a 404 in a chain, for the probe too": ({"size": 8, "fan": 1}, (7, not_found, 4)),
}


def test_a_reply_that_few_requests_get_is_not_believed(embedded):
    def check(name):
        shape, outage = CASES[name]
        with Site() as site:
            fill(site, **shape)
            site["/espere"] = notice
            break_at(site, *outage)
            try:
                assert_whole(embedded.run("crawl", url=site.url, concurrency=1), site)
            except AssertionError as error:
                return f"{name}: {error}"

    with ThreadPoolExecutor(len(CASES)) as pool:
        assert not list(filter(None, pool.map(check, CASES)))


def test_a_notice_at_the_second_read_does_not_replace_the_page(embedded, site):
    async def second_is_notice(request):
        return await notice(request) if site.fetched.count("/about") == 2 else real

    fill(site, 4)
    real, site["/about"] = traps.page("Entry of ours", "<p>Who we are.</p>"), second_is_notice
    job = embedded.run("crawl", url=site.url)
    assert site.fetched.count("/about") > 2
    site["/about"] = real
    assert_whole(job, site)


def test_a_crawl_of_a_site_that_shows_only_a_notice_fails_and_can_be_resumed(embedded, site):
    fill(site)
    site.stand_in = notice
    job = embedded.run("crawl", url=site.url)
    assert (job["status"], job["error"]["code"], job["counts"]["ok"]) == ("failed", "error_page", 0)
    site.stand_in = None
    embedded.http.post(f"/v1/jobs/{job['id']}/resume").raise_for_status()
    assert_whole(embedded.finish(job["id"]), site)


@pytest.mark.parametrize("links", [[], MENU])
def test_a_site_that_gives_its_one_page_for_every_url_is_saved(embedded, site, links):
    async def only_page(_):
        return traps.page("Harbour Bakery", f"<p>Open from Tuesday to Saturday.</p>{traps.items(links)}")

    site.stand_in = only_page
    job = embedded.run("crawl", url=site.url)
    assert (job["status"], job["counts"]["ok"]) == ("completed", 1)


def test_pages_that_differ_only_in_a_picture_and_a_number_are_no_notice(embedded, site):
    names = ["/", *(f"/strip/{n}" for n in range(1, 6))]
    links = traps.items(traps.a(name, "Strip") for name in names)
    for n, name in enumerate(names):
        site[name] = traps.page("Daily comic", f'<p>Number {n}</p><img src="/{n}.png" alt="">{links}', nav=[])
    job = embedded.run("crawl", url=site.url)
    assert (job["status"], paths(job, site)) == ("completed", names)


def test_a_menu_may_begin_with_other_addresses_of_a_short_start_page(embedded, site):
    front = traps.page("Harbour Bakery", "<p>Welcome.</p>", nav=[traps.a("/home"), traps.a("/en/"), *MENU])
    site.pages |= dict.fromkeys(["/", "/home", "/en/"], front) | {"/about": traps.article(1), "/help": traps.article(2)}
    job = embedded.run("crawl", url=site.url)
    assert (job["status"], paths(job, site)) == ("completed", ["/", "/about", "/help"])


@pytest.mark.parametrize("body", ['<p>At the beach.</p><img src="/{}.jpg" alt="">', "<p>Part 1{} weighs 5 g.</p>"])
def test_alike_pages_with_a_sign_in_box_at_their_side_are_no_sign_in_form(embedded, site, body):
    site.fan(8)
    site.pages |= {f"/p{n}": traps.page("Our things", body.format(n), nav=[SIGN_IN_BOX]) for n in range(8)}
    job = embedded.run("crawl", url=site.url)
    assert (job["status"], paths(job, site)) == ("completed", sorted(site.pages))


def test_pages_that_give_a_sign_in_form_are_skipped_after_one_more_read(embedded, site):
    site.fan(20)
    site.pages |= {f"/p{n}": traps.page("Members", f"<p>Sign in to see /p{n}.</p>{SIGN_IN_BOX}") for n in range(20)}
    job = embedded.run("crawl", url=site.url)
    assert (job["status"], paths(job, site)) == ("completed", ["/"])
    assert set(causes(job, site).values()) == {"login_required"} and len(site.fetched) < 3 * len(site.pages)


def test_short_pages_that_have_two_addresses_each_get_few_second_reads(embedded, site):
    site.fan(120)
    for n in range(120):
        site[f"/p{n}"] = traps.page(prose(n // 2)[:25], f"<p>{prose(n // 2)[:200]}</p>")
    assert embedded.run("crawl", url=site.url)["counts"]["ok"] == 61
    assert len(site.fetched) < 1.5 * len(site.pages)


@pytest.mark.parametrize("body", ['<img src="/{}.jpg" alt="">', "<p>Number {}</p>", "<p>Number 9{}</p>"])
def test_alike_pages_whose_caption_rotates_are_no_notices(embedded, site, body):
    async def with_tip(request):
        return traps.page("Our things", f"{body.format(request.path[2:])}<p>Tip: {next(tips)} it.</p>")

    tips = itertools.cycle(["print", "share", "save"])
    site.fan(30)
    site.pages |= {f"/p{n}": with_tip for n in range(30)}
    job = embedded.run("crawl", url=site.url)
    assert (job["status"], paths(job, site)) == ("completed", sorted(site.pages))


def test_a_recrawl_waits_if_its_start_page_redirects_to_a_notice(embedded, site):
    async def all_to_notice(request):
        return await (notice if request.path == "/espere" else to_notice)(request)

    fill(site, 8)
    first = embedded.run("crawl", url=site.url)
    site.stand_in = all_to_notice
    job_id = embedded.submit("crawl", url=site.url, since=first["id"])
    waiting(embedded, job_id)
    site.stand_in = None
    assert_whole(embedded.finish(job_id), site)


def test_a_site_whose_addresses_say_nothing_gets_few_second_reads(embedded, site):
    pick = random.Random(1)
    fill(site, 300, fan=10, path=lambda _: "/" + "".join(pick.choices("bcdfghjk", k=8)))
    site.pages = {path: page.replace("Entry ", f"Entry {path[:0:-1]} ") for path, page in site.pages.items()}
    assert_whole(embedded.run("crawl", url=site.url), site)
    assert len(site.pages) < len(site.fetched) < 1.1 * len(site.pages)


@pytest.mark.parametrize("stand_in", [notice, not_found])
def test_a_host_that_has_given_a_passing_reply_is_believed_less(embedded, site, stand_in):
    def at_first(times, page):
        async def answer(request):
            return await stand_in(request) if site.fetched.count(request.path) <= times else page

        return answer

    fill(site, 4, fan=1)
    real = dict(site.pages)
    site.pages |= {"/entry/1": at_first(1, real["/entry/1"]), "/entry/3": at_first(3, real["/entry/3"])}
    job = embedded.run("crawl", url=site.url, concurrency=1)
    site.pages = real
    assert_whole(job, site)


def test_a_page_that_differs_each_time_is_kept(embedded, site):
    async def quote(_):
        return traps.page("Entry of the day", f"<p>{prose(len(site.hits))[:150]}</p>", nav=MENU)

    fill(site, 4)
    site["/about"] = quote
    job = embedded.run("crawl", url=site.url)
    assert (job["status"], paths(job, site)) == ("completed", sorted(site.pages))


@pytest.mark.parametrize(
    ("for_members", "for_all"),
    [
        (traps.a("/session/7", "Abmelden"), ""),
        ('<form method=post action="/accounts/logout/"><button>Bye</button></form>', ""),
        ("Hello Ann", traps.a("https://id.example/", "Sign in")),
    ],
)
def test_cookies_that_expire_stop_the_job_although_the_site_shows_public_pages(embedded, site, for_members, for_all):
    async def answer(request):
        if not request.path.startswith("/entry/"):
            return web.Response(status=404)
        is_member = request.cookies["sid"] == "new" or len(site.fetched) < 25
        n = int(request.path.rpartition("/")[2])
        text = f"For {'members' if is_member else 'all'}. {prose(n, 30)}"
        links = traps.items(traps.a(f"/entry/{child}") for child in range(3 * n + 1, 3 * n + 4) if child < 40)
        return traps.page(f"Entry {n}", f"<p>{text}</p>{links}", nav=[for_members if is_member else for_all])

    def texts(job):
        return [result["markdown"].count("For members") for result in job["results"] if result["outcome"] == "ok"]

    site.fallback = answer
    job = embedded.run("crawl", url=f"{site.url}/entry/0", cookies={"sid": "old"})
    assert (job["status"], job["stop_reason"], set(texts(job))) == ("partial", "login_required", {1})
    embedded.http.post(f"/v1/jobs/{job['id']}/resume", json={"cookies": {"sid": "new"}}).raise_for_status()
    job = embedded.finish(job["id"])
    assert (job["status"], texts(job)) == ("completed", [1] * 40)


def test_pages_that_do_not_offer_to_sign_out_are_read_while_the_login_lasts(embedded, site):
    fill(site)
    site["/"] = site.pages["/"].replace("</nav>", f"{traps.a('/logout', 'Sign out')}</nav>")
    job = embedded.run("crawl", url=site.url, cookies={"sid": "good"})
    assert (job["status"], paths(job, site)) == ("completed", sorted(site.pages))
