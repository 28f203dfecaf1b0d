"""`/v2/monitor`, through the Python SDK."""

import pytest
from firecrawl import Firecrawl
from firecrawl.v2.utils.error_handler import BadRequestError, FirecrawlError

from api.firecrawl.monitor_bodies import cron_of
from models.store.callers import keys
from tests.api.firecrawl.support import hold
from tests.doubles.double import Item
from tests.support.jobs import Receiver, sql
from tests.support.schedules import RARELY
from tests.support.servers import until
from tests.support.site import html

TIMES = {"cron": RARELY}


def ended(sdk, monitor, check):
    until(lambda: sdk.get_monitor_check(monitor.id, check.id).finished_at)
    return sdk.get_monitor_check(monitor.id, check.id, limit=2)  # The SDK follows `next` for the rest.


def statuses(site, check):
    return {page.url.removeprefix(site.url): page.status for page in check.pages}


def test_a_monitor_reports_what_changed_in_each_target(stack, site):
    sdk = Firecrawl(api_key="any", api_url=stack.url)
    site.fan(3)
    site["/price"] = html("Price", text="It costs 19 dollars a month.")
    pages = {"type": "scrape", "urls": [f"{site.url}/price"], "scrapeOptions": {"headers": {"X-Key": "5e1f-secret"}}}
    crawl = {"type": "crawl", "url": site.url, "crawlOptions": {"limit": 20}}
    crawl["scrapeOptions"] = {"formats": ["markdown", {"type": "changeTracking", "modes": ["git-diff"]}]}
    monitor = sdk.create_monitor("Shop", TIMES | {"timezone": "Asia/Tokyo"}, [pages, crawl])
    assert (monitor.status, monitor.retention_days, monitor.last_run_at) == ("active", 30, None)
    assert monitor.id in [found.id for found in sdk.list_monitors()] and "5e1f" not in monitor.model_dump_json()

    first = ended(sdk, monitor, sdk.run_monitor(monitor.id))
    assert (first.status, first.trigger, first.summary.new, len(first.pages)) == ("completed", "manual", 5, 5)

    site["/price"], site["/p0"] = html("Price", text="It costs 24 dollars a month."), html("/p0", "/", "/p9")
    site["/p9"] = html("/p9", "/")
    # Sent back as they are shown, in another order: each keeps its id, its header and its last version.
    updated = sdk.update_monitor(monitor.id, name="Store", targets=monitor.targets[::-1])
    assert (updated.name, updated.targets, updated.schedule) == ("Store", monitor.targets[::-1], monitor.schedule)
    second = ended(sdk, monitor, sdk.run_monitor(monitor.id))
    same = dict.fromkeys(("/", "/p1", "/p2"), "same")
    assert statuses(site, second) == same | {"/price": "changed", "/p0": "changed", "/p9": "new"}
    price = next(page for page in second.pages if page.url.endswith("/price"))
    assert "+It costs 24 dollars" in price.diff.text and price.target_id == monitor.targets[0]["id"]
    assert [hit.headers["X-Key"] for hit in site.hits if hit.path == "/price"] == ["5e1f-secret"] * 2
    assert len(sdk.get_monitor_check(monitor.id, second.id, status="same", skip=1).pages) == 2
    assert [check.id for check in sdk.list_monitor_checks(monitor.id)] == [second.id, first.id]
    assert sdk.get_monitor(monitor.id).last_check_summary == second.summary

    paused = sdk.update_monitor(monitor.id, status="paused", targets=[pages, pages | {"urls": [site.url]}])
    assert (paused.status, paused.next_run_at, len(paused.targets)) == ("paused", None, 2)
    assert (
        sql(stack.db, "SELECT kind, due_at FROM schedules WHERE monitor_id = :id", id=monitor.id)
        == [("scrape", None)] * 2
    )
    assert sdk.delete_monitor(monitor.id)
    with pytest.raises(FirecrawlError, match="no monitor"):
        sdk.get_monitor(monitor.id)


def test_a_scheduled_check_sends_its_pages_and_one_completed_event(server, sdk, site):
    receiver, gate = Receiver(site), hold(site, "/slow")
    site["/quick"] = html("Quick")
    targets = [{"type": "scrape", "urls": [site.url + path]} for path in ("/quick", "/slow", "/missing")]
    monitor = sdk.create_monitor("Pages", TIMES, targets, webhook={"url": receiver.url, "metadata": {"team": "a"}})
    assert "/hook" not in str(monitor.webhook)
    sql(server.db, "UPDATE schedules SET due_at = 1 WHERE monitor_id = :id", id=monitor.id)
    until(lambda: len(receiver.got) == 2)
    assert sdk.get_monitor(monitor.id).current_check_id
    with pytest.raises(FirecrawlError, match="still running"):
        sdk.run_monitor(monitor.id)
    gate.set()

    until(lambda: not sql(server.db, "SELECT 1 FROM outbox WHERE receiver = :url AND target IS NOT NULL", url=site.url))
    assert receiver.types == ["monitor.page"] * 3 + ["monitor.check.completed"]
    *pages, last = (delivery.event for delivery in receiver.got)
    (check,) = sdk.list_monitor_checks(monitor.id)
    assert sorted(page["data"][0]["status"] for page in pages) == ["error", "new", "new"]
    assert (check.trigger, check.status, last["id"], last["success"]) == ("scheduled", "partial", check.id, False)
    assert last["data"][0]["summary"] == {"totalPages": 3, "same": 0, "changed": 0, "new": 2, "removed": 0, "error": 1}
    assert last["metadata"] == {"team": "a"} and "x-firecrawl-signature" in receiver.got[-1].headers


def test_a_search_target(server, sdk, doubles):
    doubles["brave"].hits = [Item("https://a.example/")]
    target = {"type": "search", "queries": ["tides", "waves"], "searchWindow": "24h"}
    monitor = sdk.create_monitor("Sea", TIMES, [target], goal="Anything new", judge_enabled=False)
    assert len(monitor.targets) == 1
    assert ended(sdk, monitor, sdk.run_monitor(monitor.id)).summary.new == 2
    doubles["brave"].hits = [Item("https://b.example/")]
    summary = ended(sdk, monitor, sdk.run_monitor(monitor.id)).summary
    assert (summary.new, summary.removed) == (2, 2)

    with server.db.transaction() as conn:
        other = Firecrawl(api_key=keys.create(conn, "other")["key"], api_url=server.url)
    assert other.list_monitors() == []
    with pytest.raises(FirecrawlError, match="no monitor"):
        other.list_monitor_checks(monitor.id)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"goal": "Tell me about prices"}, "`goal`.*cloud"),
        ({"judge_enabled": True}, "`judgeEnabled`.*cloud"),
        ({"notification": {"email": {"enabled": True, "recipients": ["a@e.example"]}}}, "email.*cloud"),
        ({"schedule": {"cron": "0 3 * *"}}, "schedule.cron"),
        ({"schedule": {"text": "every 7 minutes"}}, "schedule.text"),
        ({"schedule": {"text": "daily", "timezone": "Mars"}}, "schedule.timezone"),
        ({"targets": [{"type": "crawl", "url": "e.example", "crawlOptions": {"prompt": "blogs"}}]}, "prompt"),
    ],
)
def test_refusals(sdk, options, named):
    usual = {"name": "Refused", "schedule": TIMES, "targets": [{"type": "scrape", "urls": ["http://127.0.0.1:1/"]}]}
    with pytest.raises(BadRequestError, match=named):
        sdk.create_monitor(**usual | options)


def test_phrases():
    phrases = {
        "every 30 minutes": "*/30 * * * *",
        "every 15 minutes starting at :22": "7-59/15 * * * *",
        "Every 2 hours": "0 */2 * * *",
        "hourly": "@hourly",
        "daily at 9:00": "0 9 * * *",
        "daily at 12am": "0 0 * * *",
        "daily at 5:30 PM": "30 17 * * *",
    }
    assert {text: cron_of(text) for text in phrases} == phrases
