"""Records on the command line."""

import json

from tests.support.site import html
from tests.workers.extract.records.pages import parse_csv


def test_records_are_printed_and_a_selector_that_fails_is_named(served, site):
    site["/"] = html("Lamp", text="ask us")
    ended = served("scrape", site.url, "--field", "name=h1", "--field", "price=p:number", "--quiet")
    assert json.loads(ended.stdout) == {"url": f"{site.url}/", "name": "Lamp", "price": None}
    assert "The field price has no value" in ended.stderr and "'ask us' holds no number" in ended.stderr
    assert "--fields.name.css: 'h1 >'" in served("scrape", site.url, "--field", "name=h1 >", code=2).stderr
    assert "-o: " in served("scrape", site.url, "-o", "missing/a.csv", code=2).stderr


def test_a_schema_file_gives_the_models_records_and_a_failed_job_spares_the_file(served, site):
    site["/"] = html("Lamp", text="name: lamp")
    (served.folder / "my schema.json").write_text(
        '{"properties": {"name": {"type": "string"}}, "type": "object"}', "utf-8-sig"
    )
    assert "The model read" in served("scrape", site.url, "--extract", "my schema.json", "-o", "a.CSV").stderr
    served("scrape", f"{site.url}/gone", "-o", "a.CSV", code=4)
    assert parse_csv((served.folder / "a.CSV").read_bytes()) == [{"url": f"{site.url}/", "name": "lamp"}]
