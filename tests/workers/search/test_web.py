"""Each web provider's own wire format and traps."""

from datetime import UTC, datetime, timedelta

import pytest

from common.providers import SERVICES
from models.errors import Upstream
from tests.doubles import Item

FILTERS = {
    "region": "de",
    "safe_search": True,
    "after": "2026-01-01",
    "before": "2026-03-31",
    "include_sites": ["example.org"],
    "exclude_sites": ["ads.example.org"],
    "include_keywords": ["daily tides"],
    "exclude_keywords": ["surf", "red tide"],
    "file_type": ".PDF",
}
OPERATORS = 'tides "daily tides" -surf -"red tide" filetype:pdf -site:ads.example.org site:example.org'
WORDS = ["include_keywords", "exclude_keywords", "file_type"]
WIRE = {
    "brave": (
        {"q": OPERATORS, "count": "10", "offset": "0", "country": "DE", "safesearch": "strict"}
        | {"freshness": "2026-01-01to2026-03-31", "text_decorations": "false"},
        [],
    ),
    "duckduckgo": ({"q": OPERATORS, "kl": "de-de"}, ["safe_search", "after", "before"]),
    "searxng": (
        {"q": OPERATORS, "format": "json", "categories": "general", "safesearch": "2", "pageno": "1"},
        ["region"],
    ),
    "exa": (
        {"query": "tides", "numResults": 30, "includeDomains": ["example.org"], "userLocation": "DE"}
        | {"startPublishedDate": "2026-01-01T00:00:00.000Z", "endPublishedDate": "2026-03-31T23:59:59.999Z"}
        | {"moderation": True, "contents": {"highlights": True}},
        [],
    ),
    "firecrawl": (
        {"query": "tides", "limit": 30, "sources": [{"type": "web"}], "includeDomains": ["example.org"]}
        | {"tbs": "cdr:1,cd_min:01/01/2026,cd_max:03/31/2026", "country": "DE", "safe": True, "highlights": False},
        [],
    ),
    "keenable": (
        {"query": "tides", "max_results": 30, "site": "example.org", "exclude_domains": ["ads.example.org"]}
        | {"published_after": "2026-01-01", "published_before": "2026-03-31", "disable_cards": True},
        ["region", "safe_search"],
    ),
    "parallel": (
        {
            "objective": "tides",
            "search_queries": ["tides"],
            "advanced_settings": {
                "max_results": 20,
                "source_policy": {"include_domains": ["example.org"], "after_date": "2026-01-01"},
                "location": "DE",
            },
        },
        ["safe_search"],
    ),
    "kagi": (
        {
            **{"query": "tides", "workflow": "search", "page": 1, "safe_search": True},
            "filters": {"region": "DE", "after": "2026-01-01", "before": "2026-03-31"},
            "lens": {"sites_included": ["example.org"], "sites_excluded": ["ads.example.org"], "file_type": "pdf"}
            | {"keywords_included": ["daily tides"], "keywords_excluded": ["surf", "red tide"]},
        },
        [],
    ),
}


@pytest.mark.parametrize("name", WIRE)
async def test_each_filter_is_sent_applied_or_reported(run, doubles, name):
    doubles.give([Item("https://example.org/t.pdf", "Daily tides", published="2026-03-02T08:00:00Z")])
    output = await run(env=doubles.keys, backends=[name], **FILTERS)
    call, (wire, unapplied) = doubles[name].calls[0], WIRE[name]
    assert (call.body or dict(call.query)) == wire
    assert output.summary["unapplied"].get(name, []) == unapplied
    assert len(output.results) == 1


async def test_filters_are_applied_for_a_provider_that_takes_none(run, doubles):
    def hit(url="https://www.example.org/t.PDF?x", title="Daily\xa0Tides", day="2026-03-31"):
        return Item(url, title, "For surfers", day)

    doubles.give(
        [
            hit("https://notexample.org/t.pdf"),
            hit("https://x.ads.example.org/t.pdf"),
            hit("https://example.org/t.html"),
            hit("https://example.org/1.pdf", "Weekly tides"),
            hit("https://example.org/2.pdf", "Daily tides and SURF"),
            hit("https://example.org/3.pdf", day="2025-12-31"),
            hit("https://example.org/4.pdf", day="2026-04-01"),
            hit(),
        ]
    )
    output = await run(backends=["exa"], **FILTERS)
    assert [hit["url"] for hit in output.results] == ["https://www.example.org/t.PDF?x"]
    assert output.summary["unapplied"] == {"exa": ["region", "safe_search"]}
    local = ["after", "before", "include_sites", "exclude_sites", *WORDS]
    assert output.summary["providers"]["exa"]["applied_locally"] == local


async def test_an_undated_hit_stays_and_the_date_is_reported(run, doubles):
    doubles.give([Item("https://example.org/old", published="2020-01-01"), Item("https://example.org/undated")])
    output = await run(backends=["exa"], time_range="week")
    assert [hit["url"] for hit in output.results] == ["https://example.org/undated"]
    assert output.summary["unapplied"] == {"exa": ["time_range"]}


async def test_a_keyword_is_found_in_text_without_spaces(run, doubles):
    doubles.give([Item("https://example.org/a", "今日の潮汐表です"), Item("https://example.org/b", "天気")])
    output = await run(backends=["exa"], include_keywords=["潮汐"])
    assert [hit["url"] for hit in output.results] == ["https://example.org/a"]


async def test_time_ranges_are_sent(run, doubles):
    await run(backends=["all"], time_range="month")
    assert doubles["brave"].calls[0].query["freshness"] == "pm"
    assert doubles["duckduckgo"].calls[0].query["df"] == "m"
    assert doubles["searxng"].calls[0].query["time_range"] == "month"
    assert doubles["firecrawl"].calls[0].body["tbs"] == "qdr:m"
    assert doubles["kagi"].calls[0].body["lens"] == {"time_relative": "month"}
    today = datetime.now(UTC).date()
    await run(backends=["kagi"], time_range="year")
    assert doubles["kagi"].calls[-1].body["filters"]["after"] in {str(today - timedelta(n)) for n in (364, 365)}


@pytest.mark.parametrize(
    ("name", "workflow"),
    [(name, workflow) for name in WIRE for workflow in SERVICES[name].can if workflow != "web"],
)
async def test_workflows(run, name, workflow):
    first = (await run(backends=[name], workflow=workflow)).results[0]
    bucket = workflow if workflow == "news" else workflow.removesuffix("s")
    assert (first["url"], first["bucket"]) == ("https://example.org/1", bucket)
    assert first["metadata"].get("image_url") == ("https://example.org/1.jpg" if workflow == "images" else None)


@pytest.mark.parametrize("name", ["brave", "searxng", "kagi"])
async def test_a_long_page_is_gathered_from_several_calls(run, doubles, name):
    doubles.give([Item(f"https://example.org/{n}") for n in range(100)])
    output = await run(backends=[name], limit=25, page=2)
    assert [hit["url"] for hit in output.results] == [f"https://example.org/{n}" for n in range(25, 50)]


async def test_hits_outlive_the_failure_of_a_later_call(run, doubles):
    doubles.give([Item(f"https://example.org/{n}") for n in range(40)])
    doubles["brave"].script(doubles["brave"].answer, times=1)
    doubles["brave"].fail("rate_limit")
    output = await run(backends=["brave"], limit=40)
    assert (len(output.results), output.stop_reason) == (20, "provider_failed")


async def test_a_page_out_of_reach_is_reported(run, doubles):
    doubles.give([Item(f"https://example.org/{n}") for n in range(30)])
    output = await run(backends=["duckduckgo"], page=2)
    assert (output.results, output.summary["unapplied"]) == ([], {"duckduckgo": ["page"]})


@pytest.mark.parametrize(
    ("name", "kind", "code", "says"),
    [
        ("brave", "rate_limit", "rate_limited", "429: RATE_LIMITED: Request rate limit.*90000 s"),
        ("duckduckgo", "challenge", "provider_blocked", "human check"),
        ("searxng", "json_off", "provider_refused", "403.*search.formats"),
        ("searxng", "engines_down", "provider_error", "google: timeout; brave: CAPTCHA"),
        ("exa", "tool_error", "rate_limited", "upstream rate limit"),
        ("exa", "no_credit", "out_of_credit", r"402: NO_MORE_CREDITS: Out of credits \(trace exa-trace\)"),
        ("firecrawl", "unsuccessful", "provider_error", "Search failed"),
        ("firecrawl", "no_credit", "out_of_credit", "402: Insufficient credits"),
        ("keenable", "rate_limit", "rate_limited", "public_rate_limit_hourly.*1800 s"),
        ("parallel", "tool_error", "provider_error", "Search is unavailable"),
        ("kagi", "rate_limit", "rate_limited", r"Usage limit spent \(trace kagi-trace\)"),
        ("kagi", "outage", "provider_error", r"500: Internal Server Error \(trace kagi-header-trace\)"),
    ],
)
async def test_a_failure_keeps_the_providers_words(run, doubles, name, kind, code, says):
    doubles[name].fail(kind)
    with pytest.raises(Upstream, match=says) as caught:
        await run(backends=[name])
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("name", "kind"), [("brave", "burst_limit"), ("firecrawl", "burst_limit"), ("firecrawl", "timeout")]
)
async def test_a_passing_limit_is_waited_out(run, doubles, name, kind):
    doubles[name].fail(kind, times=1)
    assert len((await run(backends=[name])).results) == 3


@pytest.mark.parametrize("kind", ["redirect", "new_markup"])
async def test_a_reply_that_duckduckgo_did_not_mean_as_no_results_falls_back(run, doubles, kind):
    doubles["duckduckgo"].fail(kind)
    output = await run(env={"LONGLINE_SEARXNG_URL": ""})
    assert output.summary["providers"]["duckduckgo"]["status"] == "failed"
    assert [hit["providers"] for hit in output.results] == [["exa"]] * 3


@pytest.mark.parametrize("name", ["duckduckgo", "searxng"])
@pytest.mark.parametrize("query", ["!pip install", "what does !! do", "help! tides", "\\n in python", 'a "b !c" d'])
async def test_a_word_is_not_taken_for_a_bang(run, doubles, name, query):
    output = await run(backends=[name], query=query, include_keywords=["daily !tides"])
    assert (len(output.results), output.summary["unapplied"]) == (3, {})
    assert doubles[name].calls[0].query["q"].replace("'", "") == f'{query} "daily !tides"'


async def test_kagis_pages_miss_no_hit(run, doubles):
    doubles.give([Item(f"https://example.org/{n}") for n in range(45)])
    doubles["kagi"].buckets = {"infobox": [{"url": "https://example.org/about", "title": "About"}]}
    pages = [(await run(backends=["kagi"], page=page)).results for page in range(1, 7)]
    assert [len(page) for page in pages] == [11, 10, 10, 10, 5, 0]
    everything = (await run(backends=["kagi"], limit=1_024)).results
    paged = [hit["url"] for page in pages for hit in page if hit["bucket"] == "search"]
    assert paged == [hit["url"] for hit in everything[:-1]] == [hit.url for hit in doubles["kagi"].hits]


@pytest.mark.parametrize("region", ["SG", "ie"])
async def test_a_country_that_brave_lacks_is_reported(run, doubles, region):
    output = await run(backends=["brave"], region=region)
    assert (len(output.results), output.summary["unapplied"]) == (3, {"brave": ["region"]})
    assert doubles["brave"].calls[0].query["country"] == "ALL"


@pytest.mark.parametrize("name", ["brave", "duckduckgo", "firecrawl"])
@pytest.mark.parametrize("query", ["go " * 200, "tidewater " * 60, "潮" * 600], ids=["words", "characters", "one word"])
async def test_a_query_past_a_providers_cap_is_cut_and_reported(run, name, query):
    output = await run(backends=[name], query=query)
    assert (len(output.results), output.summary["unapplied"]) == (3, {name: ["query"]})


async def test_operators_past_braves_cap_are_applied_here(run, doubles):
    doubles.give([Item(f"https://site{n}.example/") for n in range(100)])
    sites = [f"site{n}.example" for n in range(0, 100, 2)]
    output = await run(backends=["brave"], include_sites=sites, exclude_keywords=["surf"], page=2)
    assert [hit["url"] for hit in output.results] == [f"https://{site}/" for site in sites[10:20]]
    assert doubles["brave"].calls[0].query["q"] == "tides -surf"
    assert output.summary["providers"]["brave"]["applied_locally"] == ["include_sites"]


async def test_a_rule_in_exas_page_text_starts_no_entry(run, doubles):
    text = "Above\n\n---\n\nTitle: a line of the page\nBelow"
    doubles.give([Item("https://example.org/a", snippet=text, published="2026-03-02T01:00:00.000+02:00")])
    (hit,) = (await run(backends=["exa"])).results
    assert (hit["snippet"], hit["published"]) == (text, "2026-03-01T23:00:00Z")


async def test_kagi_keeps_every_bucket(run, doubles):
    page = "https://example.org/1"
    doubles["kagi"].buckets = {
        "adjacent_question": [{"url": page, "title": "Neaps", "props": {"question": f"Why {n}?"}} for n in range(3)],
        "related_search": [{"url": "/search?q=neap", "title": "neap"}],
        "direct_answer": [{"url": "", "title": "2 + 2", "snippet": "4"}],
        "a_new_bucket": [{"url": page, "title": "New"}],
    }
    output = await run(backends=["kagi"], limit=2)
    buckets = ["search", "search", "adjacent_question", "adjacent_question", "related_search", "a_new_bucket"]
    assert [(hit["rank"], hit["bucket"]) for hit in output.results] == list(enumerate(buckets, 1))
    assert output.results[3]["metadata"] == {"question": "Why 1?"}
    kagi = output.summary["providers"]["kagi"]
    assert (kagi["trace_id"], kagi["provider_ms"], kagi["notes"]) == ("kagi-trace", 240, ["direct_answer: 2 + 2 4"])


@pytest.mark.parametrize(("lens", "sent"), [("Small Web", "107"), ("15", "15"), ("https://kagi.com/lenses/x",) * 2])
async def test_a_lens_goes_to_kagi_and_is_reported_for_others(run, doubles, lens, sent):
    output = await run(backends=["kagi", "brave"], lens=lens)
    assert doubles["kagi"].calls[0].body["lens_id"] == sent
    assert output.summary["unapplied"] == {"brave": ["lens"]}
