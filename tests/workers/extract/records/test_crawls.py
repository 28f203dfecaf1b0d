"""A job that asks only for records has no Markdown, and still loses no page."""

from pathlib import Path

import pytest

from tests.support import outages
from tests.support.jobs import Receiver
from tests.support.schedules import create, next_run
from tests.support.servers import until
from tests.support.site import html
from tests.workers.extract.records.pages import linked, table
from tests.workers.scheduling.test_outages import assert_whole, stop_at, tree, waiting


@pytest.mark.parametrize("fault", ["notice_in_layout", "long_notice"])
def test_a_maintenance_notice_is_waited_out_although_the_selectors_match_it(embedded, site, fault):
    tree(site, 40)
    arrive = stop_at(site, 15)
    job_id = embedded.submit("crawl", url=site.url, fields={"text": "p"}, concurrency=4)
    release = arrive()
    with outages.broken(site, fault):
        release()
        waiting(embedded, job_id)
    job = embedded.finish(job_id)
    assert_whole(job, site)
    assert {row["text"] for row in table(embedded, job_id)} == {"This page has a sentence of its own to be read."}


def test_pages_that_differ_only_in_their_records_are_neither_copies_nor_notices(embedded, site):
    paths = [f"/p{number}" for number in range(30)]
    site["/"] = html("Shop", *paths, "/copy/of/p1")
    for number, path in enumerate(paths):
        sign_in_box = "<aside><form><input type=password></form></aside>"
        site[path] = (
            f"<title>Shop</title>{sign_in_box}<main><p>{'A fine lamp. ' * 200}<b data-price={number}></b></main>"
        )
    site["/copy/of/p1"] = site.pages["/p1"]
    job = embedded.run("crawl", url=site.url, fields={"price": "b@data-price:number"})
    assert (job["status"], job["counts"]["ok"], job["counts"]["skipped"]) == ("completed", 31, 1)
    assert sorted(int(row["price"]) for row in table(embedded, job["id"])) == list(range(30))


def test_pages_that_are_marked_noindex_keep_their_records(embedded, site):
    noindex = '<meta name=robots content="noindex, follow">'
    site["/"] = html("Shop", "/list/2", "/lamp", "/cart") + "<li class=item><a href=/a>A</a><b>1</b>"
    site["/list/2"] = noindex + html("Page 2", text="") + "<li class=item><a href=/b>B</a><b>2</b>"
    site["/lamp"] = noindex + html("Lamp", text="") + linked({"@type": "Product", "name": "Lamp"})
    site["/cart"] = noindex + html("Cart", text="")
    job = embedded.run("crawl", url=site.url, fields={"price": "b"}, each=".item")
    assert [row["price"] for row in table(embedded, job["id"])] == ["1", "2"]
    assert [row["name"] for row in table(embedded, embedded.run("crawl", url=site.url, formats=["data"])["id"])] == [
        "Lamp"
    ]


def test_variants_that_differ_only_in_price_have_a_row_each(embedded, site):
    variants = [{"offers": {"price": price}} for price in (5, 7)]
    site["/"] = html("Lamp") + linked({"@type": "Product", "name": "Lamp", "hasVariant": variants})
    job = embedded.run("scrape", urls=[site.url], formats=["data"])
    assert [row["price"] for row in table(embedded, job["id"])] == ["5", "7"]


def test_selectors_see_what_scripts_wrote(embedded, site):
    site["/"] = "<title>App</title><div id=root></div><script>root.innerHTML = '<p class=price>9,50 €</p>'</script>"
    (page,) = embedded.run("scrape", urls=[site.url], fields={"price": ".price:number"})["results"]
    assert page["rendered"] and page["records"] == [{"price": 9.5}]


def test_a_schedule_tells_its_webhook_of_a_changed_field(embedded, site):
    receiver = Receiver(site)
    request = {"urls": [site.url], "fields": {"price": "p:number"}, "changes_only": True}
    schedule = create(embedded, "scrape", request | {"webhook": {"url": receiver.url, "events": ["page"]}})
    for price in (5, 6):
        site["/"] = html("Lamp", text=f"${price}")
        next_run(embedded, schedule)
    until(lambda: len(receiver.got) == 2)
    page = max((delivery.event["data"] for delivery in receiver.got), key=lambda page: page["records"][0]["price"])
    assert [(change["old"], change["new"]) for change in page["record_changes"]] == [(5, 6)]


def test_documents_have_no_records_and_do_not_fail(embedded, site):
    paths = [f"/{number}.txt" for number in range(12)]
    site["/"] = html("Shop", "/a.pdf", *paths)
    site.reply(
        "/a.pdf",
        body=(Path(__file__).parents[1] / "documents/roomy-table.pdf").read_bytes(),
        content_type="application/pdf",
    )
    for path in paths:
        site.reply(path, body=f"The note {path}", content_type="text/plain")
    job = embedded.run("crawl", url=site.url, fields={"name": "h1"})
    assert (job["status"], job["counts"]["ok"], job["summary"]["records"]["count"]) == ("completed", 14, 1)
