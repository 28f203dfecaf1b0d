"""The table of a job's records, in Chromium."""

from html import escape

from playwright.sync_api import expect

from tests.api.dashboard.test_job import HOSTILE
from tests.support.site import html
from tests.workers.extract.records.pages import parse_csv


def test_records_are_a_table_with_fill_rates_and_a_download(page, visit, team, site):
    site["/"] = (
        html("Shop") + f"<li class=item><a href=/a>{escape(HOSTILE)}</a> <b>$5</b><li class=item><a href=/b>Rope</a>"
    )
    fields = {"name": "a", "price": "b:number", "link": "a@href", "stock": ".stock"}
    job = team.run("scrape", urls=[site.url], fields=fields, each=".item")
    visit(f"/jobs/{job['id']}")
    records = page.locator(".records")
    headings = ["url", "name100% filled", "price50% filled", "link100% filled", "stock0% filled"]
    expect(records.get_by_role("columnheader")).to_have_text(headings)
    expect(records.get_by_role("row").nth(1)).to_contain_text(HOSTILE)
    expect(records.get_by_role("link", name="/b")).to_have_attribute("href", f"{site.url}/b")
    with page.expect_download() as download:
        records.get_by_role("link", name="Download CSV").click()
    assert [row["price"] for row in parse_csv(download.value.path().read_bytes())] == ["5", ""]
