import json
import subprocess
from pathlib import Path

import pytest

from tests.doubles import Item
from tests.support.node import NODE, npm_install

FOLDER = Path(__file__).with_name("js")


@pytest.fixture
def node():
    npm_install(FOLDER)
    return lambda *arguments: subprocess.run([NODE, *arguments], cwd=FOLDER, capture_output=True, text=True)


def test_the_javascript_sdk(node, server, doubles, site):
    site.fan(2)
    doubles.give([Item(site.url, "Front", "About tides")])
    run = node("client.js", server.url, server.key, site.url)
    assert run.returncode == 0, run.stderr
    titles = ["/p0", "/p1", "Front"]
    assert json.loads(run.stdout) == {
        "scrape": ["Front", 200, 2, [["/p0", "/p1"]]],
        "missing": 404,
        "crawl": ["completed", titles, 0],
        "batch": ["completed", ["/p0", "/p1"]],
        "watch": {"titles": titles, "ends": ["completed"], "polls": 0},
        "wrongKey": {"titles": [], "ends": ["The API key is wrong or was revoked"]},
        "cancel": [True, True, "cancelled"],
        "map": 3,
        "search": ["About tides", "# Front"],
        "refusal": [400, "BAD_REQUEST", ["formats", 0]],
    }
