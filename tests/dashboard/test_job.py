"""A job's page, in Chromium."""

import json
from html import escape

from playwright.sync_api import expect

from models.store import locking, results
from tests.doubles import Item
from tests.support.site import html

HOSTILE = "<img src=x onerror=alert(1)></b><script>alert(2)</script>"


def rows(page):
    return page.get_by_role("region", name="Results").get_by_role("listitem")


def test_a_short_crawl_says_why_and_resumes_in_one_click(page, visit, team, site):
    site["/"] = html("Front", "/gone", "/a", "/b", "/c", "/private/x", "https://example.org/away")
    site.pages |= {path: html(path) for path in ("/a", "/b", "/c")}
    job = team.run("crawl", url=site.url, max_pages=3, concurrency=1, exclude=["/private/*"])
    visit(f"/jobs/{job['id']}")
    expect(page.get_by_role("status")).to_contain_text("max_pages is 3. 2 known pages not read yet")
    page.get_by_text("Matched exclude").click()
    expect(page.get_by_role("link", name=f"{site.url}/private/x")).to_be_visible()
    expect(page.get_by_text("Outside the scope")).to_contain_text("https://example.org/away")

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
    expect(page.get_by_role("status")).to_contain_text("It saved 1 page, with 2 failed")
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


def test_a_pause_that_the_site_asked_for_is_shown(page, visit, team, site):
    site.reply("/", 429, retry_after="50")
    job = team.submit("crawl", url=site.url)
    visit(f"/jobs/{job}")
    expect(page.get_by_role("status")).to_contain_text("asked for a pause")
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("row", name=site.url.removeprefix("http://"))).to_contain_text("Paused")
    team.http.post(f"/v1/jobs/{job}/cancel")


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


def test_many_results_are_paged_and_filtered(page, visit, team, site):
    site["/"] = html("Front")
    job = team.run("scrape", urls=[site.url])["id"]
    pages = ({"url": f"https://example.org/{n}", "title": f"Page {n}", "markdown": f"word{n}"} for n in range(2, 5_001))
    packed = list(map(results.pack, pages))
    with team.db.transaction() as conn, locking.locked(conn, job) as locked:
        results.append(conn, locked, packed)
    assert len(team.http.get(f"/v1/jobs/{job}/insights").json()["progress"]) == 61

    visit(f"/jobs/{job}")
    expect(rows(page)).to_have_count(25)
    page.get_by_role("button", name="Next").click()
    expect(rows(page).first).to_contain_text("Page 26")
    page.get_by_role("button", name="Previous").click()
    expect(rows(page).first).to_contain_text("Front")
    page.keyboard.press("/")
    page.keyboard.type("org/4999")
    expect(rows(page)).to_have_text(["Page 4999example.org/4999"])

    page.get_by_label("Where to look").select_option("by text")
    page.get_by_label("Find pages").fill("word5000")  # The last to be indexed.
    expect(rows(page).locator("mark")).to_have_text(["word5000"])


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


def test_search_code_docs_and_research_results(page, visit, team, doubles, site):
    site["/"] = html("Tides", text="A neap tide follows the first quarter of the moon.")
    doubles.give([Item(f"{site.url}/", "Tide tables", "A neap tide is weak")])
    jobs = {
        "A neap tide is weak": team.submit("search", query="neap", backends=["brave"]),
        "line 40": team.submit("code", query="neap", backends=["grepapp"]),
        "context7": team.submit("docs", query="neap"),
        "first quarter": team.submit("research", query="neap tide", seeds=[site.url], scorer="words"),
    }
    visit()
    for text, job in jobs.items():
        page.goto(f"{team.url}/#/jobs/{job}")
        expect(rows(page).first).to_contain_text(text)
        rows(page).first.get_by_role("link").click()
        expect(page.get_by_role("dialog").locator(".source pre")).to_contain_text("neap")
