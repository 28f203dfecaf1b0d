"""Pages that a job reads as a browser would."""

import gzip

import pytest
from aiohttp import web

from models.errors import PageError
from tests.support.servers import until
from tests.support.site import html
from workers.crawl import sitemaps
from workers.document import Document

INTRO = "The harbour office measures the water twice a day. " * 8
ROWS = """<table><thead><tr><th>Place<tbody id=rows></table><script>fetch(location.search.slice(1)).then(r => r.json())
    .then(place => rows.innerHTML = `<tr><td>${place}`)</script>"""
APP = """<div id=app></div><script>fetch('/data' + location.pathname).then(r => r.ok ? r.text() : 'Sorry, try later')
    .then(text => app.innerHTML = text)</script>"""
RSS = "<rss><channel><link>/</link><image><url>/logo</url></image><item><link>/a</link><description><![CDATA[<body>]]>"
RSS += "</description></item><item><guid>https://site.test/b</guid></item></channel></rss>"
ATOM = '<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://site.test/x/"><entry><link rel="edit" href="/no"/>'
ATOM += '<link href="../a"/></entry><entry><link rel="alternate" href="/b"/></entry></feed>'
URLSET = '<?xml version="1.0" encoding="UTF-16"?><urlset><url><loc>/a</loc></url><url><loc>/b</loc></url></urlset>'


def test_scripts_frames_and_challenges(embedded, site):
    site.pages |= {"/rows": html("Tides", text=INTRO + ROWS), "/end": html("End", text="You have arrived")}
    site["/frame"] = html("Outer", text=f"{INTRO}<iframe src=/end></iframe>")
    site["/script"] = "<title>Moved</title><p>Redirecting...</p><script>location.replace('/end')</script>"
    site.reply("/header", body="<p>Moved", refresh="0; url=/end")
    site.reply("/good", body='"North pier"')
    site.reply("/bad", 500)
    site.reply("/waf", 202, x_amzn_waf_action="challenge")
    site.reply("/captcha", 405, "<title>Human Verification</title><script>window.gokuProps = {}</script>")
    wanted = {"/rows?/good": "North pier", **dict.fromkeys(["/frame", "/script", "/header"], "You have arrived")}
    wanted |= {"/rows?/bad": "http_500", "/waf": "challenge", "/captcha": "challenge"}
    job = embedded.run("scrape", urls=[site.url + path for path in wanted])
    got = {r["requested_url"].removeprefix(site.url): r["markdown"] or r["error"]["code"] for r in job["results"]}
    assert [path for path, text in wanted.items() if text not in got[path]] == []
    assert site.fetched.count("/bad") == 3
    static = embedded.run("scrape", urls=[f"{site.url}/rows?/good"], render="never")["results"][0]
    assert (static["outcome"], static["rendered"]) == ("ok", False)


def test_a_crawl_waits_out_the_failure_of_its_pages_data(embedded, site):
    async def data(request):
        if request.path == "/data/p6" and not outage:
            outage.append(True)
        if outage == [True]:
            return web.Response(status=502)
        links = [f"/p{number}" for number in range(10)]
        return html(request.path, *links, text=f"Data of {request.path}. {INTRO * 6}")

    outage, paths = [], ["/", *(f"/p{number}" for number in range(10))]
    site.pages |= dict.fromkeys(paths, APP) | {f"/data{path}": data for path in paths}
    job_id = embedded.submit("crawl", url=site.url, concurrency=2)
    until(lambda: embedded.job(job_id)["summary"].get("waiting", {}).get("reason") == "site_unavailable")
    outage[0] = False
    assert ["Data of" in (result["markdown"] or "") for result in embedded.finish(job_id)["results"]] == [True] * 11


def test_a_crawl_may_start_at_a_feed(embedded, site):
    site.reply("/feed", body=RSS.replace("https://site.test", site.url), content_type="application/rss+xml")
    site.pages |= {path: html(path) for path in ("/a", "/b")}
    assert sorted(result["title"] for result in embedded.run("crawl", url=f"{site.url}/feed")["results"]) == [
        "/a",
        "/b",
    ]


@pytest.mark.parametrize(
    "body", [RSS.encode(), ATOM.encode(), URLSET.encode("utf-16"), gzip.compress(URLSET.encode("utf-16-be"), mtime=0)]
)
def test_feeds_and_utf16_are_sitemaps(body):
    document = Document("https://site.test/list", body)
    assert sitemaps.is_sitemap(document)
    assert sitemaps.read(document) == (["https://site.test/a", "https://site.test/b"], [])


@pytest.mark.parametrize("body", [b"", b"\n", b'<?xml version="1.0"?>\n', b"<urlset/>", gzip.compress(b"", mtime=0)])
def test_an_empty_sitemap_lists_nothing(body):
    assert sitemaps.read(Document("https://site.test/sitemap.xml", body)) == ([], [])


def test_a_zipped_sitemap_that_is_cut_short_fails():
    with pytest.raises(PageError, match="cut short"):
        sitemaps.read(Document("https://site.test/sitemap.xml.gz", gzip.compress(RSS.encode())[:-20]))
