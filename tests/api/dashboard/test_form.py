"""The form that submits jobs, in Chromium."""

import json
import os
import subprocess

from playwright.sync_api import expect

from models.requests import KINDS
from tests.api.dashboard.conftest import ADMIN_KEY, on_both_stacks, rows
from tests.doubles import Item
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


def test_each_problem_is_said_at_its_field(page, visit, site):
    visit("/new")

    def refused(name, problem):
        page.get_by_role("button", name="Start crawl").click()
        field = page.get_by_label(name, exact=True)
        expect(field).to_be_focused()
        expect(page.locator(".field", has=field).get_by_role("alert")).to_contain_text(problem)
        expect(page.locator("footer .problem")).to_be_hidden()
        return field

    refused("URL", "Enter a URL.").fill(site.url)
    page.get_by_label("Include", exact=True).fill("/docs/*\n\nre:(")
    include = refused("Include", "Line 3: 're:(' is not a valid pattern")
    assert include.evaluate("field => field.value.slice(field.selectionStart, field.selectionEnd)") == "re:("
    include.fill("")
    page.get_by_text("More options").click()
    for name, text, problem in [
        ("Max pages", "0", "Enter at least 1."),
        ("Delay", "1,5", "with a point before any decimals"),
        ("Headers", "{", "not valid JSON"),
        ("Login", '{"url": "example.org"}', "In success: This is missing."),
        ("Since", "0123456789abcdef", "There is no job"),
    ]:
        page.get_by_label(name, exact=True).fill(text)
        expect(field := refused(name, problem)).to_have_value(text)
        field.fill("")


def test_numbers_and_urls_are_taken_as_people_write_them(page, visit):
    visit("/new")
    parse = "async ([name, ...given]) => (await import('./static/form/parse.js'))[name](...given)"
    for text in ("1,000", "1 000", "1.000", "1000"):
        assert page.evaluate(parse, ["parseNumber", text, {"type": "integer"}]) == 1_000
    assert page.evaluate(parse, ["parseNumber", "1.000", {"type": "number"}]) == 1
    lists = [["https://a.test/x", "https://b.test"], ["a.test", "b.test/y", "localhost:81"], ["a.test/x", "www.b.test"]]
    for urls in lists:
        for separator in (",", ", ", " ", ";", "\t"):
            assert page.evaluate(parse, ["splitUrls", separator.join(urls) + separator]) == urls
    for whole in ("https://a.test/map?at=1,2", "https://a.test/Paris,_Texas", "https://a.test/my file.pdf"):
        assert page.evaluate(parse, ["splitUrls", whole]) == [whole]


def test_what_was_typed_outlasts_another_kind_back_and_a_reload(page, visit, team, site):
    site.fan(1)
    visit("/new")
    page.get_by_label("URL", exact=True).fill(site.url)
    page.get_by_label("Max pages").fill("1,000")
    page.get_by_label("Exclude").fill("/private/*")
    page.get_by_text("More options").click()
    page.get_by_label("Cookies").fill('{"id": "a-secret"}')
    page.get_by_role("button", name="Research").click()
    expect(page.get_by_label("Seeds")).to_have_value(site.url)
    expect(page.get_by_label("Depth", exact=True)).to_have_value("3")
    page.go_back()
    expect(page.get_by_label("Exclude")).to_have_value("/private/*")
    expect(page.get_by_label("Cookies")).to_have_value('{"id": "a-secret"}')
    assert "a-secret" not in page.evaluate("JSON.stringify(sessionStorage)")
    page.reload()

    page.get_by_role("button", name="Scrape").click()
    page.get_by_label("URLs").fill(f"{site.url}/, {site.url}/p0")
    page.get_by_role("button", name="Start scrape").click()
    expect(rows(page)).to_have_count(2)
    page.go_back()
    page.get_by_role("button", name="Crawl").click()
    expect(page.get_by_label("Max pages")).to_have_value("1,000")
    page.get_by_role("button", name="Start crawl").click()
    expect(page.get_by_text("limit 1,000")).to_be_visible()
    page.get_by_role("link", name="New job").click()
    expect(page.get_by_label("URL", exact=True)).to_have_value("")


@on_both_stacks
def test_the_search_code_and_docs_forms_give_their_rows(page, visit, doubles, site):
    doubles.give([Item(f"{site.url}/", "Tide tables", "A neap tide is weak")])
    visit()
    for kind, backend, text in [
        ("search", "brave", "is weak"),
        ("code", "grepapp", "line 40"),
        ("docs", "", "context7"),
    ]:
        page.get_by_role("link", name="New job").click()
        page.get_by_role("button", name=kind.title(), exact=True).click()
        page.get_by_label("Query", exact=True).fill("neap")
        page.get_by_text("More options").click()
        page.get_by_label("Backends").fill(backend)
        page.get_by_role("button", name=f"Start {kind}").click()
        expect(rows(page).first).to_contain_text(text)
        rows(page).first.get_by_role("link").click()
        expect(page.get_by_role("dialog").locator(".source pre")).to_contain_text("neap")
        page.keyboard.press("Escape")


def test_fields_give_records_alone_until_markdown_is_ticked(page, visit, site):
    site["/"] = html("Front")
    visit("/new/scrape")
    page.get_by_label("URLs").fill(site.url)
    page.get_by_text("More options").click()
    page.get_by_label("Fields", exact=True).fill('{"name": "h1"}')
    markdown = page.get_by_role("group", name="Formats").get_by_label("markdown")
    expect(markdown).not_to_be_checked()
    markdown.check()
    page.get_by_role("button", name="Start scrape").click()
    expect(rows(page)).to_contain_text("1 record")
    expect(page.get_by_role("link", name="Check for changes")).to_be_visible()
    page.get_by_role("button", name="Export").click()
    expect(page.get_by_role("link", name="Markdown files")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("link", name="CSV").click()
    assert "Front" in download.value.path().read_text()
