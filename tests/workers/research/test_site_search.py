"""Asking a seed's site through its own search form or search index."""

import asyncio
import json

import pytest

from tests.doubles import Item
from tests.support.site import Site
from tests.workers.research.pages import page, paths

ANSWER = "The tide tables give high water at the harbour for each day."
FORM = '<form action="/find"><input name="q"></form>'


@pytest.fixture
def harbour(site):
    """No page links to the answer, and the search finds only pages that have every word."""

    async def find(request):
        terms = request.query["q"]
        is_hit = all(word in ANSWER for word in terms.split())
        return page(
            f"Results for {terms}", **{f"find?q={terms}&start=2": "More"} | {"x7": "Notice 7"} if is_hit else {}
        )

    site["/"] = page("Harbour", cakes="Cakes") + FORM
    site["/find"] = find
    site["/x7"] = page("Notice 7", ANSWER)
    return site


def error_codes(job):
    return [request["error"]["code"] for request in job["summary"]["site_search"]]


def test_a_page_that_nothing_links_to_is_found(research, harbour):
    job = research("Where are the quarterly tide tables?", max_pages=24)
    searched = [f"/find?q={terms}" for terms in ("quarterly+tide+tables", "quarterly", "tables", "tide")]
    assert harbour.fetched == ["/", *searched, "/x7"]
    assert paths(job) == ["/x7", "/"]
    assert job["results"][0]["depth"] == 1
    assert job["summary"]["site_search"] == [
        {"url": harbour.url + path, "hits": hits} for path, hits in zip(searched, [0, 0, 1, 1], strict=True)
    ]


@pytest.mark.parametrize(
    ("seeds", "max_pages", "searches"), [(1, 5, 0), (1, 6, 1), (1, 12, 2), (7, 12, 1), (12, 12, 0)]
)
def test_searches_count_as_pages_and_displace_no_seed(research, harbour, seeds, max_pages, searches):
    links = {f"tide{n}": "Tide tables" for n in range(20)}
    harbour.pages |= {f"/s{n}": page(f"Seed {n}", **links) + FORM for n in range(seeds)}
    research(seeds=[f"{harbour.url}/s{n}" for n in range(seeds)], max_pages=max_pages)
    assert len(harbour.fetched) == max_pages
    assert [sum(path.startswith(start) for path in harbour.fetched) for start in ("/s", "/find")] == [seeds, searches]


@pytest.mark.parametrize("options", [{"site_search": False}, {"depth": 0}])
def test_it_can_be_left_out(research, harbour, options):
    assert "site_search" not in research(**options)["summary"]
    assert harbour.fetched == ["/"]


def test_robots_txt_is_obeyed(research, harbour):
    harbour.reply("/robots.txt", body="User-agent: *\nDisallow: /find", content_type="text/plain")
    job = research()
    assert (job["status"], harbour.fetched, error_codes(job)) == ("completed", ["/"], ["robots_disallowed"])


def test_the_query_reaches_no_other_site(research, harbour):
    with Site() as other:
        harbour["/find"] = page("Results for tide tables").replace(
            "<ul>", f'<a href="{other.url}/?w=tide">Tide tables</a>'
        )
        research()
        harbour.redirect("/find", f"{other.url}/find?q=tide+tables")
        assert error_codes(research()) == ["out_of_scope"]
        harbour["/"] = page("Harbour") + FORM.replace("/find", f"{other.url}/find")
        research()
        assert other.hits == []


def test_only_the_sites_that_the_user_named_are_asked(research, harbour, doubles):
    doubles.give([Item(f"{harbour.url}/")])
    research(seeds=[], backends=["brave"], max_pages=24)
    with Site() as seed:
        seed["/"] = page("Links").replace("<ul>", f'<a href="{harbour.url}/">Tide tables</a>')
        research(seeds=[seed.url], depth=3)
        seed.redirect("/", harbour.url)
        research(seeds=[seed.url], depth=3)
    assert harbour.fetched == ["/"] * 3


@pytest.mark.parametrize(
    ("form", "sent"),
    [
        ('<form method="GET" action="find?old=1#top"><input type="search" name="w"></form>', "/find?w=Fl%C3%BCt"),
        ('<meta charset="latin1"><form role="search"><input name="w"></form>', "/?w=Fl%FCt"),
        (
            '<form><input name="s"><input type="hidden" name="in" value="all"><input type="checkbox" name="old">'
            '<select name="by"><option>day</select><button name="go" value="1"></button><button name="no"></form>',
            "/?s=Fl%C3%BCt&in=all&go=1&by=day",
        ),
        ('<form method="post"><input name="q"></form>', None),
        ('<form><input name="email"></form>', None),
        ('<form><input name="q"><input type="password" name="p"></form>', None),
        ('<form action="javascript:find()"><input name="q"></form>', None),
    ],
)
def test_a_search_form_is_sent_as_a_browser_would_and_no_other_form_is(research, site, form, sent):
    site.reply("/", body=form + '<meta charset="utf-8">' + page("Harbour"))
    research("Flüt")
    assert site.fetched[1:] == ([sent] if sent else [])


def test_a_search_that_scripts_run_is_given_up_at_once(research, harbour):
    harbour["/find"] = page("Search", "Please turn scripts on to search this site.", cakes="Cakes")
    assert error_codes(research(max_pages=24)) == ["no_search_results"]


def test_a_search_that_hangs_leaves_time_to_follow_links(research, harbour):
    async def never(_):
        await asyncio.Event().wait()

    harbour["/"], harbour["/find"] = page("Harbour", x7="Tide tables") + FORM, never
    job = research(timeout=8)
    assert (job["status"], paths(job)[0], error_codes(job)) == ("completed", "/x7", ["timeout"])


def test_a_search_may_redirect_to_its_only_hit(research, harbour):
    harbour.redirect("/find", "/x7")
    assert paths(research())[0] == "/x7"


def test_mediawiki(research, mediawiki):
    job = research("Überfahrt", seeds=[f"{mediawiki.url}/wiki/Main_Page"], max_pages=6)
    assert paths(job)[0] == "/wiki/%C3%9Cberfahrt"


def test_wordpress(research, wordpress):
    job = research("lighthouses", seeds=[wordpress.url], max_pages=6)
    assert paths(job)[0].endswith("/lighthouses/")


@pytest.mark.parametrize(("search_page", "hit"), [("search.html", "/3/sea/index.html"), ("search/", "/3/sea/")])
def test_a_sphinx_index(research, site, search_page, hit):
    index = {
        "docnames": ["cakes", "sea/index"],
        "titles": ["Kuchen", "Die See"],
        "terms": {"back": 0, "haf": [1]},
        "titleterms": {"kuch": 0, "see": 1},
    }
    head = f'<script src="_static/documentation_options.js?v=1"></script><link rel="search" href="{search_page}">'
    site["/3/"] = head + page("Hafen") + FORM
    site.reply("/3/searchindex.js", body=f"Search.setIndex({json.dumps(index)})", content_type="text/javascript")
    research("Wo sind die Häfen?", seeds=[f"{site.url}/3/"])
    assert site.fetched[1:] == ["/3/searchindex.js", hit]


@pytest.mark.parametrize(
    "scripts",
    [
        '<script src="../search/main.js"></script>',
        '<script id="__config" type="application/json">{}</script>'
        '<script src="../assets/javascripts/bundle.1.js"></script>',
    ],
)
def test_a_mkdocs_index(research, site, scripts):
    docs = [
        {"location": "cakes/", "title": "Cakes", "text": "We bake daily."},
        {"location": "x7/", "title": "Notice <code>7</code>", "text": ""},
        {"location": "x7/#water", "title": "Water", "text": ANSWER},
    ]
    site["/docs/start/"] = page("Harbour") + scripts
    site.reply("/docs/search/search_index.json", body=json.dumps({"docs": docs}), content_type="application/json")
    research(seeds=[f"{site.url}/docs/start/"])
    assert site.fetched[1:] == ["/docs/search/search_index.json", "/docs/x7/"]


@pytest.mark.parametrize("body", ["", "<h1>Welcome</h1>", '{"docs": 7}', '{"docs": [{"location": null}]}'])
def test_a_broken_index_does_not_fail_the_job(research, site, body):
    site["/"] = page("Harbour") + '<script src="search/main.js"></script>'
    site.reply("/search/search_index.json", body=body, content_type="application/json")
    job = research()
    assert (job["status"], error_codes(job)) == ("completed", ["bad_search_index"])


def test_a_word_without_letters_does_not_spoil_the_search_of_an_index(research, site):
    docs = [{"location": "x7/", "title": "Notice 7", "text": ANSWER}]
    site["/"] = page("Harbour") + '<script src="search/main.js"></script>'
    site.reply("/search/search_index.json", body=json.dumps({"docs": docs}), content_type="application/json")
    assert research(query="tide tables __")["summary"]["site_search"][0]["hits"] == 1
