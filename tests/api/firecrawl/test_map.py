import pytest
from firecrawl.v2.utils.error_handler import RequestTimeoutError, WebsiteNotSupportedError

from tests.api.firecrawl.support import hold, sitemap
from tests.support.site import html


def found(site, links):
    return [link.url.removeprefix(site.url) for link in links]


@pytest.mark.parametrize(
    ("start", "options", "expected"),
    [
        ("/", {}, "/ /blog /blog-old /blog/tide-tables /listed"),
        ("/", {"sitemap": "only"}, "/ /listed"),
        ("/", {"sitemap": "skip"}, "/ /blog /blog-old /blog/tide-tables"),
        ("/", {"limit": 1}, "/"),
        ("/", {"search": "Tide tables", "limit": 1}, "/blog/tide-tables"),
        ("/blog", {}, "/blog /blog-old /blog/tide-tables"),
        ("/blog", {"ignore_query_parameters": False}, "/blog /blog-old /blog/tide-tables /blog?page=2"),
    ],
)
def test_options(sdk, site, start, options, expected):
    site["/"] = site["/index.html"] = html("Front", "/blog", "/index.html", "/gone")
    site["/blog"] = html("Blog", "/blog/tide-tables", "/blog?page=2", "/blog-old", "/")
    site.pages |= {path: html("Page") for path in ("/blog/tide-tables", "/blog-old", "/listed")}
    sitemap(site, "/listed")
    assert sorted(found(site, sdk.map(site.url + start, **options).links)) == expected.split()


async def test_pages_that_were_read_have_titles(async_sdk, site):
    site.fan(1)
    assert [link.title for link in (await async_sdk.map(site.url)).links] == ["Front", "/p0"]


def test_a_slow_site_is_mapped_without_waiting_for_its_pages(stack, site):
    slow = [f"/slow{number}" for number in range(40)]
    site["/"] = html("Front", *slow[:20])
    sitemap(site, *slow[20:])
    for path in slow:
        hold(site, path)
    reply = stack.http.post("/v2/map", json={"url": site.url}).json()
    assert {link["url"].removeprefix(site.url) for link in reply["links"]} == {"/", *slow}
    assert "may have more pages" in reply["warning"] and stack.job(reply["id"])["finished_at"]


def test_a_site_that_cannot_be_read_is_an_error(sdk, site):
    site.reply("/robots.txt", body="User-agent: *\nDisallow: /private")
    hold(site, "/slow")
    with pytest.raises(WebsiteNotSupportedError, match=r"robots\.txt"):
        sdk.map(f"{site.url}/private")
    with pytest.raises(RequestTimeoutError, match="Nothing was found"):
        sdk.map(f"{site.url}/slow", timeout=300)
