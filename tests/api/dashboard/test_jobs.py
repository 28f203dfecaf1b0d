"""The list of jobs, in Chromium."""

from playwright.sync_api import expect

from tests.api.dashboard.conftest import on_both_stacks
from tests.support.jobs import seed, sql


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


@on_both_stacks
def test_many_jobs_are_searched_then_cancelled_and_deleted_together(page, visit, team, member):
    jobs = [seed(team.db, end=number > 1, note=f"Nächtlich {number}") for number in range(53)]
    sql(team.db, "UPDATE jobs SET owner = :owner, created_at = 1e9 WHERE id = :job", owner=member["id"], job=jobs[2])
    visit("/jobs")
    page.get_by_label("Search jobs").fill("NÄCHTLICH")
    expect(page.get_by_text("53 jobs", exact=True)).to_be_visible()
    page.get_by_label("To", exact=True).fill("2001-09-30")
    rows = page.get_by_role("listitem")
    expect(rows).to_contain_text(["member · Nächtlich 2"])
    page.get_by_label("To", exact=True).fill("")

    page.get_by_role("link", name="Older").click()
    page.get_by_role("link", name="Nächtlich 2").filter(has_text="member").click()
    expect(page.get_by_text("by member")).to_be_visible()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("51–52 of 52")).to_be_visible()
    expect(page.get_by_label("Search jobs")).to_have_value("NÄCHTLICH")

    page.get_by_label("Select all on this page").check()
    page.get_by_role("button", name="Cancel…").click()
    page.get_by_role("button", name="Cancel 2 jobs").click()
    expect(rows.get_by_text("Cancelled")).to_have_count(2)
    rows.get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Select all 52").click()
    expect(page.get_by_text("52 of 52 selected")).to_be_visible()
    page.get_by_role("button", name="Delete…").click()
    page.get_by_role("button", name="Delete 52 jobs").click()
    expect(page.get_by_text("No such jobs")).to_be_visible()
    assert team.http.get(f"/v1/jobs/{jobs[-1]}").status_code == 404


def test_a_note_in_json_is_not_shown_as_text(page, visit, team, member, site):
    site.fan(0)
    headers = {"Authorization": f"Bearer {member['key']}"}
    team.http.post("/v2/scrape", json={"url": site.url}, headers=headers).raise_for_status()
    team.http.post("/v1/scrape", json={"urls": [site.url], "note": "for Ann"}, headers=headers).raise_for_status()
    visit("/jobs", member["key"])
    expect(page.locator(".jobs .what small")).to_have_text(["Scrape · just now · for Ann", "Scrape · just now"])
