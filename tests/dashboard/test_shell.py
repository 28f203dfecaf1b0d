"""Signing in, the overview and the list of jobs, in Chromium."""

from playwright.sync_api import expect

from models.store import keys
from tests.dashboard.conftest import FLOWER
from tests.support.site import html


def test_with_no_key_set_it_just_opens(page, embedded):
    page.goto(embedded.url)
    expect(page.get_by_role("heading", name="Workers")).to_be_visible()
    expect(page.get_by_role("button", name="Sign out")).to_be_hidden()


def test_signing_in_and_out(page, team, member):
    page.goto(team.url)
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The API key is wrong or was revoked")

    page.get_by_label("API key").fill(f" {member['key']} ")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No jobs yet")).to_be_visible()
    expect(page.get_by_role("heading", name="Workers")).to_be_hidden()
    assert member["key"] not in str(page.context.storage_state())

    page.reload()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.context.cookies() == []


def test_a_revoked_key_is_signed_out(page, visit, team, member):
    visit(key=member["key"])
    with team.db.transaction() as conn:
        keys.revoke(conn, member["id"])
    page.evaluate("location.hash = '#/jobs'")  # No click: a refresh may have taken the links away already.
    expect(page.get_by_label("API key")).to_be_visible()


def test_a_running_job_is_followed_without_losing_focus(page, visit, team, site):
    site.fan(400)
    job = team.submit("crawl", url=site.url, delay=0.1)
    visit()
    expect(page.get_by_role("link", name="Open Flower")).to_have_attribute("href", FLOWER)
    row = page.locator(f"a[href='#/jobs/{job}']")
    expect(row).to_contain_text("left")
    expect(row).to_contain_text("pages/s")
    row.focus()
    site["/other"] = html("Other")
    team.submit("scrape", urls=[f"{site.url}/other"])
    expect(page.get_by_role("link", name=f"{site.url.removeprefix('http://')}/other")).to_be_visible()
    expect(row).to_be_focused()

    page.keyboard.press("Enter")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("status")).to_contain_text("What was saved stays")
    assert team.job(job)["status"] == "cancelled"


def test_jobs_are_filtered_by_status_and_kind(page, visit, team, member, site):
    site.fan(1)
    for kind, request in (("crawl", {"url": site.url}), ("scrape", {"urls": [f"{site.url}/gone"]})):
        team.http.post(f"/v1/{kind}?wait=60", json=request, headers={"Authorization": f"Bearer {member['key']}"})
    visit("/jobs", member["key"])
    rows = page.get_by_role("listitem")
    expect(rows).to_have_count(2)
    page.get_by_role("button", name="Failed").click()
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("http_404")
    page.get_by_role("button", name="Crawl").click()
    expect(page.get_by_text("No such jobs")).to_be_visible()
    page.go_back()
    expect(rows).to_have_count(1)


def test_a_lost_connection_is_told_and_outlived(page, visit):
    visit()
    expect(page.get_by_role("heading", name="Workers")).to_be_visible()
    page.context.set_offline(True)
    page.get_by_role("button", name="1 hour").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    page.get_by_role("button", name="24 hours").click()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_theme_follows_the_system_until_it_is_switched(page, visit):
    page.emulate_media(color_scheme="dark")
    visit()
    expect(page.locator("html")).to_have_css("background-color", "rgb(12, 18, 22)")
    page.get_by_role("button", name="light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("background-color", "rgb(245, 247, 248)")


def test_every_view_fits_a_phone(page, visit, team, site):
    path = "/" + "long" * 60
    site[path] = html("Wide" * 60, "/gone", "https://example.org" + path)
    job = team.run("crawl", url=site.url + path)["id"]
    page.set_viewport_size({"width": 360, "height": 700})
    visit()
    last = {"/": "Back-offs", "/jobs": "Cancelled", "/new": "More options", f"/jobs/{job}": "All settings"}
    for place, text in (last | {f"/jobs/{job}/1": "Source"}).items():
        page.goto(f"{team.url}/#{place}")
        expect(page.get_by_text(text, exact=True).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, place
