"""Chromium never runs unprotected unasked: not as root, and not under Docker's default seccomp profile."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from playwright.async_api import async_playwright

from common.settings import Settings
from tests.support.site import Site
from tests.support.stack import LONGLINE, clean_env
from workers.fetch.browser import confine, launch

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Namespaces, seccomp and Landlock are Linux's")
SECCOMP = [sys.executable, Path(__file__).with_name("seccomp.py")]
SCRIPTED = (
    "<title>App</title><div id=root></div><script>root.innerHTML = '<h1>App</h1><p>Written by a script.'</script>"
)


@pytest.fixture
def closed_port():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield closed.getsockname()[1]


def longline(folder, profile, *arguments, **env):
    command = [*SECCOMP, profile, LONGLINE, *arguments]
    return subprocess.run(command, env=clean_env(folder, **env), cwd=folder, capture_output=True, text=True)


def browser_check(folder, profile, **env):
    checks = json.loads(longline(folder, profile, "doctor", "--json", **env).stdout)["checks"]
    return next((check["status"], check["detail"]) for check in checks if check["name"] == "browser")


async def test_renderers_are_sandboxed_and_get_no_secret(monkeypatch, closed_port):
    monkeypatch.setenv("DATABASE_URL", "postgresql://me:hunter2@db/app")
    async with async_playwright() as playwright:
        browser, protection = await launch._start_local(playwright, Settings(), f"http://127.0.0.1:{closed_port}")
        await browser.new_page()
        listed = await (await browser.new_browser_cdp_session()).send("SystemInfo.getProcessInfo")
        ids = {process["type"]: process["id"] for process in listed["processInfo"]}
        assert "hunter2" not in str(psutil.Process(ids["browser"]).parent().environ())
        status = Path(f"/proc/{ids['renderer']}/status").read_text()
        await browser.close()
    has_namespaces = subprocess.run(["unshare", "--map-root-user", "true"]).returncode == 0
    assert protection is launch.Protection.SANDBOX or not has_namespaces
    assert "NoNewPrivs:\t1" in status and "CapEff:\t0000000000000000" in status
    assert "Seccomp:\t2" in status or protection is launch.Protection.LANDLOCK


def test_under_dockers_profile_it_is_confined_and_renders(tmp_path):
    status, detail = browser_check(tmp_path, "docker")
    assert status == "ok" and "confined by Landlock" in detail
    with Site() as site:
        site["/"] = SCRIPTED
        assert "Written by a script." in longline(tmp_path, "docker", "scrape", site.url).stdout


def test_with_no_protection_it_starts_only_when_told_to(tmp_path):
    status, detail = browser_check(tmp_path, "no-landlock")
    assert status == "failed" and "LONGLINE_BROWSER_ARGS=--no-sandbox" in detail
    status, detail = browser_check(tmp_path, "no-landlock", LONGLINE_BROWSER_ARGS="--no-sandbox")
    assert status == "ok" and "unprotected" in detail


def test_what_a_confined_program_can_reach(tmp_path):
    """A script stands in for Chromium. It lies in a private folder, so it keeps the user who owns the secrets."""
    (tmp_path / ".env").write_text("KEY=secret\n")
    (tmp_path / ".pki/nssdb").mkdir(parents=True)
    (tmp_path / ".pki/nssdb/cert9.db").touch()
    (tmp_path / "profile").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as proxy, socket.create_server(("127.0.0.1", 0)) as database:
        proxy_port, version = proxy.getsockname()[1], confine.landlock_version()
        attempts = {
            f"cat {tmp_path}/.env": False,
            f"ls {tmp_path}": False,
            f"touch {tmp_path}/new": False,
            f"cat /proc/{os.getpid()}/environ": False,
            f"kill -0 {os.getpid()}": version < 6,
            f"echo > /dev/tcp/127.0.0.1/{database.getsockname()[1]}": version < 4,
            f"echo > /dev/tcp/127.0.0.1/{proxy_port}": True,
            "touch $TMPDIR/new": True,
            "cat $HOME/.pki/nssdb/cert9.db": True,
        }
        script = tmp_path / "chromium"
        script.write_text("#!/bin/bash\n" + "".join(f"({attempt}) >/dev/null; echo $?\n" for attempt in attempts))
        script.chmod(0o700)
        program = launch._program(script, launch.Protection.LANDLOCK)
        arguments = [f"--user-data-dir={tmp_path}/profile", f"--proxy-server=http://127.0.0.1:{proxy_port}"]
        env = program["env"] | {"HOME": str(tmp_path)}
        done = subprocess.run([program["executable_path"], *arguments], env=env, capture_output=True, text=True)
    assert dict(zip(attempts, [code == "0" for code in done.stdout.split()], strict=True)) == attempts
