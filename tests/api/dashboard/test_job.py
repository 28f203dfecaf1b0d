"""A job's page, in Chromium."""

import base64
import json
import re
import zipfile
from html import escape

from playwright.sync_api import expect

from tests.api.dashboard.conftest import on_both_stacks, rows
from tests.support import outages
from tests.support.jobs import page as saved
from tests.support.jobs import seed
from tests.support.site import html

HOSTILE = "<img src=x onerror=alert(1)></b><script>alert(2)</script>"


@on_both_stacks
def test_a_short_crawl_says_why_and_resumes_in_one_click(page, visit, team, site):
    site["/"] = html("Front", "/gone", "/a", "/b", "/c", "/private/x", "https://example.org/away")
    site.pages |= {path: html(path) for path in ("/a", "/b", "/c")}
    job = team.run("crawl", url=site.url, max_pages=3, concurrency=1, exclude=["/private/*"])
    visit(f"/jobs/{job['id']}")
    expect(page.get_by_role("status")).to_contain_text("max_pages is 3. 2 known pages not read yet")
    page.get_by_text("Matched exclude").click()
    expect(page.get_by_role("link", name="/private/x")).to_be_visible()
    expect(page.get_by_text("Outside the scope")).to_contain_text("example.org/away")

    page.get_by_role("button", name="Resume up to 6 pages").click()
    expect(rows(page)).to_have_count(5)
    page.get_by_role("button", name="answered 404").click()
    expect(rows(page)).to_have_count(1)

    site["/gone"] = html("Back again")
    page.get_by_role("button", name="Retry failed pages").click()
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.get_by_role("button", name="All", exact=True).click()
    expect(rows(page).last).to_contain_text("Back again")


def test_a_completed_crawl_says_when_it_brought_back_little(page, visit, team, site):
    site["/"] = html("Alone")
    visit(f"/jobs/{team.run('crawl', url=site.url)['id']}")
    expect(page.get_by_role("status")).to_contain_text("It links to no other page. If scripts write its links")

    site["/"] = html("Front", "/gone", "/lost")
    page.goto(f"{team.url}/#/jobs/{team.run('crawl', url=site.url)['id']}")
    expect(page.get_by_role("status")).to_contain_text("2 of 3 pages failed, with HTTP 404")
    expect(rows(page).last).to_contain_text("It answered 404")


def test_a_resume_asks_for_the_secrets_that_were_erased(page, visit, team, site):
    site.fan(1)
    job = team.run("crawl", url=site.url, max_pages=1, headers={"X-Token": "first"})
    visit(f"/jobs/{job['id']}")
    page.get_by_role("button", name="Resume up to 2 pages").click()
    page.get_by_label("Headers").fill('{"X-Token": "second"}')
    page.get_by_role("button", name="Resume", exact=True).click()
    expect(rows(page)).to_have_count(2)
    assert site.page_hits[-1].headers["X-Token"] == "second"


def test_a_job_that_was_signed_out_says_so_and_resumes_with_new_cookies(page, visit, team, site):
    async def members_only(request):
        if request.path == "/login" or (len(site.page_hits) > 12 and request.cookies.get("id") == "old"):
            return await outages.to_sign_in(request)
        return pages[request.path]

    site.fan(20)
    pages, site.pages = site.pages, dict.fromkeys([*site.pages, "/login"], members_only)
    job = team.run("crawl", url=site.url, cookies={"id": "old"}, concurrency=1, outage_timeout=0.1)
    visit(f"/jobs/{job['id']}")
    expect(page.get_by_role("status")).to_contain_text(re.compile("Gave up: .* asks for a login"))
    page.get_by_role("button", name="Resume with credentials").click()
    page.get_by_label("Cookies").fill('{"id": "new"}')
    page.get_by_role("button", name="Resume", exact=True).click()
    expect(page.get_by_text("Completed")).to_be_visible()
    expect(rows(page)).to_have_count(21)


def test_dead_links_copies_and_left_out_links_are_traced(page, visit, team, site):
    site["/"] = html("Front", "/gone", "/a", "/copy", "/private/1", "/private/2")
    site["/a"] = site["/copy"] = html("The same", text="These words stand on two pages of the site. " * 20)
    visit(f"/jobs/{team.run('crawl', url=site.url, exclude=['/private/*', '/typo/*'])['id']}")
    expect(rows(page).filter(has_text="http_404")).to_contain_text("Linked from")
    expect(rows(page).filter(has_text="duplicate")).to_contain_text("A copy of")
    expect(page.locator("summary", has_text="Matched exclude").locator("b")).to_have_text("2")
    expect(page.get_by_text("/typo/* in exclude matched no link")).to_be_visible()
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Broken links").click()
    assert f"{site.url}/gone" in download.value.path().read_text()


def test_a_double_click_resumes_once(page, visit, team, site):
    site.fan(3)
    visit(f"/jobs/{team.run('crawl', url=site.url, max_pages=1)['id']}")
    page.get_by_role("button", name="Resume up to 2 pages").dblclick(delay=100)
    expect(page.get_by_role("button", name="Resume up to 4 pages")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(rows(page)).to_have_count(2)


def test_only_what_can_work_is_offered(page, visit, team, site):
    site["/"] = html("Front")
    job = team.run("crawl", url=site.url, include=["/docs/*"])
    assert team.http.post(f"/v1/jobs/{job['id']}/resume").json()["code"] == "nothing_to_resume"
    visit(f"/jobs/{job['id']}")
    expect(page.get_by_role("status")).to_contain_text("Failed: not_included")
    expect(page.get_by_role("button", name=re.compile("Try again|Resume"))).to_have_count(0)

    page.goto(f"{team.url}/#/jobs/{team.run('scrape', urls=[f'{site.url}/gone'])['id']}")
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    page.get_by_role("button", name="Export").click()
    expect(page.get_by_role("link", name="JSON Lines")).to_be_visible()
    expect(page.get_by_role("link", name="zip")).to_have_count(0)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Resume with").click()
    expect(page.get_by_label("Retry failed")).to_be_visible()
    expect(page.get_by_label("Max pages")).to_have_count(0)


def test_screenshots_are_exported_as_image_files(page, visit, team):
    png = base64.b64encode(page.screenshot(clip={"x": 0, "y": 0, "width": 2, "height": 2})).decode()
    shot = saved("/a", None, screenshot=f"data:image/png;base64,{png}")
    visit(f"/jobs/{seed(team.db, [shot], formats=['screenshot'])}")
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Screenshots").click()
    assert any(name.endswith(".png") for name in zipfile.ZipFile(download.value.path()).namelist())


def test_hostile_titles_and_markdown_stay_text(page, visit, team, site):
    markdown = (
        f"# Notes\n\n{HOSTILE}\n\n<style>*{{display:none}}</style> <iframe src='{site.url}/frame'></iframe>\n\n"
        f"![tracker]({site.url}/pixel.png) [run](javascript:alert(3)) [data](data:text/html,x) [fine](/fine)\n\n"
        "| a |\n|:-:|\n| 1 |\n"
    )
    site["/"] = html(escape(HOSTILE), "/notes.md")
    site.reply("/notes.md", body=markdown, content_type="text/markdown")
    job = team.run("crawl", url=site.url, max_depth=1, exclude=["/fine"])
    fetched = site.fetched
    visit(f"/jobs/{job['id']}")
    page.get_by_role("link", name=HOSTILE).click()
    reader = page.get_by_role("dialog")
    expect(reader.locator("header h2")).to_have_text(HOSTILE)

    page.keyboard.press("ArrowRight")
    article = reader.get_by_role("article")
    expect(article.get_by_role("heading", name="Notes")).to_be_visible()
    expect(article).to_contain_text(HOSTILE)
    expect(article.get_by_role("link")).to_have_attribute("href", f"{site.url}/fine")
    expect(article.get_by_role("cell")).to_have_css("text-align", "center")
    assert reader.locator(".source pre").text_content() == job["results"][1]["markdown"]
    expect(page.locator("main").locator("img, script, style, iframe")).to_have_count(0)
    assert site.fetched == fetched

    page.keyboard.press("Escape")
    expect(page).to_have_url(f"{team.url}/#/jobs/{job['id']}")
    expect(page.get_by_role("link", name=HOSTILE)).to_be_focused()


def test_text_is_searched_and_exported_then_the_job_is_deleted(page, visit, team, site):
    site.fan(2)
    site["/p1"] = html("Tides", text="A neap tide follows the first quarter of the moon.")
    job = team.run("crawl", url=site.url)["id"]
    visit(f"/jobs/{job}")
    page.get_by_label("Where to look").select_option("by text")
    page.get_by_label("Find pages").fill("neap (")
    expect(rows(page).locator("mark")).to_have_text(["neap"])

    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON Lines").click()
    assert download.value.url.startswith(f"{team.url}/v1/")  # Not a blob in memory.
    assert {json.loads(line)["title"] for line in download.value.path().read_text().splitlines()} >= {"Front", "Tides"}

    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", name="Jobs", exact=True)).to_be_visible()
    page.go_back()
    expect(page.get_by_text("There is no job")).to_be_visible()


def test_a_map_offers_only_the_exports_that_need_no_text(page, visit, team, site):
    site.fan(1)
    visit(f"/jobs/{team.run('map', url=site.url)['id']}")
    page.get_by_role("button", name="Export").click()
    expect(page.get_by_role("dialog").locator("a b")).to_have_text(["JSON Lines", "llms.txt"])


def test_a_recrawl_shows_what_changed(page, visit, team, site):
    site.fan(2)
    job = team.run("crawl", url=site.url, max_pages=50)["id"]
    site["/p1"] = html("/p1", "/", text="Other words stand here now.")
    visit(f"/jobs/{job}")
    page.get_by_role("link", name="Check for changes").click()
    expect(page.get_by_label("Max pages")).to_have_value("50")
    page.get_by_role("button", name="Start crawl").click()
    page.get_by_role("button", name="Changed").click()
    expect(rows(page)).to_have_count(1)
    rows(page).get_by_role("link").click()
    expect(page.locator(".diff [data-state=new]")).to_have_text("+Other words stand here now.")
    page.get_by_text("Changed words").click()
    expect(page.locator(".diff ins")).to_contain_text(["Other words stand here now"])

    later = team.http.get("/v1/jobs").json()["jobs"][0]["id"]
    team.http.delete(f"/v1/jobs/{job}").raise_for_status()
    page.goto(page.url.partition("#")[0] + f"#/jobs/{later}")
    page.get_by_role("link", name="Run again").click()
    page.get_by_role("button", name="Start crawl").click()
    expect(page.get_by_role("link", name="an earlier crawl")).to_have_attribute("href", f"#/jobs/{later}")


def test_research_results_show_their_evidence(page, visit, team, site):
    site["/"] = html("Tides", text="A neap tide follows the first quarter of the moon.")
    visit(f"/jobs/{team.submit('research', query='neap tide', seeds=[site.url], scorer='words')}")
    expect(rows(page).first).to_contain_text("first quarter")
