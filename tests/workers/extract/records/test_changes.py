from collections import Counter
from operator import itemgetter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.site import html
from tests.workers.extract.records.pages import linked, table
from workers.crawl.record_changes import record_changes


def shelf(**prices):
    items = (f"<li class=item><a href=/{name}>{name}</a> <b>${price}</b>" for name, price in prices.items())
    return html("Shelf", text=f"Visitors today: {sum(prices.values())}") + "".join(items)


def test_a_changed_field_is_a_change_with_its_old_and_new_value(stack, site):
    request = {"urls": [site.url], "fields": {"name": "a", "price": "b:number"}, "each": ".item"}
    site["/"] = shelf(lamp=5, rope=7, oar=9)
    first = stack.run("scrape", **request)
    site["/"] = shelf(oar=9, rope=7, lamp=5) + "<p>Other words."
    moved = stack.run("scrape", **request, since=first["id"])
    assert moved["results"][0]["change"] == "same" and moved["summary"]["records"]["count"] == 3

    site["/"] = shelf(hook=1, lamp=6, rope=7)
    last = stack.run("scrape", **request, since=moved["id"])
    (page,) = last["results"]
    assert page["change"] == "changed" and "-price: 5" in page["diff"] and "+price: 6" in page["diff"]
    assert page["record_changes"] == [
        {"record": 1, "url": f"{site.url}/lamp", "field": "price", "old": 5, "new": 6},
        {"record": 0, "url": f"{site.url}/hook", "field": None, "old": None, "new": {"name": "hook", "price": 1}},
        {"record": None, "url": f"{site.url}/oar", "field": None, "old": {"name": "oar", "price": 9}, "new": None},
    ]
    assert {row["change"] for row in table(stack, last["id"])} == {"changed"}


def test_a_declared_price_is_watched_although_the_text_stays(embedded, site):
    jobs = ["none"]
    for price in (5, 6):
        site["/"] = html("Lamp") + linked({"@type": "Product", "name": "Lamp", "offers": {"price": price}})
        job = embedded.run("crawl", url=site.url, formats=["markdown", "data"], since=jobs[-1])
        jobs.append(job["id"])
    (change,) = job["results"][0]["record_changes"]
    assert (change["field"], change["old"], change["new"]) == ("price", 5, 6)


def test_noise_in_a_list_of_addresses_or_in_markdown_is_no_change():
    def page(token):
        image = f"https://shop.test/lamp.png?token={token}"
        return {"records": [{"images": [image], "about": f"A lamp: ![]({image})"}]}

    assert record_changes(page("a"), page("b")) == []


@pytest.mark.parametrize("url", [None, "https://shop.test/cart"])
def test_records_with_no_link_of_their_own_are_known_by_their_names(url):
    def page(**prices):
        records = [{"type": "product", "name": name, "price": price} for name, price in prices.items()]
        return {"records": records, "record_urls": [url] * len(records)}

    changes = record_changes(page(lamp=5, rope=7), page(oar=1, rope=7, lamp=6))
    assert [(change["record"], change["field"], change["old"]) for change in changes] == [
        (2, "price", 5),
        (0, None, None),
    ]


ROWS = st.lists(st.fixed_dictionaries({"name": st.sampled_from(["a", "b", None]), "n": st.integers(0, 3)}), max_size=6)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(ROWS, ROWS)
def test_there_is_a_change_exactly_when_the_records_differ_in_more_than_order(old, new):
    values = itemgetter("name", "n")
    changes = record_changes({"records": old}, {"records": new})
    assert bool(changes) == (Counter(map(values, old)) != Counter(map(values, new)))
    assert all(change["new"] == new[change["record"]][change["field"]] for change in changes if change["field"])
