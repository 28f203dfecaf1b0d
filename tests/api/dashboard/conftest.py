"""A stack that needs keys, and a real Chromium to use its dashboard with."""

import pytest
from playwright.sync_api import expect, sync_playwright

from common import chromium
from common.settings import Settings
from models.store.callers import keys
from tests.conftest import BACKENDS
from tests.doubles import Doubles
from tests.support.servers import Redis
from tests.support.stack import Stack

ADMIN_KEY = "the-admin-key-of-these-tests"
FLOWER = "http://127.0.0.1:5555/"
FAILED = {"url": "https://e.example/x", "outcome": "failed", "error": {"code": "http_502", "message": "Bad Gateway"}}

on_both_stacks = pytest.mark.parametrize("team", BACKENDS, indirect=True)


def rows(page):
    return page.get_by_role("region", name="Results").get_by_role("listitem")


@pytest.fixture(scope="package")
def doubles():
    with Doubles() as doubles:
        yield doubles


@pytest.fixture(scope="package")
def team_env(doubles):
    return doubles.env | {"LONGLINE_API_KEY": ADMIN_KEY, "LONGLINE_FLOWER_URL": FLOWER}


@pytest.fixture(scope="package")
def embedded_team(tmp_path_factory, team_env):
    with Stack(tmp_path_factory.mktemp("team"), workers=1, **team_env) as stack:
        yield stack


@pytest.fixture(scope="package")
def servers_team(tmp_path_factory, team_env, postgres):
    with Redis() as redis:
        servers = {"LONGLINE_DATABASE_URL": postgres.new_database(), "LONGLINE_BROKER_URL": redis.url}
        with Stack(tmp_path_factory.mktemp("team"), workers=1, **team_env | servers) as stack:
            stack.redis = redis
            yield stack


@pytest.fixture
def team(request):
    """A stack that needs keys, on SQLite unless the test says otherwise. Its own client is the admin."""
    return request.getfixturevalue(f"{getattr(request, 'param', 'embedded')}_team")


@pytest.fixture
def member(team):
    """A new key that is no admin's."""
    with team.db.transaction() as conn:
        return keys.create(conn, "member")


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium.find(Settings()))


@pytest.fixture
def page(browser):
    """Whatever a test does with it, no script may fail, break the policy or call a second origin."""
    faults, origins = [], set()
    with browser.new_context(viewport={"width": 1280, "height": 900}, ignore_https_errors=True) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda request: origins.add(request.url.split("/")[2]))
        yield page
    assert not faults
    assert len(origins) == 1


@pytest.fixture
def visit(page, team):
    """Opens a view, and signs in as a user would."""

    def visit(place="/", key=ADMIN_KEY, url=team.url):
        page.goto(f"{url}/#{place}")
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()

    return visit
