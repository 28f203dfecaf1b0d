import base64
import http.server
import ssl
import struct
import threading

import pytest
import trustme
from firecrawl import Firecrawl
from firecrawl.v2.utils import error_handler as errors

from tests.api.firecrawl.support import hold
from tests.support.documents import make_pdf
from tests.support.site import Site, html

ARTICLE = """<!doctype html><html lang="en"><head><title>Tides</title><base href="/static/">
<meta name="description" content="About tides"><meta property="og:image" content="/card.png">
<meta property="og:locale:alternate" content="fr_FR"><meta name="keywords" content="sea, moon">
<meta name="statusCode" content="x"><link rel="shortcut icon" href="icon.png"></head>
<body><nav><a href="/menu">Menu entry</a></nav><main><h1>Tides</h1>
<p class="lead" data-id="7">The moon pulls the sea twice a day, and the sun helps it a little.</p>
<p class="aside" data-id="8">Spring tides follow the new moon.</p>
<img src="a.png" srcset="w_1,h_1/b.png 1x,c.png 2x, d.png" alt="Chart"><img src="data:image/gif;base64,AAAA"></main>"""
APP = """<!doctype html><title>App</title><meta name="viewport" content="width=device-width">
<main style="height: 3000px"><h1>An application with a form</h1><input id="q"><p id="out"></p>
<button onclick="out.append(' one')">1</button><button onclick="out.append(' two')">2</button></main>
<script>q.onkeydown = e => { if (e.key == 'Enter') out.append(' typed ' + q.value) }
out.append('width ' + innerWidth)</script>"""


def size(screenshot):
    return struct.unpack(">II", base64.b64decode(screenshot.removeprefix("data:image/png;base64,"))[16:24])


def test_a_scrape_gives_markdown_and_metadata(sdk, site):
    site["/tides"] = ARTICLE
    site.redirect("/old", "/tides")
    given = f"{site.url.removeprefix('http://')}/old"
    page = sdk.scrape(given)
    about = page.metadata

    assert "The moon pulls" in page.markdown and "Menu entry" not in page.markdown
    assert page.html is page.raw_html is page.links is None
    assert (about.source_url, about.url, about.status_code) == (given, f"{site.url}/tides", 200)
    assert (about.title, about.description, about.language, about.keywords) == (
        "Tides",
        "About tides",
        "en",
        "sea, moon",
    )
    assert (about.og_image, about.og_locale_alternate) == ("/card.png", ["fr_FR"])
    assert about.favicon == f"{site.url}/static/icon.png"


async def test_the_async_client_gets_every_format(async_sdk, site):
    site["/"] = ARTICLE
    page = await async_sdk.scrape(site.url, formats=["html", "rawHtml", "links", "images"], only_main_content=False)
    assert page.markdown is None and page.raw_html == ARTICLE and "Menu entry" in page.html
    assert page.links == [f"{site.url}/menu"]
    names = ["static/a.png", "static/w_1,h_1/b.png", "static/c.png", "static/d.png", "card.png"]
    assert page.images == [f"{site.url}/{name}" for name in names]


def test_attributes_and_nulls(server, site):
    site["/"] = ARTICLE
    formats = [{"type": "attributes", "selectors": [{"selector": "p", "attribute": "data-id"}]}]
    body = {"url": site.url, "formats": formats, "timeout": None, "profile": None, "lockdown": False}
    data = server.http.post("/v2/scrape", json=body).json()["data"]
    assert data["attributes"] == [{"selector": "p", "attribute": "data-id", "values": ["7", "8"]}]
    assert set(data) == {"attributes", "metadata"} and None not in data["metadata"].values()


def test_tags_headers_and_languages(sdk, site):
    site["/"] = ARTICLE
    options = {"headers": {"X-Token": "abc"}, "location": {"languages": ["de", "en"]}}
    page = sdk.scrape(site.url, include_tags=["p"], exclude_tags=[".aside"], **options)
    assert page.markdown.strip() == "The moon pulls the sea twice a day, and the sun helps it a little."
    assert site.page_hits[0].headers.items() >= {"X-Token": "abc", "Accept-Language": "de, en"}.items()
    assert "`includeTags` matched nothing" in sdk.scrape(site.url, include_tags=["table"]).warning


def test_a_pdf(sdk, site):
    site.reply("/paper.pdf", body=make_pdf([("R", 10, 72, 720, "High water at noon.")]), content_type="application/pdf")
    page = sdk.scrape(f"{site.url}/paper.pdf", parsers=[{"type": "pdf", "mode": "fast"}])
    assert "High water at noon." in page.markdown
    assert (page.metadata.num_pages, page.metadata.content_type) == (1, "application/pdf")


def test_only_a_max_age_that_was_asked_for_uses_the_cache(sdk, site):
    site["/"] = html("First")
    assert sdk.scrape(site.url, max_age=60_000).metadata.cache_state == "miss"
    site["/"] = html("Second")
    cached = sdk.scrape(site.url, max_age=60_000).metadata
    assert (cached.title, cached.cache_state) == ("First", "hit") and cached.cached_at
    assert sdk.scrape(site.url, formats=["markdown"]).metadata.title == "Second"  # The SDK adds its four hours.
    assert sdk.scrape(site.url, max_age=60_000, store_in_cache=False).metadata.title == "Second"


def test_a_sites_own_404_is_a_page(sdk, site):
    page = sdk.scrape(f"{site.url}/missing")
    assert (page.markdown, page.metadata.status_code, page.metadata.error) == ("", 404, "Not Found")


def test_actions_and_screenshots(server, site):
    site["/"] = APP
    actions = [
        {"type": "click", "selector": "#q"},
        {"type": "write", "text": "tide"},
        {"type": "press", "key": "Enter"},
        {"type": "click", "selector": "button", "all": True},
        {"type": "wait", "selector": "#out"},
        {"type": "scroll", "direction": "down"},
        {"type": "screenshot", "viewport": {"width": 800, "height": 600}},
        {"type": "scrape"},
    ]
    data = server.http.post("/v2/scrape", json={"url": site.url, "actions": actions, "waitFor": 10}).json()["data"]
    assert "width 800 typed tide one two" in data["markdown"] and "screenshot" not in data
    assert size(data["actions"]["screenshots"][0]) == (800, 600)
    assert " two</p>" in data["actions"]["scrapes"][0]["html"]


def test_a_phone_never_shares_the_cache_with_a_desktop(sdk, site):
    site["/"] = APP
    options = {"formats": ["markdown", {"type": "screenshot", "full_page": True}], "max_age": 60_000}
    desktop, phone = sdk.scrape(site.url, **options), sdk.scrape(site.url, mobile=True, **options)
    assert "width 1280" in desktop.markdown and "width 360" in phone.markdown
    assert size(phone.screenshot)[0] == 360 and size(phone.screenshot)[1] > 3_000
    agents = [hit.headers["User-Agent"] for hit in site.page_hits if hit.path == "/"]
    assert [("Longline" in agent, "Mobile" in agent) for agent in agents] == [(True, False), (True, True)]


def test_a_timeout_is_408_and_ends_the_job(server, sdk, site):
    hold(site, "/")
    with pytest.raises(errors.RequestTimeoutError, match="1 s"):
        sdk.scrape(site.url, timeout=1_000)
    assert server.http.get("/v1/jobs", params={"limit": 1}).json()["jobs"][0]["finished_at"]


def test_a_failed_site_is_500_so_that_it_is_asked_once(sdk, site):
    site.reply("/", body=b"\0\1", content_type="video/mp4")
    with pytest.raises(errors.InternalServerError, match="video/mp4"):
        sdk.scrape(site.url)
    assert site.fetched == ["/"]


def test_robots_and_the_guard_stand(sdk, site):
    site.reply("/robots.txt", body="User-agent: *\nDisallow: /", content_type="text/plain")
    with pytest.raises(errors.WebsiteNotSupportedError, match=r"robots\.txt"):
        sdk.scrape(site.url)
    with Site("127.0.0.2") as forbidden, pytest.raises(errors.BadRequestError, match="LONGLINE_ALLOW_HOSTS"):
        sdk.scrape(forbidden.url)
    assert not site.fetched and not forbidden.hits


def test_tls_is_verified_although_the_sdk_asks_to_skip_it(sdk):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as site:
        site.socket = context.wrap_socket(site.socket, server_side=True)
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        with pytest.raises(errors.TLSError, match="skipTlsVerification"):
            sdk.scrape(f"https://127.0.0.1:{site.server_port}/", formats=["markdown"])
        site.shutdown()


def test_a_wrong_key(server, site):
    with pytest.raises(errors.UnauthorizedError, match="wrong"):
        Firecrawl(api_key="fc-wrong", api_url=server.url).scrape(site.url)
