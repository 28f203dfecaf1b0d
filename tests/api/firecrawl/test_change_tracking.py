from firecrawl import Firecrawl
from firecrawl.v2.types import ChangeTrackingFormat, ScrapeOptions

from tests.support.site import html

TRACKED = ["markdown", "changeTracking"]


def test_a_page_is_tracked_from_new_to_removed(sdk, site):
    def tracking(formats=TRACKED):
        return sdk.scrape(f"{site.url}/a", formats=formats, max_age=60_000).change_tracking

    site["/a"] = html("A", text="It costs 5.")
    assert tracking() == {"previousScrapeAt": None, "changeStatus": "new", "visibility": "visible"}
    same = tracking()
    assert same["changeStatus"] == "same" and same["previousScrapeAt"]
    site["/a"] = html("A", text="It costs 6.")
    assert tracking(["markdown", {"type": "changeTracking", "tag": "weekly"}])["changeStatus"] == "new"
    changed = tracking(["markdown", ChangeTrackingFormat(type="changeTracking", modes=["git-diff"])])
    assert changed["changeStatus"] == "changed" and "-It costs 5.\n+It costs 6." in changed["diff"]["text"]
    last = changed["diff"]["json"]["files"][0]["chunks"][0]["changes"][-1]
    assert last == {"type": "add", "add": True, "ln": 3, "content": "+It costs 6."}
    del site.pages["/a"]
    assert tracking()["changeStatus"] == "removed"


def test_scrapes_batches_and_crawls_share_a_history(stack, site):
    def statuses(job):
        return {page.metadata.url.removeprefix(site.url): page.change_tracking["changeStatus"] for page in job.data}

    sdk = Firecrawl(api_key="none-needed", api_url=stack.url)
    site.fan(2)
    sdk.scrape(f"{site.url}/p0", formats=TRACKED)
    crawl = sdk.crawl(site.url, scrape_options=ScrapeOptions(formats=TRACKED), poll_interval=0.05)
    assert statuses(crawl) == {"/": "new", "/p0": "same", "/p1": "new"}
    site["/p1"] = html("Edited")
    batch = sdk.batch_scrape([f"{site.url}/p0", f"{site.url}/p1"], formats=TRACKED, poll_interval=0.05)
    assert statuses(batch) == {"/p0": "same", "/p1": "changed"}
