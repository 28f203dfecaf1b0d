"""The commands of docs/records.md, on real site software."""

import json
import re
import shlex
from pathlib import Path

from tests.engine.test_login import login
from tests.records.pages import parse_csv
from tests.support.site import html
from tests.support.software.wordpress import POSTS

DOCS = (Path(__file__).parents[2] / "docs/records.md").read_text().replace("\\\n", "")


def documented(site, url):
    """The arguments of the first command in the docs that crawls this site, with `url` in its place."""
    return shlex.split(re.search(rf"^longline (crawl {site}.*)", DOCS, re.M)[1].replace(site, url))


def test_prices_behind_djangos_login(served, catalogue):
    fields = ("#id_username", "#id_password", "[type=submit]")
    steps = login(f"{catalogue.url}/accounts/login/", "#account", catalogue.username, catalogue.password, fields)
    ended = served(*documented("https://shop.example", catalogue.url), "--login", json.dumps(steps))
    assert "Filled: name 100%, price 100%, link 100%." in ended.stderr
    rows = parse_csv((served.folder / "items.csv").read_bytes())
    products = catalogue.sql("SELECT name, price, id FROM shop_product")
    assert len(products) == 30
    assert sorted((row["name"], float(row["price"]), row["link"]) for row in rows) == sorted(
        (name, price, f"{catalogue.url}/products/{number}/") for name, price, number in products
    )


def test_each_post_of_a_wordpress_has_one_row(served, wordpress):
    served(*documented("https://blog.example", wordpress.url))
    rows = sorted(parse_csv((served.folder / "posts.csv").read_bytes()), key=lambda row: row["published"])
    assert [(row["name"], row["url"]) for row in rows] == list(zip(POSTS, wordpress.posts.values(), strict=False))
    assert (rows[0]["published"], rows[0]["author"]) == ("2024-01-01T12:00:00+00:00", wordpress.username)


def test_records_are_printed_and_a_selector_that_fails_is_named(served, site):
    site["/"] = html("Lamp", text="ask us")
    ended = served("scrape", site.url, "--field", "name=h1", "--field", "price=p:number", "--quiet")
    assert json.loads(ended.stdout) == {"url": f"{site.url}/", "name": "Lamp", "price": None}
    assert "The field price has no value" in ended.stderr and "'ask us' holds no number" in ended.stderr
    assert "--fields.name.css: 'h1 >'" in served("scrape", site.url, "--field", "name=h1 >", code=2).stderr
    assert "-o: " in served("scrape", site.url, "-o", "missing/a.csv", code=2).stderr


def test_a_schema_file_gives_the_models_records_and_a_failed_job_spares_the_file(served, site):
    site["/"] = html("Lamp", text="name: lamp")
    (served.folder / "s.json").write_text('{"properties": {"name": {"type": "string"}}, "type": "object"}', "utf-8-sig")
    assert "The model read" in served("scrape", site.url, "--extract", "s.json", "-o", "a.CSV").stderr
    served("scrape", f"{site.url}/gone", "-o", "a.CSV", code=4)
    assert parse_csv((served.folder / "a.CSV").read_bytes()) == [{"url": f"{site.url}/", "name": "lamp"}]
