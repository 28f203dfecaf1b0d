"""Which providers are asked, and what becomes of their answers."""

from typing import Any

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import create_model

from common.providers import SERVICES, ProviderKeys, Providers, ProviderSettings
from models.errors import Upstream
from models.requests import SearchRequest
from tests.doubles import Item
from workers.search import probe, run_search, web_search
from workers.search.fusion import fuse
from workers.search.hit import Hit, page_identity

NO_SEARXNG = {"LONGLINE_SEARXNG_URL": ""}
KEYLESS = ["duckduckgo", "exa", "parallel", "keenable", "firecrawl"]


def statuses(output):
    return {name: about["status"] for name, about in output.summary["providers"].items()}


async def test_keyless_providers_are_tried_in_turn(run, doubles):
    doubles["duckduckgo"].fail("challenge")
    doubles["exa"].fail("rate_limit")
    output = await run(env=NO_SEARXNG)
    assert statuses(output) == {"duckduckgo": "failed", "exa": "failed", "parallel": "ok"}
    assert (len(output.results), output.stop_reason) == (3, None)


async def test_when_all_fail_each_is_named_and_no_paid_one_is_asked(run, doubles):
    for name in KEYLESS:
        doubles[name].fail("rate_limit")
    with pytest.raises(Upstream, match=".*".join(f"{name} answered" for name in KEYLESS)):
        await run(env=NO_SEARXNG)
    assert doubles["brave"].calls == doubles["kagi"].calls == []


@pytest.mark.parametrize(
    ("env", "fields", "asked"),
    [
        ({}, {"region": "de"}, ["searxng"]),
        (NO_SEARXNG, {"after": "2026-01-01"}, ["keenable"]),
        (NO_SEARXNG, {"page": 2}, ["exa"]),
        (NO_SEARXNG, {"workflow": "news"}, ["firecrawl"]),
        (NO_SEARXNG, {"workflow": "podcasts"}, ["kagi"]),
        ({"LONGLINE_SEARCH_BACKEND": "Brave"}, {}, ["brave"]),
        ({"LONGLINE_SEARCH_BACKEND": "kagi, ddg"}, {}, ["kagi", "duckduckgo"]),
        ({"LONGLINE_SEARCH_BACKEND": "brave"}, {"backends": ["exa"]}, ["exa"]),
        ({"KAGI_API_KEY": ""}, {"backends": ["all"]}, ["searxng", *KEYLESS, "brave"]),
        ({}, {"backends": ["all"], "workflow": "videos"}, ["searxng", "brave", "kagi"]),
    ],
)
async def test_who_is_asked(run, env, fields, asked):
    assert list(statuses(await run(env=env, **fields))) == asked


async def test_rankings_are_fused(run, doubles):
    doubles["brave"].hits = [Item("https://a.example/"), Item("http://www.both.example/x/?utm_source=b", None)]
    doubles["exa"].hits = [
        Item("https://b.example/"),
        Item("https://both.example/x#top", "Both", published="2026-03-02"),
    ]
    results = (await run(backends=["brave", "exa"])).results
    assert [(hit["url"], hit["providers"]) for hit in results] == [
        ("https://both.example/x#top", ["brave", "exa"]),
        ("https://a.example/", ["brave"]),
        ("https://b.example/", ["exa"]),
    ]
    assert (results[0]["title"], results[0]["published"], results[0]["score"]) == ("Both", "2026-03-02", 0.032258)


def test_different_pages_stay_apart():
    urls = ["https://a.example/" + rest for rest in ("x", "X", "x?id=1", "x?id=2", "x#/one", "x#/two")]
    assert len(set(map(page_identity, urls))) == len(urls)


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.sampled_from("abcd"), st.lists(st.integers(0, 9), unique=True)))
def test_fusion_loses_nothing_and_names_every_provider(rankings):
    hits = {
        name: [Hit(f"https://example.org/{n}", title=str(n)) for n in ranking] for name, ranking in rankings.items()
    }
    fused = fuse(hits).get("", [])
    assert sorted(int(hit.title) for hit in fused) == sorted(set().union(*rankings.values()))
    assert [hit.score for hit in fused] == sorted((hit.score for hit in fused), reverse=True)
    for hit in fused:
        assert hit.providers == [name for name in rankings if int(hit.title) in rankings[name]]


async def test_one_failure_makes_the_job_partial(run, doubles):
    doubles["kagi"].fail("rate_limit")
    output = await run(backends=["kagi", "brave"])
    assert (len(output.results), output.stop_reason) == (3, "provider_failed")
    kagi = output.summary["providers"]["kagi"]
    assert (kagi["trace_id"], kagi["error"]["status"], kagi["error"]["code"]) == ("kagi-trace", 429, "rate_limited")


async def test_a_silent_provider_times_out(run, doubles):
    doubles["brave"].fail("hang")
    with pytest.raises(Upstream, match=r"brave: no answer in 0\.1 s") as caught:
        await run(backends=["brave"], search_timeout=0.1)
    assert caught.value.code == "provider_timeout"


async def test_the_deadline_returns_what_there_is(query_job, doubles):
    doubles["brave"].fail("hang")
    output = await run_search(SearchRequest(query="tides", backends=["brave", "exa"]), query_job(seconds=3))
    assert (statuses(output), output.stop_reason) == ({"brave": "failed", "exa": "ok"}, "timeout")


async def test_research_gets_only_pages(query_job, doubles):
    doubles["kagi"].buckets = {"related_search": [{"url": "/search?q=neap", "title": "neap"}]}
    output = await web_search("tides", 500, query_job(), ["kagi"])
    assert [hit["url"] for hit in output.results] == [f"https://example.org/{n}" for n in (1, 2, 3)]


async def test_the_doctor_probes_every_service(doubles):
    doubles["kagi"].fail("rate_limit")
    doubles["exa"].hits = []
    probes = await probe(doubles.providers(BRAVE_API_KEY=""))
    assert [found.name for found in probes] == list(SERVICES)
    failed = {found.name: found.detail for found in probes if not found.ok}
    assert set(failed) == {"brave", "kagi", "exa"}
    assert "BRAVE_API_KEY" in failed["brave"] and "429" in failed["kagi"]
    assert probes[-1].detail == "offers jev-latest"


async def test_the_doctor_leaves_alone_what_is_not_configured(doubles):
    # The doubles stand in as the default addresses, so that no service counts as moved.
    values = dict(doubles.providers(**NO_SEARXNG).settings)
    defaults = {name: (Any, value) for name, value in values.items()}
    chosen = create_model("Chosen", __base__=ProviderSettings, **defaults)(**values | {"search_backend": "exa"})
    keys = ProviderKeys(**dict.fromkeys(ProviderKeys.model_fields) | {"typesafe_api_key": "wrong-key"})
    providers = Providers(chosen, keys)
    assert [(found.name, found.ok) for found in await probe(providers)] == [("exa", True), ("jev", False)]
    names = [found.name for found in await probe(providers, keyless=True)]
    assert names == [*KEYLESS, "grepapp", "sourcegraph", "context7", "jev"]
