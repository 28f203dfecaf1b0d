"""The form that submits jobs, in Chromium."""

import json
import os
import subprocess

import pytest
from playwright.sync_api import expect

from models.requests import KINDS
from tests.dashboard.conftest import ADMIN_KEY
from tests.support.site import html

AWKWARD = '/it\'s "$(echo a)" `b` \\ !c é\x9b*'


def run_curl(page, folder):
    command = page.locator("pre.command").text_content()
    assert ADMIN_KEY not in command and "\x9b" not in command
    env = {"PATH": os.environ["PATH"], "LONGLINE_API_KEY": ADMIN_KEY}
    return json.loads(subprocess.run(["sh"], input=command.encode(), env=env, cwd=folder, capture_output=True).stdout)


def test_every_kind_has_all_its_fields_and_starts_with_none_set(page, visit):
    visit("/new")
    for kind, schema in KINDS.items():
        page.get_by_role("button", name=kind.title(), exact=True).click()
        expect(page.get_by_role("button", name=f"Start {kind}")).to_be_visible()
        names = page.locator(".field > label").evaluate_all("labels => labels.map(label => label.htmlFor)")
        assert sorted(names) == sorted(f"field-{name}" for name in schema.model_fields)
        expect(page.locator("pre.command")).to_contain_text("-d '{}'")


def test_the_form_and_its_curl_make_the_same_job(page, visit, team, site, tmp_path):
    site.fan(1)
    visit()
    page.keyboard.press("n")
    expect(page.get_by_label("URL", exact=True)).to_be_focused()
    page.keyboard.type(site.url)
    page.get_by_label("Max depth").fill("0")
    page.get_by_label("Scope").select_option("path")
    page.get_by_label("Exclude").fill(f" {AWKWARD}\n\n/b\n")
    page.get_by_text("More options").click()
    page.get_by_label("Respect robots").uncheck()
    page.get_by_role("group", name="Formats").get_by_label("links").check()
    by_curl = run_curl(page, tmp_path)["request"]
    wanted = {"max_depth": 0, "scope": "path", "exclude": [AWKWARD, "/b"], "respect_robots": False}
    assert by_curl.items() >= (wanted | {"formats": ["markdown", "links"]}).items()

    page.get_by_role("button", name="Start crawl").click()
    expect(page.get_by_role("link", name="Front")).to_be_visible()
    assert team.job(page.url.rpartition("/")[2])["request"] == by_curl


def test_a_list_too_long_for_one_argument_still_runs(page, visit, team, site, tmp_path):
    site.fallback = html("Any")
    visit("/new/scrape")
    page.get_by_label("URLs").fill("\n".join(f"{site.url}/{'$x' * 800}{n}" for n in range(90)))
    job = run_curl(page, tmp_path)
    team.http.delete(f"/v1/jobs/{job['id']}")
    assert job["request"]["urls"][-1] == f"{site.url}/{'$x' * 800}89"


@pytest.mark.parametrize(
    ("field", "text", "problem"), [("Delay", "1,5", "delay: "), ("Headers", "{", "not valid JSON")]
)
def test_bad_input_is_named_and_nothing_is_lost(page, visit, site, field, text, problem):
    visit("/new")
    page.get_by_label("URL", exact=True).fill(site.url)
    page.get_by_role("button", name="Map").click()
    expect(page.get_by_role("button", name="Start map")).to_be_visible()
    page.get_by_text("More options").click()
    page.get_by_label(field).fill(text)
    page.get_by_role("button", name="Start map").click()
    expect(page.get_by_role("alert")).to_contain_text(problem)
    expect(page.get_by_label("URL", exact=True)).to_have_value(site.url)
    expect(page.get_by_label(field)).to_have_value(text)
