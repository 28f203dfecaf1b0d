"""The pages of schedules, in a real browser."""

import json
import re

from playwright.sync_api import expect

from tests.support.jobs import sql
from tests.support.schedules import RARELY, create, next_run
from tests.support.site import html


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_schedule_is_created_run_paused_and_deleted(page, visit, member, site):
    site.fan(2)
    visit("/schedules", member["key"])
    page.get_by_role("link", name="Create a schedule").click()
    page.get_by_label("URL", exact=True).fill(site.url)
    page.get_by_label("Name", exact=True).fill("<b>Docs</b>")
    page.get_by_label("Cron").fill("0 25 * * *")
    press(page, "Create schedule")
    expect(page.get_by_label("Cron")).to_have_accessible_description(re.compile("bad hour"))
    page.get_by_label("Cron").fill(RARELY)
    page.get_by_label("Include", exact=True).fill("re:(")
    press(page, "Create schedule")
    expect(page.get_by_label("Include", exact=True)).to_have_accessible_description(re.compile("^Line 1"))
    page.get_by_label("Include", exact=True).clear()
    press(page, "Create schedule")

    expect(page.get_by_role("heading", name="<b>Docs</b>")).to_be_visible()
    press(page, "Run now")
    expect(page.get_by_role("row").nth(1)).to_contain_text(re.compile("Completed.*3 new"))
    site["/p1"] = html("/p1", "/", text="This page now says something else.")
    press(page, "Run now")
    expect(page.get_by_role("row").nth(1)).to_contain_text(re.compile("Completed.*1 changed"))
    press(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()

    page.get_by_role("row").nth(1).get_by_role("link").click()
    page.get_by_role("link", name="Its schedule").click()
    page.get_by_role("link", name="Schedules").click()
    row = page.get_by_role("main").get_by_role("listitem")
    expect(row).to_contain_text(re.compile("1 changed.*Paused"))
    row.click()
    press(page, "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No schedules yet")).to_be_visible()


def test_an_edit_keeps_secrets_and_a_failed_run_is_shown(page, visit, team, site):
    request = {"urls": [f"{site.url}/gone"], "headers": {"X-Key": "77ab-secret"}, "delay": 0.01}
    schedule_id = create(team, "scrape", request, timezone="Asia/Tokyo")
    next_run(team, schedule_id)
    visit(f"/schedules/{schedule_id}")
    expect(page.get_by_role("status")).to_contain_text(re.compile("The last run failed.*404"))
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Timezone").fill("UTC")
    page.get_by_label("Delay").clear()
    assert "77ab" not in page.get_by_label("Headers").input_value()
    press(page, "Save")
    expect(page.get_by_text("(UTC)")).to_be_visible()
    ((stored,),) = sql(team.db, "SELECT full_request FROM schedules WHERE id = :id", id=schedule_id)
    assert "77ab-secret" in stored and json.loads(stored)["delay"] == 0


def test_a_job_or_its_form_becomes_a_schedule(page, visit, team, site):
    site.fan(0)
    visit(f"/jobs/{team.run('crawl', url=site.url, max_pages=7)['id']}")
    page.get_by_role("link", name="Schedule…").click()
    expect(page.get_by_label("Max pages")).to_have_value("7")
    page.get_by_role("link", name="New job").click()
    expect(page.get_by_role("heading", name="New job")).to_be_visible()
    page.get_by_label("Max pages").fill("9")
    page.get_by_role("link", name="Schedule…").click()
    expect(page.get_by_role("heading", name="New schedule")).to_be_visible()
    expect(page.get_by_label("Max pages")).to_have_value("9")
