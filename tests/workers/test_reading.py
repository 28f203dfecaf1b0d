"""What the service makes of shells, challenges, the cache and re-crawls."""

import asyncio
import time
from hashlib import md5

import pytest
from aiohttp import web

from tests.support.site import html

PARTLY_BUILT = f"""<h1>Tides</h1><p>{"Some words of introduction. " * 12}</p>
    <table><thead><tr><th>Place<th>Height</thead><tbody id=rows></tbody></table><script>%s</script>"""
SHELL = """<!doctype html><title>App</title><div id="root"></div><script>
function show() { root.innerHTML = `<h1>Route ${location.pathname + location.hash}</h1><p>Written by a script.</p>%s` }
show(); addEventListener("hashchange", show)</script>"""


def with_etag(site, path, body, statuses):
    async def page(request):
        tag = f'"{md5(body.encode()).hexdigest()}"'
        status = 304 if request.headers.get("If-None-Match") == tag else 200
        statuses.append((path, status))
        return web.Response(
            status=status, text=body if status == 200 else None, content_type="text/html", headers={"ETag": tag}
        )

    site[path] = page


def test_a_shell_is_rendered_and_a_site_of_shells_is_soon_fetched_once_a_page(embedded, site):
    shell = SHELL % "".join(f"<a href=/p{n}>{n}</a>" for n in range(8))
    site.pages = {path: shell.replace("App", f"App {path}") for path in ["/", *(f"/p{n}" for n in range(8))]}
    job = embedded.run("crawl", url=site.url, concurrency=1)
    assert [(result["rendered"], "Written by a script" in result["markdown"]) for result in job["results"]] == [
        (True, True)
    ] * 9
    assert len([path for path in site.fetched if path in site.pages]) <= 9 + 3


def test_hash_routes_are_pages_of_their_own(embedded, site):
    site["/"] = SHELL % '<a href="#/one">one</a> <a href="#/two">two</a> <a href="#top">top</a>'
    job = embedded.run("crawl", url=site.url)
    assert sorted(result["url"].removeprefix(site.url) for result in job["results"]) == ["/", "/#/one", "/#/two"]
    assert all(f"Route {result['url'].removeprefix(site.url)}\n" in result["markdown"] for result in job["results"])


def test_without_a_browser_static_pages_work_and_a_shell_names_the_command(new_stack, site, tmp_path):
    stack = new_stack(workers=1, PATH=str(tmp_path), PLAYWRIGHT_BROWSERS_PATH=str(tmp_path), LONGLINE_BROWSER_PATH="")
    site["/"], site["/app"], site["/tides"] = html("Front", "/app"), SHELL % "", PARTLY_BUILT % ""
    [part] = stack.run("scrape", urls=[f"{site.url}/tides"])["results"]
    assert part["outcome"] == "ok" and "longline browser install" in part["metadata"]["warning"]
    static, shell = stack.run("crawl", url=site.url)["results"]
    assert (static["outcome"], shell["error"]["code"]) == ("ok", "browser_missing")
    assert "longline browser install" in shell["error"]["message"]


def test_a_partly_built_page_fails_if_its_render_does(embedded, site):
    site["/"] = PARTLY_BUILT % "location.reload()"
    [result] = embedded.run("scrape", urls=[site.url])["results"]
    assert (result["outcome"], result["error"]["code"]) == ("failed", "too_many_redirects")


def test_what_is_not_content_is_never_reported_as_content(embedded, site):
    site["/shell"] = SHELL % ""
    site.reply("/404", 404, html("Lost", text="A long story. " * 200))
    site.reply("/403", 403, "<title>Just a moment...</title><p>Checking your browser", cf_mitigated="challenge")
    site.reply("/file", body=b"PK\x03\x04" + bytes(range(256)), content_type="application/zip")
    job = embedded.run("scrape", urls=[site.url + path for path in site.pages], render="never")
    codes = {result["url"].removeprefix(site.url): result["error"]["code"] for result in job["results"]}
    assert codes == {"/shell": "needs_browser", "/404": "http_404", "/403": "challenge", "/file": "unsupported_type"}
    assert job["status"] == "failed"


def test_a_meta_refresh_is_a_redirect(embedded, site):
    site["/"], site["/new"] = '<meta http-equiv="refresh" content="0; url=/new">', html("New")
    [result] = embedded.run("crawl", url=site.url)["results"]
    assert (result["url"], result["title"]) == (f"{site.url}/new", "New")


def test_a_scrape_can_ask_for_llms_txt(embedded, site):
    site["/docs"] = html("Docs")
    assert embedded.run("scrape", urls=[f"{site.url}/docs"], llms_txt=True)["results"][0]["title"] == "Docs"
    site.reply("/llms.txt", body="# For models\n\n- [Docs](/docs)\n", content_type="text/plain")
    [result] = embedded.run("scrape", urls=[f"{site.url}/docs"], llms_txt=True)["results"]
    assert (result["url"], result["markdown"][:12]) == (f"{site.url}/llms.txt", "# For models")


def test_the_cache_serves_young_pages_and_revalidates_old_ones(stack, site):
    statuses = []
    with_etag(site, "/", html("Cached"), statuses)

    def scrape(**options):
        [result] = stack.run("scrape", urls=[site.url], **options)["results"]
        assert result["title"] == "Cached"
        return "cached_at" in result["metadata"]

    assert [scrape(), scrape(max_age=60), scrape(max_age=60), scrape()] == [False, False, True, False]
    time.sleep(0.1)
    assert scrape(max_age=0.05)
    assert [status for _, status in statuses] == [200, 200, 200, 304]


@pytest.mark.parametrize("header", ["private", "max-age=60, Private", 'private="x"', "no-store"])
def test_the_cache_keeps_nothing_that_the_site_marks_as_not_to_be_shared(embedded, site, header):
    site.reply("/", body=html("Mine"), cache_control=header)
    for _ in range(2):
        assert embedded.run("scrape", urls=[site.url], max_age=60)["counts"]["ok"] == 1
    assert site.fetched == ["/", "/"]


def test_the_cache_follows_a_page_that_has_moved(embedded, site):
    async def dated(request):
        if "If-Modified-Since" in request.headers:
            return web.Response(status=304)
        headers = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
        return web.Response(text=html(request.path), content_type="text/html", headers=headers)

    def title(max_age):
        return embedded.run("scrape", urls=[f"{site.url}/old"], max_age=max_age)["results"][0]["title"]

    site.pages |= {"/old": dated, "/new": dated}
    assert title(60) == "/old"
    site.redirect("/old", "/new")
    assert (title(0.001), title(60), site.fetched) == ("/new", "/new", ["/old", "/old", "/new"])


def test_the_cache_takes_a_content_type_that_is_not_utf8(embedded, site):
    async def raw(request):
        body = html("Odd").encode()
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=caf\xe9\r\nContent-Length: %d\r\n\r\n" % len(body)
        request.transport.write(head + body)
        request.transport.close()
        return web.Response()

    site["/"] = raw
    titles = [embedded.run("scrape", urls=[site.url], max_age=60)["results"][0]["title"] for _ in range(2)]
    assert (titles, site.fetched) == (["Odd", "Odd"], ["/"])


def test_what_credentials_fetched_never_serves_another_job(stack, site):
    site["/"] = lambda request: asyncio.sleep(0, html(request.headers.get("X-User", "nobody")))
    jobs = [
        stack.run("scrape", urls=[site.url], max_age=60, headers=h) for h in ({"X-User": "ann"}, {}, {"X-User": "bob"})
    ]
    assert [job["results"][0]["title"] for job in jobs] == ["ann", "nobody", "bob"]


def test_a_recrawl_marks_each_page_against_the_earlier_one(stack, site):
    statuses = []
    with_etag(site, "/", html("Front", "/hub", "/edited", "/gone", "/broken"), statuses)
    with_etag(site, "/hub", html("Hub", "/deep"), statuses)
    site.pages |= {"/edited": html("Edited", "/orphan"), "/deep": html("Deep"), "/orphan": html("Orphan")}
    site.pages |= {"/gone": html("Gone"), "/broken": html("Broken")}
    first = stack.run("crawl", url=site.url)

    site.pages |= {
        "/edited": html("Edited", text="Other words."),
        "/deep": html("Deep", "/fresh"),
        "/fresh": html("Fresh"),
    }
    del site.pages["/gone"]
    site.reply("/broken", 403)
    second = stack.run("crawl", url=site.url, since=first["id"])
    by_path = {result["url"].removeprefix(site.url): result for result in second["results"]}
    assert {path: result.get("change") for path, result in by_path.items()} == {
        **dict.fromkeys(["/", "/hub", "/orphan"], "same"),
        **{"/edited": "changed", "/deep": "changed", "/fresh": "new", "/gone": "removed", "/broken": None},
    }
    assert "+Other words." in by_path["/edited"]["diff"]
    assert set(statuses[2:]) == {("/", 304), ("/hub", 304)}
    assert by_path["/"]["markdown"] == first["results"][0]["markdown"]

    stack.http.delete(f"/v1/jobs/{first['id']}")
    site["/fresh"] = html("Fresher")
    third = stack.run("crawl", url=site.url, since=second["id"], changes_only=True)
    assert [result["title"] for result in third["results"] if result["outcome"] == "ok"] == ["Fresher"]
