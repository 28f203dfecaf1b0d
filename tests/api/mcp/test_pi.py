"""The Pi package in the real `pi` command, against a real stack."""

import base64
import contextlib
import json
import os
import re
import shutil
import socket
import stat
import subprocess
from pathlib import Path

import pytest

from api.mcp.tools import listing
from common import __version__
from tests.api.mcp.conftest import KEY, hang, wait_cancelled
from tests.support.node import NODE, npm_install
from tests.support.site import html
from tests.support.stack import LONGLINE

PACKAGE = Path(__file__).parents[3] / "pi"


@pytest.fixture(scope="session")
def programs():
    return npm_install(PACKAGE) / ".bin"


class Pi:
    """Pi in its RPC mode."""

    def __init__(self, process):
        self.process = process

    def send(self, kind, **fields):
        print(json.dumps({"type": kind, **fields}), file=self.process.stdin, flush=True)

    def expect(self, kind, **fields):
        for line in self.process.stdout:
            event = json.loads(line)
            assert event["type"] != "extension_error" and event.get("success", True), event
            if ({"type": kind} | fields).items() <= event.items():
                return event
        raise AssertionError(f"Pi ended before {kind}")

    def start(self, tool, **arguments):
        self.send("prompt", message=json.dumps({"name": f"longline_{tool}", "arguments": arguments}))

    def outcome(self):
        """The text that the model gets, and whether it is an error."""
        ended = self.expect("tool_execution_end")
        self.expect("agent_settled")
        return ended["result"]["content"][0]["text"], ended["isError"]

    def call(self, tool, **arguments):
        self.start(tool, **arguments)
        return self.outcome()

    def command(self, name):
        self.send("prompt", message=f"/longline-{name}")
        return self.expect("extension_ui_request", method="notify")["message"]


@contextlib.contextmanager
def running(programs, home, **env):
    """With the package installed as a user would have it: with no `node_modules`."""
    shutil.copytree(PACKAGE, home / "package", ignore=shutil.ignore_patterns("node_modules"))
    ours = {"HOME": str(home), "TMPDIR": str(home), "PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
    env = {"PATH": str(NODE.parent)} | env | ours
    subprocess.run([programs / "pi", "install", "./package"], cwd=home, env=env, check=True)
    model = ["-e", Path(__file__).with_name("scripted-model.js"), "--provider", "scripted", "--model", "echo"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([programs / "pi", "--mode", "rpc", *model], cwd=home, env=env, **pipes) as process:
        try:
            yield Pi(process)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def closed_url():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}"


@pytest.fixture(scope="module")
def pi(programs, service, closed_url, tmp_path_factory):
    env = {name: value for name, value in service.env.items() if name.startswith(("LONGLINE_", "XDG_"))}
    env |= {"LONGLINE_URL": service.url, "HTTP_PROXY": closed_url}
    env["PATH"] = os.pathsep.join([str(Path(LONGLINE).parent), str(NODE.parent)])
    with running(programs, tmp_path_factory.mktemp("pi"), **env) as pi:
        yield pi


def test_the_package_has_the_servers_tools(service):
    shipped = json.loads((PACKAGE / "src/tools.json").read_text())
    assert shipped == listing(), "run: python -m api.mcp.tools > pi/src/tools.json"
    assert shipped == service.http.get("/v1/tools").json()
    skill = (PACKAGE / "skills/web-research/SKILL.md").read_text()
    assert set(re.findall(r"longline_(\w+)", skill)) == {tool["name"] for tool in shipped["tools"]}


def test_it_type_checks(programs):
    subprocess.run([NODE, programs / "tsc"], cwd=PACKAGE, check=True)


def test_every_tool_runs(pi, doubles, site):
    site["/"] = html("Front", text="The moon pulls the tides.")
    for tool in ("search", "code", "docs"):
        assert "Daily tides 1" in pi.call(tool, query="tides")[0]
    assert "The moon pulls" in pi.call("scrape", urls=site.url)[0]
    assert "The moon pulls" in pi.call("crawl", url=site.url, max_pages="5")[0]
    assert "The moon pulls" in pi.call("research", query="moon", seeds=[site.url], scorer="words")[0]
    assert f"- {site.url}/" in pi.call("map", url=site.url)[0]

    job_id = pi.call("start_crawl", url=site.url)[0].split()[1]
    assert "completed: 1 page" in pi.call("status", job_id=job_id, wait=60)[0]
    assert "The moon pulls" in pi.call("results", job_id=job_id)[0]
    assert pi.call("cancel", job_id=job_id)[1] is False

    text, is_error = pi.call("scrape", urls=[f"{site.url}/gone"])
    assert is_error and "(upstream, http_404)" in text


def test_progress_shows_and_an_abort_cancels_the_job(pi, service, site):
    site["/"] = hang
    pi.start("crawl", url=site.url)
    assert "0 pages" in pi.expect("tool_execution_update")["partialResult"]["content"][0]["text"]
    pi.send("abort")
    text, is_error = pi.outcome()
    assert is_error and "(cancelled, " in text
    wait_cancelled(service, f"{site.url}/")


def test_overflow_goes_to_a_private_file(pi, site):
    site.reply("/", body="".join(f"line{n}.\n" for n in range(5_000)), content_type="text/markdown")
    text, _ = pi.call("scrape", urls=[site.url], max_chars=1_000_000)
    assert len(text.encode()) <= 50_000 and len(text.splitlines()) <= 2_000
    path = Path(text.rpartition("The whole output is in ")[2])
    assert [stat.S_IMODE(part.stat().st_mode) for part in (path, path.parent)] == [0o600, 0o700]
    assert re.findall(r"line(\d+)\.", path.read_text()) == list(map(str, range(5_000)))


def test_calls_are_rendered_compactly(pi, site, tmp_path):
    site["/"] = html("Front", text="The moon pulls the tides.")
    pi.send("new_session")
    pi.expect("response", command="new_session")
    pi.call("scrape", urls=[f"{site.url}/?token=SECRET"])
    pi.send("export_html", outputPath=str(tmp_path / "session.html"))
    pi.expect("response", command="export_html")
    data = re.search(r'id="session-data"[^>]*>([^<]+)', (tmp_path / "session.html").read_text())[1]
    [shown] = json.loads(base64.b64decode(data))["renderedTools"].values()
    assert site.url in shown["callHtml"] and "SECRET" not in str(shown)
    assert "completed: 1 page" in shown["resultHtmlCollapsed"] and "moon" not in shown["resultHtmlCollapsed"]
    assert "The moon pulls" in shown["resultHtmlExpanded"]


def test_the_skill_and_the_commands(pi, doubles):
    pi.send("get_commands")
    assert "skill:web-research" in [
        item["name"] for item in pi.expect("response", command="get_commands")["data"]["commands"]
    ]
    assert f"version {__version__}" in pi.command("version")
    config = pi.command("config")
    assert "LONGLINE_ALLOW_HOSTS" in config and KEY not in config
    doctor = pi.command("doctor")
    assert "ok, 14 tools, workers: 1" in doctor and "database" in doctor


def test_with_the_server_down_it_says_how_to_start_it(programs, closed_url, tmp_path):
    with running(programs, tmp_path, LONGLINE_URL=closed_url) as pi:
        text, is_error = pi.call("search", query="tides")
        assert is_error and "(precondition, unreachable)" in text and "`longline serve`" in text
        version = pi.command("version")
        assert "`longline serve`" in version and "not installed" in version
