import pytest
from firecrawl.v2.types import ScrapeOptions
from firecrawl.v2.utils.error_handler import InternalServerError

from tests.doubles import Item
from tests.doubles.double import reply
from tests.support.site import html


def test_each_source_has_its_own_hits(sdk, doubles, site):
    doubles.give([Item(f"{site.url}/{number}", f"Title {number}", "About tides") for number in range(3)])
    found = sdk.search("tides", limit=2, sources=["web", "news", "images"])
    assert [(hit.url, hit.title, hit.description) for hit in found.web] == [
        (f"{site.url}/{number}", f"Title {number}", "About tides") for number in range(2)
    ]
    assert [(hit.snippet, hit.position) for hit in found.news] == [("About tides", 1), ("About tides", 2)]
    assert len(found.images) == 2 and found.images[0].image_url and not site.hits


def test_filters_reach_the_provider(sdk, doubles):
    doubles.give([Item("https://github.com/acme/tide"), Item("https://other.test/")])
    found = sdk.search("tides", categories=["github"], tbs="qdr:w", country="de")
    query = doubles["brave"].calls[0].query
    assert (query["q"], query["freshness"], query["country"]) == ("tides site:github.com", "pw", "DE")
    assert [(hit.url, hit.category) for hit in found.web] == [("https://github.com/acme/tide", "github")]
    sdk.search("tides", tbs="cdr:1,cd_min:1/2/2026,cd_max:03/04/2026")
    assert doubles["brave"].calls[-1].query["freshness"] == "2026-01-02to2026-03-04"


def test_a_source_has_filters_of_its_own_and_documented_defaults_are_accepted(server, doubles):
    sources = [{"type": "web", "tbs": "qdr:d", "location": "Leeds,England,United Kingdom"}, {"type": "news"}]
    body = {"query": "tides", "sources": sources, "safe": True, "tbs": "qdr:y", "location": "germany", "country": "US"}
    body |= {"highlights": True, "scrapeOptions": {"location": {"country": "US"}}}
    found = server.http.post("/v2/search", json=body).raise_for_status().json()
    sent = {
        call.path.split("/")[-2]: [call.query[name] for name in ("freshness", "country", "safesearch")]
        for call in doubles["brave"].calls
    }
    assert sent == {"web": ["pd", "GB", "strict"], "news": ["py", "DE", "strict"]}
    assert "only the country (GB)" in found["warning"]
    found = server.http.post("/v2/search", json={"query": "tides", "location": "Atlantis"}).json()
    assert found["data"]["web"] and "not applied" in found["warning"]


async def test_hits_are_scraped_when_formats_are_given(async_sdk, doubles, site):
    site["/page"] = html("Tides")
    site.redirect("/hit", "/page")
    doubles.give([Item(f"{site.url}/hit"), Item(f"{site.url}/gone")])
    found = await async_sdk.search("tides", scrape_options=ScrapeOptions(formats=["markdown"]))
    page, gone = found.web
    assert "# Tides" in page.markdown
    assert (page.metadata.source_url, page.metadata.url) == (f"{site.url}/hit", f"{site.url}/page")
    assert gone.url == f"{site.url}/gone" and f"{gone.url} was not scraped" in found.warning


def test_a_failed_provider_is_no_502(sdk, doubles):
    doubles["brave"].script(lambda _: reply({"error": "No"}, 400))
    with pytest.raises(InternalServerError, match="brave"):
        sdk.search("tides")
    assert len(doubles["brave"].calls) == 1
