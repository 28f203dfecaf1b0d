from langchain_firecrawl import FirecrawlLoader

from tests.doubles import Item


def test_the_loader_in_each_mode(server, doubles, site):
    def load(mode, **more):
        return FirecrawlLoader(site.url, api_key=server.key, api_url=server.url, mode=mode, **more).load()

    site.fan(2)
    doubles.give([Item(site.url, "Front", "About tides")])
    (page,) = load("scrape")
    assert page.page_content.startswith("# Front") and page.metadata["source_url"] == site.url
    assert sorted(page.metadata["title"] for page in load("crawl")) == ["/p0", "/p1", "Front"]
    assert sorted(page.page_content for page in load("map")) == [f"{site.url}/{name}" for name in ("", "p0", "p1")]
    assert [page.page_content for page in load("search", query="tides")] == ["About tides"]
