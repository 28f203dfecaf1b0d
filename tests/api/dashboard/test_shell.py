"""Signing in, live updates, the theme and small screens, in Chromium."""

import httpx
from playwright.sync_api import expect

from models.store.callers import keys
from tests.api.dashboard.conftest import FLOWER, on_both_stacks
from tests.api.dashboard.tls_proxy import tls_proxy
from tests.support.site import html


def test_with_no_key_set_it_just_opens(page, embedded):
    page.goto(embedded.url)
    expect(page.get_by_role("heading", name="Workers")).to_be_visible()
    expect(page.get_by_role("button", name="Sign out")).to_be_hidden()


@on_both_stacks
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
    expect(page.get_by_role("banner")).to_contain_text("member")
    cookie = "{name}={value}".format(**page.context.cookies()[0])
    copied = {"Cookie": cookie, "Longline-Session": page.evaluate("localStorage.session")}
    assert httpx.get(f"{team.url}/v1/jobs", headers=copied).status_code == 200
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.context.cookies() == []
    assert httpx.get(f"{team.url}/v1/jobs", headers=copied).status_code == 401


def test_it_works_behind_a_proxy_that_ends_tls(page, visit, team, site):
    site.fan(1)
    with tls_proxy(team.port) as url:
        visit("/new", url=url)
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
        expect(page.locator("pre.command")).to_contain_text(f"{url}/v1/crawl")
        page.get_by_label("URL", exact=True).fill(site.url)
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="Run again")).to_be_visible()
        page.get_by_role("button", name="Export").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="llms.txt").click()
        assert "Front" in download.value.path().read_text()
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("API key")).to_be_visible()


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
    expect(page.get_by_text("Sign in as longline")).to_be_visible()
    row = page.locator(f".jobs a[href='#/jobs/{job}']")
    expect(row).to_contain_text("left")
    expect(row).to_contain_text("pages/s")
    row.focus()
    site["/other"] = html("Other")
    team.submit("scrape", urls=[f"{site.url}/other"])
    expect(page.locator(".jobs").get_by_role("link", name=f"{site.url.removeprefix('http://')}/other")).to_be_visible()
    expect(row).to_be_focused()

    page.keyboard.press("Enter")
    expect(page.get_by_text("Running on worker-")).to_be_visible()
    expect(page.get_by_role("link", name="Its task in Flower")).to_have_attribute("href", f"{FLOWER}task/{job}")
    page.get_by_role("button", name="Cancel").dblclick(delay=150)
    expect(page.get_by_role("status")).to_contain_text("What was saved stays")
    expect(page.get_by_role("link", name="Check for changes")).to_be_visible()
    assert team.job(job)["status"] == "cancelled"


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
    last = {"/": "Hosts", "/jobs": "Cancelled", "/new": "More options", f"/jobs/{job}": "All settings"}
    for place, text in (last | {f"/jobs/{job}/1": "Source"}).items():
        page.goto(f"{team.url}/#{place}")
        expect(page.get_by_text(text, exact=True).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, place
        badges = page.locator(".badge").evaluate_all("all => all.map(badge => badge.getBoundingClientRect().right)")
        assert max(badges, default=0) <= 360, place
