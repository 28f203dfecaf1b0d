"""Flags follow the request schemas, although a command that talks to a server does not import them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.site import html

ROOT = Path(__file__).parents[2]
HEAVY = {"models.requests", "models.results", "pydantic_settings", "sqlalchemy", "rich", "turbohtml", "asyncio"}


def test_a_command_beside_a_server_imports_nothing_heavy(serving, site):
    site["/"] = html("Front")
    job_id = serving.json("scrape", site.url)["job"]["id"]  # It also fills the cache.
    for arguments in (["scrape", site.url, "--page-timeout", 5], ["status", job_id], ["crawl", "--help"]):
        log = serving(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
        assert "typer" in imported and not imported & HEAVY


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["crawl", "ftp://example.org"], "Error: URL: 'ftp://example.org'"),
        (["crawl", "127.0.0.1:1", "--max-pages", "many"], "Error: --max-pages: "),
        (["crawl", "127.0.0.1:1", "--changes-only"], "Error: --changes-only needs --since"),
        (["crawl", "127.0.0.1:1", "--note", "\udcff"], "Error: --note: "),
        (["resume", "1", "--timeout", "0"], "Error: --timeout: "),
        (["docs", "q", "--job", "1", "-n", "0"], "Error: --limit: "),
    ],
)
def test_what_the_server_refuses_is_named_as_it_was_typed(served, arguments, message):
    assert served(*arguments, code=2).stderr.startswith(message)


def test_a_new_field_becomes_a_flag_whatever_the_cache_holds(tmp_path):
    for package in ("cli", "common", "models"):
        shutil.copytree(ROOT / package, tmp_path / package)

    def crawl_help():
        command = [sys.executable, "-c", "import cli.main; cli.main.main()", "crawl", "--help"]
        return subprocess.check_output(command, cwd=tmp_path, env={"XDG_CACHE_HOME": str(tmp_path)}, text=True)

    before = crawl_help()
    (cache,) = (tmp_path / "longline").iterdir()
    assert "crawl" in json.loads(cache.read_text())["flags"] and crawl_help() == before
    schema = tmp_path / "models/requests/job.py"
    kind = "    kind: ClassVar[str]\n"
    schema.write_text(schema.read_text().replace(kind, f"{kind}    labels: dict[str, str] = {{}}\n"))
    assert "--labels JSON" in (after := crawl_help()) and "--labels" not in before
    cache.write_text(cache.read_text()[:100])
    assert crawl_help() == after
